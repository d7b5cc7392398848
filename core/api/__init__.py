"""The Python API. The command line is a thin layer over it; see docs/python-api.md."""

from ..errors import GridlensError
from ..jobs.progress import Progress
from .evaluating import Evaluation, evaluate
from .predicting import Results, classify, predict, train
from .projects import add, label, relink, status, use_weights

__all__ = [
    "Evaluation",
    "GridlensError",
    "Progress",
    "Results",
    "add",
    "classify",
    "evaluate",
    "label",
    "predict",
    "relink",
    "status",
    "train",
    "use_weights",
]
