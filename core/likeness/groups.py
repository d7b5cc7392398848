"""Groups: items that must stay on one side of any split, since one gives the other away."""

from pathlib import Path

import numpy as np

from ..arrays import Ints, connected, first_alike
from ..imaging.capture import shot_keys
from ..jobs.progress import Progress
from ..project.curation import stored_kin
from ..project.snapshot import Snapshot
from ..project.store import Project
from .duplicates import find_duplicates

TOGETHER = ("", "folder", "asset")


def find_groups(
    project: Project,
    snapshot: Snapshot,
    rows: Ints,
    progress: Progress,
    together: str | None = None,
) -> Ints:
    """A number for each of these items, which does not depend on the order that they came in.

    Duplicates, regions of one photo and files of one shot share theirs. So do the photos of a
    folder or an asset, where `together` says so, or else the project's last split did.
    """
    items, frames = snapshot.items, snapshot.frames
    frames = frames.where(np.isin(frames.photo_ids, items.photo_ids[rows]))
    own = np.searchsorted(frames.photo_ids, items.photo_ids[rows])
    by_photo = [find_duplicates(project, frames, progress), first_alike(shot_keys(frames.photos))]
    kin = stored_kin(project)
    by_photo.append(first_alike(map(kin.get, frames.ids.tolist())))
    together = snapshot.split_rule.together if together is None else together
    if together == "folder":
        by_photo.append(first_alike(Path(each.path).parent for each in frames.photos))
    links = [(np.arange(len(frames)), each) for each in by_photo]
    if together == "asset":
        assets = (snapshot.remark(row).asset.casefold() or None for row in rows.tolist())
        links.append((own, own[first_alike(assets)]))
    roots = connected(len(frames), *map(np.concatenate, zip(*links, strict=True)))
    names = frames.hash_numbers.copy()
    np.minimum.at(names, roots, frames.hash_numbers)
    return np.unique(names[roots[own]], return_inverse=True)[1]
