"""The Python API. The command line is a thin layer over it; see docs/python-api.md."""

from ..errors import GridlensError
from ..jobs.progress import Progress
from .evaluating import Evaluation, evaluate
from .predicting import Results, classify, predict
from .projects import add, label, relink, status, use_weights
from .training import export, runs, sweep, train, use

__all__ = [
    "Evaluation",
    "GridlensError",
    "Progress",
    "Results",
    "add",
    "classify",
    "evaluate",
    "export",
    "label",
    "predict",
    "relink",
    "runs",
    "status",
    "sweep",
    "train",
    "use",
    "use_weights",
]
