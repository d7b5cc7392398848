"""Lists of items that reorder themselves with every label."""

from dataclasses import dataclass

import numpy as np

from ..assist import guidance
from ..fitting import Fit
from ..project.snapshot import UNLABELLED

_SUGGESTED, _ALIKE = 16, 200


@dataclass(frozen=True)
class Guide:
    """The items most like `like_id` or, without one, those most worth labelling."""

    like_id: int | None = None

    def ids(self, fit: Fit, seen: tuple[int, ...]) -> tuple[int, ...]:
        """What follows the items that were `seen`."""
        items = fit.snapshot.items
        rows = items.rows_of(np.array(seen, np.int64))
        passed = rows[(rows >= 0) & (fit.snapshot.labels[rows] == UNLABELLED)]
        if self.like_id is None:
            ranked = guidance.most_useful(fit, _SUGGESTED, passed)
        elif (row := items.row_of(self.like_id)) >= 0:
            ranked = guidance.more_like(fit, row, passed)
        else:
            return ()
        return tuple(items.ids[ranked[~np.isin(ranked, rows)][:_ALIKE]].tolist())
