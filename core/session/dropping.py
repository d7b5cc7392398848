"""What a drop of files and folders holds, and the import that the user's answers make of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from ..exchange.spreadsheets import TABLE_SUFFIXES
from ..folders import absolute, free_name, projects_folder
from ..imaging.cards import card_holding
from ..imaging.scan import Scan, scan
from ..importing import ImportPlan, folder_classes
from ..labelling import Tables
from ..project.store import SUFFIX


class FolderUse(Enum):
    IGNORE = auto()
    NAME_CLASSES = auto()
    LABEL = auto()


@dataclass(frozen=True)
class Drop:
    """`classes` counts photos per sub-folder, if there are several. `card` is a removable drive."""

    paths: Sequence[Path]
    found: Scan
    classes: dict[str, int]
    card: Path | None
    tables: Tables
    innermost: Drop | None = None  # with the deepest folders as classes, if those are others
    prefers_innermost: bool = False

    @classmethod
    def of(cls, paths: Sequence[Path]) -> Drop:
        tables = Tables(roots=[str(absolute(each)) for each in paths if each.is_dir()])
        sheets = [
            each for each in paths if each.suffix.lower() in TABLE_SUFFIXES and each.is_file()
        ]
        for each in sheets:
            tables.read(absolute(each))
        if (found := scan(each for each in paths if each not in sheets)).photos:
            tables.go_with(found)
        drop = cls(paths, found, {}, card_holding(paths), tables)._counted(found)
        inner = drop._counted(found.by_innermost())
        differs = inner.classes and inner.classes != drop.classes
        # A few folders that each hold the same many are people's, and the many are the classes.
        pairs = set(zip(found.photos.values(), inner.found.photos.values(), strict=True))
        shared = len(inner.classes) > len(drop.classes) and len(pairs) > 1.5 * len(inner.classes)
        return replace(drop, innermost=inner, prefers_innermost=shared) if differs else drop

    def _counted(self, found: Scan) -> Drop:
        counts = Counter(found.photos.values())
        classes = {name: counts[name] for name in folder_classes(found)}
        return replace(self, found=found, classes=classes if len(classes) > 1 else {})

    def new_project_path(self) -> Path:
        """Named after the dropped folder, in the user's documents: never on the card."""
        first = self.paths[0]
        name = (first if len(self.paths) == 1 and first.is_dir() else first.parent).name
        return new_project_path(name)

    def offers_copy(self, project: Path) -> bool:
        return self.card is not None and not project.is_relative_to(self.card)

    def plan(
        self, folders: FolderUse, class_name: str | None = None, copy_to: Path | None = None
    ) -> ImportPlan:
        """`class_name` is the class that the drop landed on, which outranks any folder."""
        by_folder = folders is FolderUse.LABEL and class_name is None
        return ImportPlan(
            self.found.photos if by_folder else dict.fromkeys(self.found.photos, class_name),
            self.found.skipped,
            classes=[] if folders is FolderUse.IGNORE else list(self.classes),
            relabel=class_name is not None,
            copy=(self.card, copy_to) if self.card and copy_to else None,
            tables=self.tables,
        )


def new_project_path(name: str) -> Path:
    wanted = projects_folder() / f"{name[:80].lstrip('.') or 'Photos'}{SUFFIX}"
    return free_name(wanted)


def copies_folder(project: Path) -> Path:
    return project.with_name(f"{project.stem} photos")
