"""A class pack: one small file of classes, examples and model, for a field laptop."""

import errno
import io
import json
import math
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from blake3 import blake3

from ..chosen import Chosen
from ..classifying import Labelled, analyse_project, ready_model, reduced_copies, with_two_classes
from ..engines.contract import Model
from ..errors import GridlensError, PhotoError, counted, tallies
from ..exchange.archives import read_member, unpacked_size
from ..exchange.class_lists import ClassRow
from ..exchange.targets import Names, check_target, safe_name
from ..features.pipeline import LEAST_SIDE
from ..folders import free_name, new_folder, replacing
from ..imaging.decode import FULL_SIZE, content_hash, decode, open_image, preview
from ..imaging.photo import Photo, file_stamp
from ..jobs.progress import Progress
from ..labelling import TableReport, describe_classes, put_labels
from ..project import class_edits, curation, edits, photo_edits, runs
from ..project.history import Step
from ..project.names import MAX_NOTE_LENGTH, clean_name, one_line
from ..project.snapshot import MAX_GOAL, SEVERITIES, UNLABELLED, Class, Snapshot
from ..project.store import Project, put_active
from ..training import packed, running
from ..training.contract import Outcome
from .looks import Looks, looks_of

SUFFIX, FORMAT = ".gridpack", 1
MAX_BYTES = 10**9
_FACTS, _MODEL = "pack.json", "model.safetensors"
_LEAST_EXAMPLES, _EXAMPLES_IN_ALL, _MOST_EXAMPLES = 5, 200, 20_000
_MOST_FACTS_BYTES, _MOST_EXAMPLE_PIXELS = 16_000_000, 1_000_000
_MOST_SHRINKAGE = 20  # weights and JPEGs hardly compress


class _Damage(Exception):
    """What is wrong with a pack, in words."""


class Example(NamedTuple):
    """`original` is the hash of the item that it was reduced from. An older pack has none."""

    jpeg: bytes
    original: str


@dataclass(frozen=True, eq=False)
class Pack:
    """`examples` has those of each class. The model's class ids index `classes`."""

    path: Path
    classes: list[ClassRow]
    examples: list[list[Example]]
    model: bytes
    chosen: Chosen
    colours: list[str]  # empty in an older pack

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
    facts = {"format": FORMAT, "classes": classes, "checksum": _checksum(classes, model)}
    with replacing(out) as scratch:
        with zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr(_FACTS, json.dumps(facts, indent=1))
            archive.writestr(_MODEL, model, zipfile.ZIP_DEFLATED, 1)
            for each, some in zip(classes, examples, strict=True):
                for name, example in zip(each["examples"], some, strict=True):
                    archive.writestr(name, example.jpeg)
        with _explained(out):  # before it replaces an earlier one
            written = _read(scratch)
    return f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB): {written.summary()}."


def _checksum(classes: list[dict[str, Any]], model: bytes) -> str:
    """The archive's own cover each member, but not whether they belong together."""
    return blake3(json.dumps(classes, sort_keys=True).encode()).update(model).hexdigest(16)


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


def read_pack(path: Path) -> Pack:
    """Checks all of it."""
    with _explained(path):
        return _read(path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the archive, its JSON and its arrays each fail in their own way
        match error:
            case PhotoError():
                cause = "one of its examples is no whole picture"
            case GridlensError():
                raise GridlensError(f"{path} cannot be used. {error}") from error
            case OSError(errno=number) if number not in (None, errno.EINVAL):  # else a bad offset
                raise GridlensError(f"{path} cannot be read: {error.strerror}.") from error
            case zipfile.BadZipFile() if "not a zip" in str(error):
                cause = "it is cut short, or no class pack"
            case _Damage() | zipfile.BadZipFile():
                cause = str(error)[:200]
            case _:
                cause = "a part of it is missing or makes no sense"
        raise GridlensError(f"{path} is damaged ({cause}). Ask for another copy.") from error


def _read(path: Path) -> Pack:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise GridlensError(f"It is over the limit of {MAX_BYTES // 10**9} GB.")
    with zipfile.ZipFile(path) as archive:
        if (unpacked := unpacked_size(archive)) > MAX_BYTES:
            raise GridlensError(f"It unpacks to over the limit of {MAX_BYTES // 10**9} GB.")
        if (
            unpacked > _MOST_FACTS_BYTES + _MOST_SHRINKAGE * size
            or archive.getinfo(_FACTS).file_size > _MOST_FACTS_BYTES
        ):
            raise _Damage("it unpacks to far more than a class pack does")
        facts = json.loads(read_member(archive, _FACTS))
        if facts["format"] > FORMAT:
            raise GridlensError("A newer Gridlens made it. Update Gridlens.")
        classes, model = _class_rows(facts["classes"]), read_member(archive, _MODEL)
        if "checksum" in facts and facts["checksum"] != _checksum(facts["classes"], model):
            raise _Damage("its classes or its model were changed after its export")
        examples = _read_examples(archive, facts["classes"])
    colours = [class_edits.checked_colour(e["colour"]) for e in facts["classes"] if "colour" in e]
    pack = Pack(path, classes, examples, model, packed.restore(model, 0), colours)
    _check_model(pack)
    return pack


def _class_rows(listed: list[dict[str, Any]]) -> list[ClassRow]:
    if len(listed) > class_edits.MAX_CLASSES:
        raise class_edits.too_many_classes()
    rows = list(map(_class_row, listed))
    if len({each.name.casefold() for each in rows}) < len(rows):
        raise _Damage("it lists a class twice")
    return rows


def _class_row(facts: dict[str, Any]) -> ClassRow:
    row = ClassRow(*(facts[name] for name in ClassRow._fields))
    if not (
        list(map(type, row)) == [str, str, int, int]
        and row.severity in range(len(SEVERITIES))
        and 0 <= row.target <= MAX_GOAL
        and len(row.description) <= MAX_NOTE_LENGTH
    ):
        raise _Damage("one of its classes makes no sense")
    return ClassRow(clean_name(row.name), one_line(row.description), *row[2:])


def _read_examples(archive: zipfile.ZipFile, listed: list[dict[str, Any]]) -> list[list[Example]]:
    names = [name for each in listed for name in each["examples"]]
    if len(names) > _MOST_EXAMPLES or len({*names}) < len(names):
        raise _Damage("it lists too many examples")

    def example(name: str, original: str) -> Example:
        jpeg = read_member(archive, name)
        if math.prod(open_image(io.BytesIO(jpeg)).size) > _MOST_EXAMPLE_PIXELS:
            raise _Damage("one of its examples is no reduced copy")
        decode(jpeg, 1)
        return Example(jpeg, str(original))

    pairs = (
        zip(e["examples"], e.get("originals", [""] * len(e["examples"])), strict=True)
        for e in listed
    )
    return [[example(*each) for each in some] for some in pairs]


def _check_model(pack: Pack) -> None:
    """A class that was deleted after training has the id -1."""
    chosen = pack.chosen
    lists = chosen.class_ids, chosen.seen, chosen.seen_as
    if (
        any(each.ndim != 1 or each.dtype.kind != "i" for each in lists)
        or len(chosen.seen) != len(chosen.seen_as)
        or not np.isin(chosen.class_ids, range(-1, len(pack.classes))).all()
    ):
        raise _Damage("its model does not fit its classes")
    ready = pack.ready_model
    with np.errstate(all="ignore"):
        scores = ready.score(np.ones((1, ready.engine.backbone.feature_count), np.float32))
    if scores.chances.shape != (1, len(ready.classes)) or not (
        np.isfinite(scores.chances).all() and not np.isnan(scores.familiarity).any()
    ):
        raise _Damage("its model does not fit its classes")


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
