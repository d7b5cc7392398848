"""From a trained network to what predicts: an ONNX backbone, and its head."""

import copy

import numpy as np
import onnx
import torch

from ...arrays import Floats, Ints
from ...engines import calibration
from ...engines.student import StudentHead
from ...exchange.graphs import halve_weights, strip_provenance
from ...features.backbones import OnnxBackbone
from ...features.quantise import network_graph
from . import judging
from .networks import Conv4, Mapped, Mirrored, MobileStudent, Wary
from .pupil import Classroom, Pupil, ridge

BACKBONE_WIDTH = 80  # with it, Conv4 stays under 2 MB even in full precision
_SAMPLE = 2000
_DEVIATIONS = 2.5


def to_backbone(title: str, network: torch.nn.Module, side: int) -> OnnxBackbone:
    model = onnx.load_from_string(network_graph(copy.deepcopy(network).cpu().eval(), side))
    strip_provenance(model)
    halve_weights(model)
    width = model.graph.output[0].type.tensor_type.shape.dim[1].dim_value
    return OnnxBackbone(title, side, width, model.SerializeToString())


def finished_network(room: Classroom, pupil: Pupil) -> torch.nn.Module:
    if room.lesson.is_field:
        return _wary(room, pupil).eval()
    lesson, hardware, rows = room.lesson, room.hardware, room.sample(3 * _SAMPLE)
    network = Mirrored(pupil.network).eval()
    features = hardware.read(network, lesson.pixels, rows)
    centre, axes = features.mean(axis=0), None
    if isinstance(pupil.network, Conv4):  # a pretrained student knows more than these classes show
        axes = hardware.tensor(class_axes(features - centre, lesson.labels[rows]))
    return Mapped(network, hardware.tensor(centre), axes).eval()


def _wary(room: Classroom, pupil: Pupil) -> Wary:
    network = pupil.network
    if isinstance(network, MobileStudent):
        return Wary(network, network.centre.clone(), network.scale.clone())
    features = room.hardware.tensor(room.features(pupil, room.sample(_SAMPLE)))
    variance = features.var(dim=0, correction=0)
    return Wary(network, features.mean(dim=0), (variance + 0.05 * variance.mean() + 1e-8).rsqrt())


def class_axes(centred: Floats, labels: Ints) -> Floats:
    """Axes that play down how photos of a class differ, and stress what is left.

    The fewer the photos, the less either spread is trusted.
    """
    doubt = centred.shape[1] / len(centred)
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    means = members.T @ centred / np.maximum(members.sum(axis=0), 1)[:, None]
    spreads, turn = _principal(centred - means[labels])
    damping = turn / np.sqrt(spreads + (2 + doubt) * spreads.mean())
    spreads, turn = _principal(centred @ damping)
    axes = (damping @ turn * (spreads + doubt * spreads.mean()) ** 0.35)[:, -BACKBONE_WIDTH:]
    # Turned at random, or the Instant head would undo the stress when it standardises each axis.
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(BACKBONE_WIDTH,) * 2)).Q
    return np.asarray(axes / np.abs(axes).max() @ mixing, np.float32)


def _principal(rows: Floats) -> tuple[Floats, Floats]:
    spreads, turn = np.linalg.eigh(rows.T @ rows / len(rows))
    return np.maximum(spreads, 1e-9), turn


def field_head(room: Classroom, pupil: Pupil, wary: torch.nn.Module) -> StudentHead:
    """The trained classifier, calibrated on the held-out photos.

    It doubts what the teacher would, which catches a class that nobody named, and what looks
    strange, which catches a stray photo.
    """
    lesson, rows = room.lesson, room.sample(_SAMPLE)
    known, held = (room.hardware.read(wary, lesson.pixels, r) for r in (rows, lesson.validation))
    factor = judging.sharpness(pupil.logits(held), lesson)[0]
    width = known.shape[1]
    offsets = pupil.logits(np.zeros((1, width), np.float32))[0]
    weights = pupil.logits(np.eye(width, dtype=np.float32)) - offsets
    taught, taught_offset = ridge(known, lesson.familiarity[rows, None].clip(-3, 3))
    usual = held[:, -1].mean()
    spread = calibration.spread_of(held[:, -1] - usual, doubt=8)
    # A rare class may look strange beside the rest, and must not be called unknown for it.
    classes = lesson.answers[rows].argmax(axis=1)
    strangest = max(known[classes == each, -1].mean() for each in np.unique(classes))
    limit = max(usual + _DEVIATIONS * spread, strangest + (_DEVIATIONS - 1) * spread)
    doubts = np.column_stack([taught, -np.eye(width)[-1] / spread])
    parts = weights * factor, offsets * factor, doubts, [taught_offset[0], limit / spread]
    return StudentHead(*(np.asarray(part, np.float32) for part in parts))
