"""Taking another project's exported student as a backbone."""

from pathlib import Path

from ...errors import GridlensError
from ...exchange.model_reading import ExportedModel
from ...features.backbones import OnnxBackbone
from ...jobs.progress import Progress
from ..contract import Outcome
from .stored import dump_student


def read_student(path: Path, progress: Progress) -> Outcome:
    """Its network only: its classes and its head belong to the project that it came from."""
    from ...exchange.model_writing import network_within
    from ...features.cpu import open_graph
    from ..costs import costs

    progress.update("Reading the student")
    exported = ExportedModel.open(path)
    if (seen := exported.trained_on) is None:
        raise GridlensError(f"{path} holds the Instant model, which every project has already.")
    graph = network_within(exported.data)
    width = open_graph(graph).get_outputs()[0].shape[1]
    backbone = OnnxBackbone(exported.facts["network"], exported.side, width, graph)
    model = dump_student(backbone, None, {"seen": seen})
    return Outcome({"student": costs(backbone)}, model)
