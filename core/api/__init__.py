"""The Python API. The command line is a thin layer over it; see docs/python-api.md."""

from ..errors import GridlensError
from ..jobs.progress import Progress
from ..training.comparison import Comparison, Evaluation
from .evaluating import compare, evaluate
from .predicting import Results, classify, predict
from .projects import add, label, relink, status, use_weights
from .studying import ablate, layers
from .training import export, runs, sweep, train, use

__all__ = [
    "Comparison",
    "Evaluation",
    "GridlensError",
    "Progress",
    "Results",
    "ablate",
    "add",
    "classify",
    "compare",
    "evaluate",
    "export",
    "label",
    "layers",
    "predict",
    "relink",
    "runs",
    "status",
    "sweep",
    "train",
    "use",
    "use_weights",
]
