"""Writing a class pack."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np

from ..chosen import Chosen
from ..classifying import Labelled, analyse_project, ready_model, reduced_copies, with_two_classes
from ..engines.contract import Model
from ..errors import GridlensError
from ..exchange.class_lists import ClassRow
from ..exchange.targets import check_target
from ..folders import replacing
from ..imaging.decode import FULL_SIZE, decode
from ..jobs.progress import Progress
from ..project import runs
from ..project.snapshot import UNLABELLED, Snapshot
from ..project.store import Project
from ..training import packed, running
from .looks import Looks, looks_of
from .packs import FACTS, FORMAT, MODEL, SUFFIX, Example, checksum, read_pack

_LEAST_EXAMPLES, _EXAMPLES_IN_ALL = 5, 200


def export_pack(path: Path, out: Path, progress: Progress, run_id: int | None = None) -> str:
    """Without `run_id`, its model is the active one. Returns what was done, in words."""
    check_target(out, SUFFIX)
    if out.suffix.lower() != SUFFIX:
        raise GridlensError(f"The name of a class pack ends in {SUFFIX}.")
    with Project(path, edit=False) as project:
        snapshot, chosen = (
            with_two_classes(project.snapshot()),
            running.chosen_model(project, run_id),
        )
        running.tell_if_stale(project, chosen, progress)
        fitted, looks = _fit(project, snapshot, chosen, progress)
        model = _model(project, snapshot, chosen, fitted)
        looks = looks or looks_of(project, snapshot, progress)
        examples = _examples(project, snapshot, looks, progress)
    classes = [
        {name: getattr(each, name) for name in ClassRow._fields}
        | {"examples": [f"examples/{number}-{n}.jpg" for n in range(len(examples[number]))]}
        | {"colour": each.colour}
        | {"originals": [example.original for example in examples[number]]}
        for number, each in enumerate(snapshot.classes)
    ]
    facts = {"format": FORMAT, "classes": classes, "checksum": checksum(classes, model)}
    with replacing(out) as scratch:
        with zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr(FACTS, json.dumps(facts, indent=1))
            archive.writestr(MODEL, model, zipfile.ZIP_DEFLATED, 1)
            for each, some in zip(classes, examples, strict=True):
                for name, example in zip(each["examples"], some, strict=True):
                    archive.writestr(name, example.jpeg)
        written = read_pack(scratch, out)  # before it replaces an earlier one
    return f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB): {written.summary()}."


def _fit(
    project: Project, snapshot: Snapshot, chosen: Chosen, progress: Progress
) -> tuple[Model | None, Looks | None]:
    """The model, unless training has fixed it; and its pool, if one had to be built."""
    if chosen.head:
        return None, None
    store, _ = analyse_project(project, chosen.engine.backbone, progress)
    if ready := ready_model(project, snapshot, chosen, store):
        return ready, None
    labelled = Labelled.of(chosen.engine, store, snapshot, progress)
    rows = np.where(snapshot.is_proposed, -1, labelled.pool.rows_of(snapshot.items.hashes))
    return labelled.fit(), Looks(labelled.pool, rows, snapshot.labels)


def _model(project: Project, snapshot: Snapshot, chosen: Chosen, fitted: Model | None) -> bytes:
    run = runs.run_numbered(project, chosen.run_id) if chosen.run_id else None
    model, seen = runs.model_of(project, run) if run else None, chosen.seen
    if fitted:
        columns = np.array([snapshot.class_names.index(each) for each in fitted.classes])
        seen = np.union1d(seen, snapshot.items.hash_numbers[snapshot.example_rows])
    else:
        columns = chosen.heirs(snapshot)
    if not (model and run and run.is_pack):
        model = packed.pack_model(chosen.engine, model, fitted)
    return packed.addressed(model, columns, seen, np.full_like(seen, -2))


def _examples(
    project: Project, snapshot: Snapshot, looks: Looks | None, progress: Progress
) -> list[list[Example]]:
    """Reduced, and so without metadata."""
    examples: list[list[Example]] = [[] for _ in snapshot.classes]
    count = max(_LEAST_EXAMPLES, _EXAMPLES_IN_ALL // len(examples))
    for rows in looks.by_class if looks else ():
        if looks and (label := snapshot.labels[rows[0]]) != UNLABELLED:
            progress.update("Choosing the examples", int(label), len(examples))
            hashes = [snapshot.items.hashes[row] for row in looks.representatives(rows, count)]
            copies = reduced_copies(project, hashes).items()
            examples[label] = [Example(_lighter(jpeg), digest) for digest, jpeg in copies]
    return examples


def _lighter(jpeg: bytes) -> bytes:
    if len(jpeg) < 10_000:
        return jpeg
    decode(jpeg, FULL_SIZE).image.save(out := io.BytesIO(), "JPEG", quality=85, optimize=True)
    return min(out.getvalue(), jpeg, key=len)
