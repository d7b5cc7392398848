"""How far each class, and the whole set, is from its target."""

from typing import NamedTuple

import numpy as np

from ..errors import counted
from ..imaging.scan import natural_key
from ..project.snapshot import Snapshot


class Standing(NamedTuple):
    class_id: int | None
    name: str
    description: str
    colour: str
    hotkey: str
    examples: int
    target: int
    share: float


def standings(snapshot: Snapshot, emptiest_first: bool) -> list[Standing]:
    """The whole set comes first. There, one class's surplus makes up for no other's lack."""
    counts, targets = snapshot.counts.tolist(), snapshot.targets.tolist()
    classes = [
        Standing(
            each.id,
            each.name,
            each.description,
            each.colour,
            each.hotkey,
            count,
            target,
            min(count / target, 1),
        )
        for each, count, target in zip(snapshot.classes, counts, targets, strict=True)
    ]
    classes.sort(key=lambda each: (each.share * emptiest_first, natural_key(each.name)))
    lacking = np.maximum(snapshot.targets - snapshot.counts, 0)
    if short := int(np.count_nonzero(lacking)):
        wanted = counted(int(lacking.sum()), "example")
        words = f"{counted(short, 'class')} short of the target, by {wanted} in all."
    else:
        words = "Every class has reached its target." if classes else "There are no classes yet."
    if unlabelled := len(snapshot.items) - len(snapshot.example_rows):
        words += f" {unlabelled:,} unlabelled."
    reached = sum(targets) - int(lacking.sum())
    share = reached / max(sum(targets), 1)
    return [Standing(None, "Whole set", words, "", "", reached, sum(targets), share), *classes]
