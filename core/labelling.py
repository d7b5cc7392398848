"""Taking label tables and class lists into a project. No label is overwritten."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .errors import GridlensError, counted, tallies
from .exchange.class_lists import ClassRow, read_classes
from .exchange.headings import WrongTable
from .exchange.label_tables import LabelRow, LabelTable, read_labels
from .exchange.placing import Matcher, Unplaced
from .imaging.scan import Scan, Skipped
from .project import class_edits, curation, edits
from .project.history import Step
from .project.snapshot import Snapshot
from .project.store import Project

MANIFEST, CLASS_LIST, DATA_CARD = "manifest.csv", "classes.csv", "data-card.html"


@dataclass
class Tables:
    """`roots` are the folders that were added along with them."""

    labels: list[LabelTable] = field(default_factory=list)
    classes: list[ClassRow] = field(default_factory=list)
    roots: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.labels or self.classes)

    def read(self, path: Path) -> None:
        """A label table or, if it names no photos, a class list."""
        try:
            self.labels.append(read_labels(path))
        except WrongTable as error:
            try:
                self.classes += read_classes(path, headed=True)
            except WrongTable:
                raise error from None

    def go_with(self, found: Scan, *taken: Path) -> None:
        """Check them against these photos. An exported data set among those brings its own."""
        others = {each.path for each in found.skipped}
        for folder in sorted(each.parent for each in others if each.name == DATA_CARD):
            own = {folder / name for name in (MANIFEST, CLASS_LIST, DATA_CARD)}
            if own <= others:
                manifest = read_labels(folder / MANIFEST)
                self.labels = [*(e for e in self.labels if e.path != manifest.path), manifest]
                self.classes += read_classes(folder / CLASS_LIST)
                found.photos |= _unlisted_classes(found, manifest)
                others -= own
        others -= {*taken, *(each.path for each in self.labels)}
        found.skipped[:] = [each for each in found.skipped if each.path in others]
        self.check([str(each) for each in found.photos])

    def check(self, paths: Sequence[str]) -> None:
        """Refuses a table that is about other photos, before any is added."""
        for table in self.labels:
            next(_matched(table, paths, self.roots, [], must_match=True))


def _unlisted_classes(found: Scan, manifest: LabelTable) -> dict[Path, str | None]:
    """None for what it lists. A photo that was moved or added since has its folder's class."""
    root = manifest.path.parent
    listed = {root / each.photo: each.name for each in manifest.rows}
    classes = {path.parent.name: name for path, name in listed.items()}
    inside = (each for each in found.photos if each.is_relative_to(root))
    return {p: None if p in listed else classes.get(p.parent.name, found.photos[p]) for p in inside}


@dataclass
class TableReport:
    classes: int = 0
    labelled: int = 0
    agreed: int = 0
    conflicts: int = 0
    decided: int = 0
    blank: int = 0
    guessed: str = ""
    skipped: list[Skipped] = field(default_factory=list)

    def summary(self) -> str:
        extras = tallies(
            (self.agreed, "already labelled so"),
            (self.conflicts, "in conflict"),
            (self.decided, "decided otherwise before"),
            (self.blank, "without a label"),
            (len(self.skipped), "skipped"),
        )
        source = f" from the column “{self.guessed}”" * bool(self.guessed)
        labels = f"Took {counted(self.labelled, 'label')}{source}{extras}."
        labels *= bool(self.labelled or extras)
        classes = f"Took {counted(self.classes, 'class')} from the list." * bool(self.classes)
        return f"{classes} {labels}".strip()


def take_tables(
    project: Project,
    tables: Tables,
    step: Step | str = "Take in a table",
    among: Collection[str] | None = None,
) -> TableReport:
    """`among` are the paths of the photos that they may be about."""
    snapshot, report = project.snapshot(), TableReport(classes=len(tables.classes))
    pairs = zip(snapshot.frames.photos, snapshot.frames.ids.tolist(), strict=True)
    ids = {photo.path: i for photo, i in pairs if among is None or photo.path in among}
    paths, said = list(ids), list[edits.NewClaim]()
    splits, groups = dict[int, int](), dict[int, str]()
    for table in tables.labels:
        report.skipped += table.skipped
        report.guessed = table.guessed or report.guessed
        for number, row in _matched(table, paths, tables.roots, report.skipped, among is None):
            item_id = ids[paths[number]]
            if row.name:
                said.append(edits.NewClaim(item_id, row.name, table.path.name))
            report.blank += not row.name
            splits |= {item_id: int(row.split)} if row.split else {}
            groups |= {item_id: row.group} if row.group else {}
    with project.edit(step) as db:
        describe_classes(project, db, tables.classes)
        put_labels(project, db, snapshot, said, report)
        curation.put_kin(db, groups)
        by = "class" if any(each.by_class for each in tables.labels) else "item"
        if (
            splits
            and by != snapshot.split_rule.by
            and project.query("SELECT 1 FROM items WHERE split LIMIT 1")
        ):
            reason = f"its split by {by} was not taken, as the project is split otherwise"
            report.skipped.append(Skipped(tables.labels[0].path, reason))
        elif splits:
            curation.put_splits(db, snapshot.split_rule._replace(by=by), splits)
    return report


def _matched(
    table: LabelTable,
    paths: Sequence[str],
    roots: list[str],
    skipped: list[Skipped],
    must_match: bool,
) -> Iterator[tuple[int, LabelRow]]:
    matcher = Matcher(paths, roots, ((table.path, row.photo) for row in table.rows), tables=True)
    before = len(skipped)
    for row in table.rows:
        try:
            yield matcher.row(table.path, row.photo), row
        except Unplaced as error:
            skipped.append(Skipped(table.path, f"{row.where}: {error}"))
    if must_match and len(skipped) - before == len(table.rows):
        raise GridlensError(
            f"No row of {table.path} is about these photos ({skipped[before].reason})."
        )


def put_labels(
    project: Project,
    db: sqlite3.Connection,
    snapshot: Snapshot,
    said: Iterable[edits.NewClaim],
    report: TableReport,
) -> None:
    """An item that is given two classes gets neither until a person decides."""
    by_item = defaultdict[int, dict[str, edits.NewClaim]](dict)
    for each in said:
        by_item[each.item_id].setdefault(each.name.casefold(), each)
    labels = dict(zip(snapshot.items.ids.tolist(), snapshot.label_names, strict=True))
    names, claims = dict[int, str | None](), list[edits.NewClaim]()
    for item_id, given in by_item.items():
        if label := labels.get(item_id):
            given.pop(label.casefold(), None)
        if not label and len(given) == 1:
            names[item_id] = next(iter(given.values())).name
        else:
            claims += given.values()
            report.agreed += not given
    edits.set_labels(project, db, names)
    edits.add_claims(project, db, claims)
    still_open = {each.item_id for each in curation.open_claims(project)}
    disputed = {each.item_id for each in claims}
    report.labelled, report.conflicts = len(names), len(disputed & still_open)
    report.decided = len(disputed - still_open)


def describe_classes(project: Project, db: sqlite3.Connection, rows: Iterable[ClassRow]) -> None:
    """What the list leaves blank stays as it is."""
    for name, description, target, severity in rows:
        db.execute(
            "UPDATE classes SET description = iif(?1 = '', description, ?1), "
            "target = iif(?2, ?2, target), severity = iif(?3, ?3, severity) WHERE id = ?4",
            (description, target, severity, class_edits.class_id_for(project, db, name)),
        )
