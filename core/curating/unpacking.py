"""Taking a class pack into a project."""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..errors import GridlensError, tallies
from ..exchange.targets import Names, safe_name
from ..features.pipeline import LEAST_SIDE
from ..folders import free_name, new_folder
from ..imaging.decode import content_hash, decode, preview
from ..imaging.photo import Photo, file_stamp
from ..labelling import TableReport, describe_classes, put_labels
from ..project import class_edits, curation, edits, photo_edits, runs
from ..project.history import Step
from ..project.snapshot import Snapshot
from ..project.store import Project, put_active
from ..training import packed, running
from ..training.contract import Outcome
from .packs import Pack


def install_pack(project: Project, pack: Pack) -> str:
    """Its examples become photos in a folder beside the project, and its model the active one.

    Where the project holds an example's original, that gets the label instead.
    """
    project.require_editable()
    before, report = project.snapshot(), TableReport()
    wanted = project.path.with_name(safe_name(f"{project.path.stem} examples".replace(".", " ")))
    folder, step = free_name(wanted), Step(f"Take in {pack.path.name}")
    earlier_runs = {each.id for each in runs.all_runs(project)}
    photos = _unpack(pack, folder, set(before.stored.hashes))
    try:
        with project.edit(step) as db:
            describe_classes(project, db, pack.classes)
            ids = [class_edits.class_id_for(project, db, each.name) for each in pack.classes]
            if not before.classes:  # else they could clash with the project's own
                colours = zip(pack.colours, ids, strict=False)
                db.executemany("UPDATE classes SET colour = ? WHERE id = ?", colours)
            item_ids = photo_edits.insert_photos(db, [photo for photo, _, _ in photos])
            names = (name for _, name, _ in photos)
            edits.set_labels(project, db, dict(zip(item_ids, names, strict=True)))
            curation.put_lent(db, item_ids)
            put_labels(project, db, before, _said_of_originals(pack, before), report)
            copies = ((photo.hash, copy) for photo, _, copy in photos)
            db.executemany("INSERT OR IGNORE INTO copies VALUES (?, ?)", copies)
        outcome = _outcome(pack, project.snapshot(), ids, disputed=bool(report.conflicts))
        run = running.record_outcome(project, runs.PACK, {}, pack.path, outcome)
        with project.edit(step) as db:  # so that Undo also puts the earlier model back
            put_active(db, pack.chosen.engine.name, run.id)
    except GridlensError:
        with suppress(GridlensError):  # if even this fails, the examples stay, and need the folder
            _take_back(project, step, earlier_runs)
            shutil.rmtree(folder, ignore_errors=True)
        raise
    own = report.labelled + report.agreed + report.conflicts + report.decided
    extras = tallies((report.labelled, "labelled now"), (report.conflicts, "in conflict"))
    held = f" The project held {own:,} of the examples already{extras}." * bool(own)
    return f"Took in {pack.summary()}, which now makes the predictions.{held}"


def _said_of_originals(pack: Pack, snapshot: Snapshot) -> list[edits.NewClaim]:
    pairs = zip(pack.classes, pack.examples, strict=True)
    names = {example.original: each.name for each, some in pairs for example in some}
    items = zip(snapshot.items.ids.tolist(), snapshot.items.hashes, strict=True)
    return [edits.NewClaim(i, names[each], pack.path.name) for i, each in items if each in names]


def _outcome(pack: Pack, after: Snapshot, class_ids: list[int], disputed: bool) -> Outcome:
    """Its model, with the project's id for each of its classes."""
    examples = [each for some in pack.examples for each in some]
    own = {digest for each in examples for digest in (content_hash(each.jpeg), each.original)}
    rows = np.flatnonzero([each in own for each in after.items.hashes])
    model = packed.addressed(
        pack.model,
        np.array([*class_ids, -1])[pack.chosen.class_ids],
        np.append(pack.chosen.seen, after.items.hash_numbers[rows]),
        np.append(pack.chosen.seen_as, after.class_ids[rows]),
    )
    # Beside the project's own examples, the model is older than the labels from the start.
    is_current = not disputed and np.isin(after.example_rows, rows).all()
    version = after.data_version if is_current else "-"
    return Outcome({"data_version": version, "fixed_head": True}, model)


def _take_back(project: Project, step: Step, earlier_runs: set[int]) -> None:
    for run in runs.all_runs(project):
        if run.id not in earlier_runs:
            running.discard(project, run)
    if project.history.done and project.history.done[-1] is step:
        project.undo()
        project.history.undone.remove(step)  # its photos are about to go


def _unpack(pack: Pack, folder: Path, known: set[str]) -> list[tuple[Photo, str, bytes]]:
    """Each example that the project lacks, with its class and its reduced copy."""
    files, taken = dict[Path, tuple[str, bytes]](), Names()
    for each, examples in zip(pack.classes, pack.examples, strict=True):
        name = taken.unused(Path(safe_name(each.name)), whole=True)
        new = (e.jpeg for e in examples if known.isdisjoint((content_hash(e.jpeg), e.original)))
        files |= {name / f"example {n}.jpg": (each.name, jpeg) for n, jpeg in enumerate(new, 1)}
    if files:
        with new_folder(folder) as scratch:
            for path, (_, jpeg) in files.items():
                (scratch / path).parent.mkdir(exist_ok=True)
                (scratch / path).write_bytes(jpeg)
    photos = []
    for path, (class_name, jpeg) in files.items():
        (image, *size), (length, modified) = decode(jpeg, LEAST_SIDE), file_stamp(folder / path)
        photo = Photo(str(folder / path), content_hash(jpeg), length, size[0], size[1], modified)
        photos.append((photo, class_name, preview(image)))
    return photos
