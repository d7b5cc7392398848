"""Names for the NumPy arrays that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Halves = NDArray[np.float16]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def unit_length(rows: Floats) -> Floats:
    """Scale the last axis to length 1; a zero vector stays zero."""
    lengths = np.sqrt(np.vecdot(rows, rows))[..., None]
    scaled: Floats = rows / np.maximum(lengths, np.float32(1e-12))
    return scaled
