"""A class pack: one small file of classes, examples and model, for a field laptop."""

import io
import json
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..chosen import Chosen
from ..classifying import analyse_project, current_model, reduced_copies, with_two_classes
from ..engines.contract import Model
from ..errors import GridlensError, counted
from ..exchange.class_lists import ClassRow
from ..exchange.targets import Names, check_target, safe_name
from ..features.pipeline import LEAST_SIDE
from ..folders import free_name, new_folder, replacing
from ..imaging.decode import FULL_SIZE, content_hash, decode, preview
from ..imaging.photo import Photo, file_stamp
from ..jobs.progress import Progress
from ..labelling import describe_classes
from ..project import edits, runs
from ..project.history import Step
from ..project.snapshot import SEVERITIES, UNLABELLED, Class, Snapshot
from ..project.store import Project, put_active
from ..training import packed, running
from ..training.contract import Outcome
from .looks import looks_of

SUFFIX, FORMAT = ".gridpack", 1
MAX_BYTES = 10**9
_FACTS, _MODEL = "pack.json", "model.safetensors"
_LEAST_EXAMPLES, _EXAMPLES_IN_ALL, _MOST_EXAMPLES = 5, 200, 20_000


@dataclass(frozen=True, eq=False)
class Pack:
    """`examples` has the JPEGs of each class. The model's class ids index `classes`."""

    path: Path
    classes: list[ClassRow]
    examples: list[list[bytes]]
    model: bytes
    chosen: Chosen

    @property
    def ready_model(self) -> Model:
        classes = tuple(Class(n, each.name, "", "") for n, each in enumerate(self.classes))
        model = self.chosen.trained_model(Snapshot(classes))
        assert model
        return model

    def summary(self) -> str:
        examples = counted(sum(map(len, self.examples)), "example")
        return f"{counted(len(self.classes), 'class')}, {examples} and the model"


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
        model, examples = (
            _model(project, snapshot, chosen, progress),
            _examples(project, snapshot, progress),
        )
    classes = [
        {name: getattr(each, name) for name in ClassRow._fields}
        | {"examples": [f"examples/{number}-{n}.jpg" for n in range(len(examples[number]))]}
        for number, each in enumerate(snapshot.classes)
    ]
    with replacing(out) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(_FACTS, json.dumps({"format": FORMAT, "classes": classes}, indent=1))
        archive.writestr(_MODEL, model, zipfile.ZIP_DEFLATED, 1)
        for each, jpegs in zip(classes, examples, strict=True):
            for name, jpeg in zip(each["examples"], jpegs, strict=True):
                archive.writestr(name, jpeg)
    return f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB): {read_pack(out).summary()}."


def _model(project: Project, snapshot: Snapshot, chosen: Chosen, progress: Progress) -> bytes:
    run = runs.run_numbered(project, chosen.run_id) if chosen.run_id else None
    model, seen = runs.model_of(project, run) if run else None, chosen.seen
    if chosen.head:
        columns, fitted = chosen.heirs(snapshot), None
    else:
        store, _ = analyse_project(project, chosen.engine.backbone, progress)
        fitted = current_model(project, snapshot, chosen, store, progress)
        columns = np.array([snapshot.class_names.index(each) for each in fitted.classes])
        seen = np.union1d(seen, snapshot.items.hash_numbers[snapshot.example_rows])
    if not (model and run and run.engine == packed.PACK):
        model = packed.pack_model(chosen.engine, model, fitted)
    return packed.addressed(model, columns, seen, np.full_like(seen, -2))


def _examples(project: Project, snapshot: Snapshot, progress: Progress) -> list[list[bytes]]:
    """Reduced, and so without metadata."""
    examples: list[list[bytes]] = [[] for _ in snapshot.classes]
    count = max(_LEAST_EXAMPLES, _EXAMPLES_IN_ALL // len(examples))
    looks = looks_of(project, snapshot, progress)
    for rows in looks.by_class if looks else ():
        if looks and (label := snapshot.labels[rows[0]]) != UNLABELLED:
            progress.update("Choosing the examples", int(label), len(examples))
            hashes = [snapshot.items.hashes[row] for row in looks.representatives(rows, count)]
            examples[label] = [_lighter(e) for e in reduced_copies(project, hashes).values()]
    return examples


def _lighter(jpeg: bytes) -> bytes:
    if len(jpeg) < 10_000:
        return jpeg
    decode(jpeg, FULL_SIZE).image.save(out := io.BytesIO(), "JPEG", quality=85, optimize=True)
    return min(out.getvalue(), jpeg, key=len)


def read_pack(path: Path) -> Pack:
    """Checks all of it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_BYTES:
                raise GridlensError(f"It unpacks to over the limit of {MAX_BYTES // 10**9} GB.")
            facts = json.loads(archive.read(_FACTS))
            if facts["format"] > FORMAT:
                raise GridlensError("A newer Gridlens made it. Update Gridlens.")
            classes = [_class_row(each) for each in facts["classes"]]
            names = [name for each in facts["classes"] for name in each["examples"]]
            if len(names) > _MOST_EXAMPLES or len({*names}) < len(names):
                raise ValueError("too many examples")
            examples = [list(map(archive.read, each["examples"])) for each in facts["classes"]]
            model = archive.read(_MODEL)
        pack = Pack(path, classes, examples, model, packed.restore(model, 0))
        ready = pack.ready_model
        chances = ready.score(np.ones((1, ready.engine.backbone.feature_count), np.float32)).chances
        if chances.shape != (1, len(ready.classes)) or not np.isfinite(chances).all():
            raise ValueError("its model does not fit its classes")
        for jpeg in (each for some in examples for each in some):
            decode(jpeg, 1)
    except GridlensError as error:
        raise GridlensError(f"{path} cannot be used. {error}") from error
    except OSError as error:
        raise GridlensError(f"{path} cannot be read: {error.strerror or error}.") from error
    except Exception as error:  # the archive, its JSON and its arrays each fail in their own way
        cause = "it is cut short, or no class pack" if "not a zip" in str(error) else error
        raise GridlensError(f"{path} is damaged ({cause}). Ask for another copy.") from error
    return pack


def _class_row(facts: dict[str, Any]) -> ClassRow:
    row = ClassRow(
        edits.clean_name(facts["name"]),
        edits.one_line(facts["description"]),
        int(facts["target"]),
        int(facts["severity"]),
    )
    if row.severity not in range(len(SEVERITIES)) or not 0 <= row.target <= edits.MAX_GOAL:
        raise ValueError(f"the class “{row.name}” makes no sense")
    return row


def install_pack(project: Project, pack: Pack) -> str:
    """Its examples become photos in a folder beside the project, and its model the active one."""
    project.require_editable()
    before = project.snapshot()
    wanted = project.path.with_name(safe_name(f"{project.path.stem} examples".replace(".", " ")))
    folder = free_name(wanted)
    photos = _unpack(pack, folder, set(before.frames.hashes))
    try:
        with project.edit(step := Step(f"Take in {pack.path.name}")) as db:
            describe_classes(project, db, pack.classes)
            ids = [edits.class_id_for(project, db, each.name) for each in pack.classes]
            item_ids = edits.insert_photos(db, [photo for photo, _, _ in photos])
            names = (name for _, name, _ in photos)
            edits.set_labels(project, db, dict(zip(item_ids, names, strict=True)))
            db.executemany("UPDATE items SET lent = 1 WHERE id = ?", zip(item_ids))
            copies = ((photo.hash, copy) for photo, _, copy in photos)
            db.executemany("INSERT OR IGNORE INTO copies VALUES (?, ?)", copies)
    except GridlensError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    after, own = project.snapshot(), {content_hash(e) for some in pack.examples for e in some}
    rows = np.flatnonzero([each in own for each in after.items.hashes])
    chosen = pack.chosen
    model = packed.addressed(
        pack.model,
        np.array([*ids, -1])[chosen.class_ids.clip(-1, len(ids))],
        np.append(chosen.seen, after.items.hash_numbers[rows]),
        np.append(chosen.seen_as, after.class_ids[rows]),
    )
    # Beside the project's own examples, the model is older than the labels from the start.
    version = after.data_version if np.isin(after.example_rows, rows).all() else "-"
    report = {"data_version": version, "fixed_head": True}
    run = running.record_outcome(project, packed.PACK, {}, pack.path, Outcome(report, model))
    with project.edit(step) as db:  # so that Undo also puts the earlier model back
        put_active(db, chosen.engine.name, run.id)
    return f"Took in {pack.summary()}, which now makes the predictions."


def _unpack(pack: Pack, folder: Path, known: set[str]) -> list[tuple[Photo, str, bytes]]:
    """Each example that the project lacks, with its class and its reduced copy."""
    files, taken = dict[Path, tuple[str, bytes]](), Names()
    for each, jpegs in zip(pack.classes, pack.examples, strict=True):
        name = taken.unused(Path(safe_name(each.name)), whole=True)
        new = (jpeg for jpeg in jpegs if content_hash(jpeg) not in known)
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
