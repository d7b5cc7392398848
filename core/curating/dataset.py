"""A frozen version of the set: class folders, a manifest, a class list and a data card."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import GridlensError, PhotoError, counted
from ..evaluation.confusion import group_counts
from ..exchange.tables import save_table
from ..exchange.targets import Names, safe_name
from ..folders import check_new_folder, new_folder
from ..imaging.cleaning import clean_files
from ..imaging.item import Item
from ..imaging.photo import Photo
from ..jobs.progress import Progress, map_ahead
from ..labelling import CLASS_LIST, DATA_CARD, MANIFEST
from ..project.curation import Curation, put_splits
from ..project.relink import missing_items
from ..project.snapshot import SEVERITIES, Split, SplitRule
from ..project.store import Project
from .card import Entry, data_card
from .splitting import PARTS, Division, current_split


class Terms(NamedTuple):
    """`credit` is for the data card: who made the photos and labels, and under what licence."""

    keep_metadata: bool = False
    credit: str = ""


@dataclass(frozen=True)
class DataSet:
    """`counts` is by split. `version` is a digest of every file, label and split."""

    folder: Path
    version: str
    counts: dict[str, int]
    notes: list[str]
    rule: SplitRule
    new_splits: dict[int, int]

    def keep_split(self, project: Project) -> None:
        """So that the next version never trains on what this one tests on."""
        with project.edit("Keep the export's split") as db:
            put_splits(db, self.rule, self.new_splits)

    def summary(self) -> str:
        parts = ", ".join(f"{count:,} {name}" for name, count in self.counts.items())
        total = counted(sum(self.counts.values()), "picture")
        return " ".join([f"Wrote {total} to {self.folder}: {parts}.", *self.notes])


def export_dataset(path: Path, out: Path, terms: Terms, progress: Progress) -> DataSet:
    """Only what a person labelled goes in."""
    check_new_folder(out)
    with Project(path, edit=False) as project:
        curation = Curation.of(project)
        snapshot = curation.snapshot
        if gone := missing_items(snapshot.items.where(snapshot.labels >= 0)):
            raise _incomplete(
                next(iter(gone.values())), "is missing or changed", len({*gone.values()})
            )
        division = current_split(project, curation, progress)
        folders, notes = class_folders(division), [*division.notes(), *_doubts(curation)]
        with new_folder(out) as root:
            terms = terms._replace(credit=terms.credit or project.setting("credit", ""))
            entries = list(_write_pictures(division, folders, root, terms, progress))
            entries.sort(key=lambda each: each.path)
            facts = [(each.path, each.label, each.sha256) for each in entries]
            version = hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]
            card = data_card(
                project, division, entries, version, terms._asdict() | {"notes": notes}, progress
            )
            (root / DATA_CARD).write_bytes(card)
            save_table(_class_table(division, folders), root / CLASS_LIST)
            # Last, so that what a killed export leaves behind is plainly not a set.
            save_table([Entry._fields[:-1], *(each[:-1] for each in entries)], root / MANIFEST)
    totals = division.counts.sum(axis=0).tolist()
    counts = {division.rule.names[each]: totals[each] for each in PARTS if totals[each]}
    stored = zip(
        division.by_id.items(), curation.splits[snapshot.example_rows].tolist(), strict=True
    )
    new = {item_id: split for (item_id, split), before in stored if split != before}
    return DataSet(out, version, counts, notes, division.rule, new)


def _doubts(curation: Curation) -> Iterator[str]:
    snapshot, rows = curation.snapshot, curation.snapshot.example_rows
    if disputed := len({each.item_id for each in curation.claims}):
        yield f"Label conflicts that are still open: {disputed:,}."
    files = np.unique(snapshot.items.hash_numbers[rows], return_inverse=True)[1]
    if twice := int((group_counts(files, snapshot.labels[rows]) > 1).sum()):
        yield f"{counted(twice, 'file')} {'is' if twice == 1 else 'are'} in more than one class."


def class_folders(division: Division) -> list[str]:
    """`ImageFolder` numbers the folders that it finds. So that a class has one number in every
    part, those that some parts lack must sort last, by a number in front if need be.
    """
    taken = Names()
    wanted = (Path(safe_name(name)) for name in division.snapshot.class_names)
    names = [taken.unused(each, whole=True).name for each in wanted]
    reach = np.count_nonzero(division.counts[:, 1:], axis=1)
    plain = sorted(np.flatnonzero(reach).tolist(), key=names.__getitem__)
    if division.rule.by == "item" and (order := sorted(plain, key=lambda c: -reach[c])) != plain:
        for number, each in enumerate(order):
            names[each] = f"{number:0{len(str(len(order)))}} {names[each]}"
    return names


def _write_pictures(
    division: Division, folders: list[str], root: Path, terms: Terms, progress: Progress
) -> Iterator[Entry]:
    snapshot, taken, names = division.snapshot, Names(), division.rule.names
    planned: dict[Photo, list[tuple[Item, Entry]]] = {}
    columns = snapshot.example_rows, division.splits, division.groups
    for row, split, group in zip(*(each.tolist() for each in columns), strict=True):
        if split != Split.NONE:
            item, label = snapshot.items[row], snapshot.labels[row]
            place = f" at {item.box.left} {item.box.top}" if item.box else ""
            stem = safe_name(_printable(Path(item.photo.name).stem)) + place
            path = taken.unused(Path(names[split], folders[label], stem), whole=True).as_posix()
            name, size = snapshot.classes[label].name, item.extent.corner_and_size[2:]
            source = _source(snapshot.items.short_paths[row], name)
            entry = Entry(path, name, names[split], "", *size, group, source, row)
            planned.setdefault(item.photo, []).append((item, entry))
    for folder in {Path(entry.path).parent for each in planned.values() for _, entry in each}:
        (root / folder).mkdir(parents=True, exist_ok=True)

    def write(photo: Photo) -> list[Entry]:
        items, entries = zip(*planned[photo], strict=True)
        try:
            files = clean_files(photo.read(), [each.box for each in items], terms.keep_metadata)
        except PhotoError as error:
            raise _incomplete(photo, f"cannot be used ({error})", 1) from error
        written = []
        for entry, (data, suffix) in zip(entries, files, strict=True):
            (root / (path := entry.path + suffix)).write_bytes(data)
            written.append(entry._replace(path=path, sha256=hashlib.sha256(data).hexdigest()))
        return written

    for done, entries in enumerate(map_ahead(write, planned)):
        progress.update("Writing the data set", done, len(planned))
        yield from entries


def _source(short_path: str, class_name: str) -> str:
    """The topmost folder in which the photos differ, unless that is just the class's."""
    folders = Path(short_path).parts[:-1]
    return (
        ""
        if not folders or folders[0].casefold() == class_name.casefold()
        else _printable(folders[0])
    )


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _class_table(division: Division, folders: list[str]) -> Iterator[tuple[object, ...]]:
    yield "class", "folder", "description", "target", "severity", *division.rule.names[1:]
    for each, folder, counts in zip(
        division.snapshot.classes, folders, division.counts, strict=True
    ):
        facts = each.description, each.target or "", SEVERITIES[each.severity]
        yield each.name, folder, *facts, *counts[1:].tolist()


def _incomplete(photo: Photo, problem: str, count: int) -> GridlensError:
    others = f", like {count - 1:,} more" * (count > 1)
    return GridlensError(
        f"{photo.path} {problem}{others}, so the set would not be whole and was not written. "
        "Relink such photos, or remove them from the project."
    )
