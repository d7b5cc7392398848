"""The Python API. The command line is a thin layer over it; see docs/python-api.md."""

from ..errors import GridlensError
from ..jobs.progress import Progress
from ..training.comparison import Comparison, Evaluation
from .curating import check, export_dataset, export_pack, merge, split
from .evaluating import compare, evaluate
from .inspecting import copy_by_class, mark_defect, report, suggest
from .predicting import Results, classify, predict
from .projects import add, label, pack_models, relink, restore, status, use_weights
from .regions import Found, export_boxes, find
from .studying import ablate, layers
from .training import export, runs, sweep, train, use

__all__ = [
    "Comparison",
    "Evaluation",
    "Found",
    "GridlensError",
    "Progress",
    "Results",
    "ablate",
    "add",
    "check",
    "classify",
    "compare",
    "copy_by_class",
    "evaluate",
    "export",
    "export_boxes",
    "export_dataset",
    "export_pack",
    "find",
    "label",
    "layers",
    "mark_defect",
    "merge",
    "pack_models",
    "predict",
    "relink",
    "report",
    "restore",
    "runs",
    "split",
    "status",
    "suggest",
    "sweep",
    "train",
    "use",
    "use_weights",
]
