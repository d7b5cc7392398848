"""From a trained network to what predicts: an ONNX backbone, and its head."""

import copy

import numpy as np
import onnx
import torch

from ...arrays import Floats, Ints
from ...engines import calibration
from ...engines.student import DISTANCE_DEVIATIONS, StudentHead, log_distance
from ...exchange.graphs import halve_weights, strip_provenance
from ...features.backbones import OnnxBackbone
from ...features.quantise import network_graph
from . import judging
from .networks import Conv4, Mapped, Mirrored
from .pupil import Classroom, Pupil, ridge

BACKBONE_WIDTH = 80  # with it, Conv4 stays under 2 MB even in full precision
_SAMPLE = 2000


def to_backbone(title: str, network: torch.nn.Module, side: int) -> OnnxBackbone:
    model = onnx.load_from_string(network_graph(copy.deepcopy(network).cpu().eval(), side))
    strip_provenance(model)
    halve_weights(model)
    width = model.graph.output[0].type.tensor_type.shape.dim[1].dim_value
    return OnnxBackbone(title, side, width, model.SerializeToString())


def finished_network(room: Classroom, pupil: Pupil) -> torch.nn.Module:
    if room.lesson.is_field:
        return pupil.network
    lesson, hardware, rows = room.lesson, room.hardware, room.sample(3 * _SAMPLE)
    network = Mirrored(pupil.network).eval()
    features = hardware.read(network, lesson.pixels, rows)
    centre, axes = features.mean(axis=0), None
    if isinstance(pupil.network, Conv4):  # a pretrained student knows more than these classes show
        axes = hardware.tensor(class_axes(features - centre, lesson.labels[rows]))
    return Mapped(network, hardware.tensor(centre), axes).eval()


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


def field_head(room: Classroom, pupil: Pupil) -> StudentHead:
    """The trained classifier, calibrated on the held-out photos, with the teacher's doubts."""
    lesson = room.lesson
    rows = room.sample(_SAMPLE)
    features, held = room.features(pupil, rows), room.features(pupil, lesson.validation)
    factor = judging.sharpness(pupil.logits(held), lesson)[0]
    offsets = pupil.logits(np.zeros((1, features.shape[1]), np.float32))[0]
    weights = pupil.logits(np.eye(features.shape[1], dtype=np.float32)) - offsets
    doubt_weights, doubt_offset = ridge(features, lesson.familiarity[rows, None].clip(-3, 3))
    shares = lesson.answers[rows] + 1e-9
    means = (shares / shares.sum(axis=0)).T @ features
    distances = log_distance(held, means)
    spread = calibration.spread_of(distances - distances.mean(), doubt=8)
    parts = weights * factor, offsets * factor, doubt_weights[:, 0], doubt_offset, means
    limits = distances.mean() + DISTANCE_DEVIATIONS * spread, spread
    return StudentHead(*(np.atleast_1d(np.asarray(p, np.float32)) for p in (*parts, *limits)))
