"""Turning NumPy code into ONNX nodes by running it, so that each head is written only once."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

_OPERATORS = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.minimum: "Min",
    np.sqrt: "Sqrt",
    np.exp: "Exp",
    np.log: "Log",
    np.equal: "Equal",
    np.less: "Less",
    np.greater_equal: "GreaterOrEqual",
}


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    """An array that remembers how it was made. With no `operator` it is a constant."""

    def __init__(self, value: Any, operator: str = "", *inputs: Any, **attributes: Any) -> None:
        self.value, self.operator, self.attributes = np.asarray(value), operator, attributes
        self.inputs = _all_traced(inputs, np.int64)

    def __array_ufunc__(self, ufunc: Any, method: str, *given: Any, **options: Any) -> Any:
        inputs = _all_traced(given, np.int64 if ufunc is np.equal else np.float32)
        if ufunc is np.square:
            return inputs[0] * inputs[0]
        if ufunc is np.vecdot:
            return (inputs[0] * inputs[1]).sum(axis=-1)
        return Traced(ufunc(*(each.value for each in inputs)), _OPERATORS[ufunc], *inputs)

    def __array_function__(self, function: Any, types: Any, given: Any, options: Any) -> Any:
        if function is np.column_stack:
            parts = [each[:, None] if each.value.ndim == 1 else each for each in given[0]]
            return Traced(np.hstack([each.value for each in parts]), "Concat", *parts, axis=1)
        if function is np.concatenate:
            parts = given[0]
            return Traced(np.concatenate([each.value for each in parts]), "Concat", *parts, axis=0)
        if function is np.take:
            source, positions = _all_traced(given, np.int64)
            taken = np.take(source.value, positions.value, **options)
            return Traced(taken, "Gather", source, positions, **options)
        if function is np.where:
            inputs = _all_traced(given, np.int64)
            return Traced(np.where(*(each.value for each in inputs)), "Where", *inputs)
        return NotImplemented

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, key: Any) -> Traced:
        if isinstance(key, Traced):
            return Traced(self.value[key.value], "Gather", self, key)
        if isinstance(key, slice):
            return self[Traced(np.arange(len(self), dtype=np.int64)[key])]
        # Shapes are fixed, at one photo, so any slice is a list of positions.
        positions = np.arange(self.value.size, dtype=np.int64).reshape(self.value.shape)
        if np.array_equal((taken := positions[key]).ravel(), positions.ravel()):
            return self.reshape(taken.shape)
        return self.reshape(-1)[Traced(taken)]

    def reshape(self, *shape: Any) -> Traced:
        value = self.value.reshape(*shape)
        return Traced(value, "Reshape", self, value.shape)

    @property
    def T(self) -> Traced:
        return Traced(self.value.T, "Transpose", self)

    def astype(self, kind: Any, copy: bool = True) -> Traced:
        to = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        return Traced(self.value.astype(kind), "Cast", self, to=to)

    def sum(self, axis: int, keepdims: bool = False) -> Traced:
        return self._reduced("sum", axis, keepdims)

    def mean(self, axis: int) -> Traced:
        return self._reduced("mean", axis, False)

    def max(self, axis: int, keepdims: bool = False) -> Traced:
        return self._reduced("max", axis, keepdims)

    def min(self, axis: int, keepdims: bool = False) -> Traced:
        return self._reduced("min", axis, keepdims)

    def argmax(self, axis: int) -> Traced:
        return Traced(self.value.argmax(axis), "ArgMax", self, axis=axis, keepdims=0)

    def _reduced(self, how: str, axis: int, keepdims: bool) -> Traced:
        value = getattr(self.value, how)(axis, keepdims=keepdims)
        return Traced(value, f"Reduce{how.title()}", self, [axis], keepdims=int(keepdims))


def _all_traced(values: Any, kind: type) -> list[Traced]:
    return [each if isinstance(each, Traced) else Traced(np.array(each, kind)) for each in values]


def with_traced_arrays(thing: Any) -> Any:
    """A copy of a dataclass whose arrays, however deep, are constants of a trace."""
    if isinstance(thing, np.ndarray):
        return Traced(thing.astype(np.int64 if thing.dtype.kind == "i" else np.float32))
    if isinstance(thing, tuple):
        return tuple(map(with_traced_arrays, thing))
    if is_dataclass(thing) and not isinstance(thing, type):
        traced = {
            each.name: with_traced_arrays(getattr(thing, each.name)) for each in fields(thing)
        }
        return replace(thing, **traced)
    return thing


def emit(
    inputs: Mapping[str, Traced], outputs: Mapping[str, Traced], prefix: str = "head"
) -> tuple[list[NodeProto], list[TensorProto]]:
    """The nodes and constants that the outputs need. No other array gets into the file."""
    names = {id(each): name for name, each in inputs.items()}
    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []

    def visit(traced: Traced) -> str:
        if id(traced) not in names:
            sources = [visit(each) for each in traced.inputs]
            name = names[id(traced)] = f"{prefix}/{len(names)}"
            if traced.operator:
                nodes.append(
                    helper.make_node(traced.operator, sources, [name], **traced.attributes)
                )
            else:
                constants.append(numpy_helper.from_array(traced.value, name))
        return names[id(traced)]

    ends = [helper.make_node("Identity", [visit(each)], [name]) for name, each in outputs.items()]
    return nodes + ends, constants
