"""Scoring the model in use, on labels that it has not seen."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..engines.contract import Head, Space
from ..errors import GridlensError
from ..evaluation.confusion import Confusion, cross_validate, too_few_to_score
from ..evaluation.similarity_map import SimilarityMap, choose_points, lay_out
from ..jobs.progress import Progress
from ..predictions import Examples, statuses
from ..project.snapshot import UNLABELLED
from .board import Fit


@dataclass(frozen=True, eq=False)
class Assessment:
    """Delivers a `Confusion`, then returns a `SimilarityMap`, which takes longer.

    `trained` is a head that training fixed, with the class of each of its columns.
    """

    space: Space
    trained: tuple[Head, Ints] | None
    codes: Floats
    labels: Ints
    classes: tuple[str, ...]
    ids: Ints
    map_rows: Ints
    map_codes: Floats

    @classmethod
    def of(cls, fit: Fit | None) -> "Assessment":
        if fit is None:
            raise too_few_to_score()
        snapshot, codes = fit.snapshot, fit.pool.codes
        seen = fit.chosen.has_seen(snapshot)
        examples = Examples.among(fit.rows, np.where(seen, UNLABELLED, snapshot.labels))
        classes, trained = examples.classes, fit.chosen.trained_head(snapshot)
        if not (len(classes) if trained else 2 <= len(classes) < len(examples.rows)):
            raise _all_seen(fit.chosen.run_id) if seen.any() else too_few_to_score()
        if trained:
            classes = np.union1d(classes, trained[1])
            trained = trained[0], np.searchsorted(classes, trained[1])
        chosen = choose_points(fit.rows, snapshot.labels)
        return cls(
            space=fit.pool.space,
            trained=trained,
            codes=codes[examples.rows],
            labels=np.searchsorted(classes, examples.classes[examples.labels]),
            classes=tuple(snapshot.classes[each].name for each in classes),
            ids=snapshot.items.ids[examples.items],
            map_rows=chosen,
            map_codes=codes[fit.rows[chosen]],
        )

    def __call__(self, progress: Progress) -> SimilarityMap:
        progress.deliver(self._confusion(progress))
        progress.update("Drawing the similarity map")
        return SimilarityMap(self.map_rows, lay_out(self.space.directions(self.map_codes)))

    def _confusion(self, progress: Progress) -> Confusion:
        if self.trained is None:
            given = self.space, self.codes, self.labels, self.classes, self.ids
            return cross_validate(*given, progress)
        head, columns = self.trained
        scores = head.score(self.codes)
        predicted = columns[scores.chances.argmax(axis=1)]
        return Confusion(self.classes, self.ids, self.labels, predicted, statuses(scores))


def _all_seen(run_id: int) -> GridlensError:
    return GridlensError(
        f"Run {run_id} makes the predictions, and the examples that trained it cannot score it. "
        "Label some other photos, or see its held-out scores on the Train page."
    )
