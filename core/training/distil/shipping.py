"""From a trained network to what predicts: an ONNX backbone, and its head."""

import copy

import numpy as np
import onnx
import torch

from ...engines import calibration
from ...engines.student import DISTANCE_DEVIATIONS, StudentHead, log_distance
from ...exchange.graphs import halve_weights, strip_provenance
from ...features.backbones import OnnxBackbone
from ...features.quantise import network_graph
from . import judging
from .networks import Centred
from .pupil import Classroom, Pupil, ridge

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
    network = Centred(pupil.network)
    features = room.hardware.read(network.uncentred, room.lesson.pixels, room.sample(_SAMPLE))
    network.centre.copy_(torch.from_numpy(features.mean(axis=0)))
    return network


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
