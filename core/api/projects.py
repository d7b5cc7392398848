"""Building a project: adding, labelling, relinking, and asking what is in it."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..boxing import import_boxes
from ..engines import DEFAULT_ENGINE
from ..errors import GridlensError, WeightsError
from ..exchange.annotations import read_annotations
from ..exchange.class_lists import read_classes
from ..exchange.label_tables import read_labels
from ..features.device import with_runtime
from ..features.runtime import Runtime
from ..folders import absolute
from ..imaging.photo import file_hash
from ..imaging.scan import Scan, no_photos, scan
from ..importing import (
    Batch,
    Importer,
    ImportPlan,
    ImportReport,
    folder_classes,
    keep_example_copies,
    make_example_copies,
    read_plan,
)
from ..jobs.progress import SILENT, Progress
from ..labelling import Tables, take_tables
from ..project import backups, captures, edits, photo_edits, runs
from ..project.curation import open_claims
from ..project.items import Items
from ..project.relink import find_moved, missing_items
from ..project.snapshot import SEVERITIES
from ..project.store import Project
from ..training import running
from .inputs import Place, Places, as_paths, find_photos


def add(
    project: Place,
    paths: Places = (),
    *,
    labels_from_folders: bool = False,
    innermost: bool = False,
    labels: Place | None = None,
    label_column: str | None = None,
    classes: Place | None = None,
    boxes: Place | None = None,
    progress: Progress = SILENT,
) -> ImportReport:
    """Add files and folders to a project, which is created if absent.

    The table of `labels` and the `boxes` are about those photos or, without `paths`, about any in
    the project. `classes` is a class list.
    """
    given = as_paths(paths)
    found = find_photos(given) if given or not (labels or classes or boxes) else None
    annotations = None if boxes is None else read_annotations(absolute(Path(boxes)))
    tables = Tables(
        [read_labels(absolute(Path(labels)), label_column)] if labels else [],
        read_classes(absolute(Path(classes))) if classes else [],
        [str(absolute(each)) for each in given],
    )
    if found:
        found = found.by_innermost() if innermost else found
        tables.go_with(found, *(absolute(Path(each)) for each in (classes, boxes) if each))
    with Project(Path(project), create=bool(found or not (labels or boxes))) as opened:
        opened.require_editable()
        if found:
            report = _add(opened, found, labels_from_folders or innermost, tables, progress)
        else:
            report = ImportReport(tables=take_tables(opened, tables) if tables else None)
        captures.complete(opened, progress)
        if annotations:
            among = set(map(str, found.photos)) if found else None
            report.boxes = import_boxes(opened, annotations, among, tables.roots)
        if annotations or tables:
            make_example_copies(opened, progress)
    return report


def _add(
    project: Project, found: Scan, labels_from_folders: bool, tables: Tables, progress: Progress
) -> ImportReport:
    if labels_from_folders:
        plan = ImportPlan(found.photos, found.skipped, folder_classes(found), tables=tables)
    else:
        plan = ImportPlan(dict.fromkeys(found.photos), found.skipped, tables=tables)
    importer = Importer(project, plan)

    def commit(batch: Batch) -> None:
        importer.commit(batch)
        keep_example_copies(project)

    def read(runtime: Runtime | None) -> None:
        read_plan(plan, runtime, progress, commit)

    try:
        with_runtime(running.chosen_model(project).engine.backbone, read, progress)
    except WeightsError as error:
        progress.notice(f"Adding without analysing. {error}")
        read(None)
    report = importer.report
    if not (report.added or report.already_there or report.relinked):
        project.undo()  # the classes made for them
        raise no_photos(report.skipped)
    importer.finish()
    return report


def label(project: Place, class_name: str, photos: Places) -> int:
    """Label photos of the project, known by path or else by content. Returns how many."""
    with Project(Path(project)) as opened:
        opened.require_editable()
        ids = _item_ids(opened.snapshot().frames, as_paths(photos))
        edits.label(opened, dict.fromkeys(ids, class_name))
        make_example_copies(opened)
    return len(ids)


def relink(project: Place, folder: Place, *, progress: Progress = SILENT) -> tuple[int, int]:
    """Find missing photos under `folder` by content. Returns (found, still missing)."""
    if not Path(folder).is_dir():
        raise GridlensError(f"{folder} is not a folder. Check the path.")
    with Project(Path(project)) as opened:
        opened.require_editable()
        moved = find_moved(opened.snapshot().frames, Path(folder), progress)
        photo_edits.relink(opened, moved)
        return len(moved), len(missing_items(opened.snapshot().frames))


def restore(project: Place) -> Path:
    """Write the project's automatic backup as a new file beside it, and return its path."""
    return backups.restore(absolute(Path(project)))


def status(project: Place) -> dict[str, Any]:
    """Counts of photos and labels. Works while the project is open elsewhere."""
    with Project(Path(project), edit=False) as opened:
        snapshot = opened.snapshot()
        return {
            "photos": len(snapshot.frames),
            "regions": int((snapshot.items.is_region & ~snapshot.is_proposed).sum()),
            "proposals": int(snapshot.is_proposed.sum()),
            "labelled": len(snapshot.example_rows),
            "classes": dict(zip(snapshot.class_names, snapshot.counts.tolist(), strict=True)),
            "defects": {c.name: SEVERITIES[c.severity] for c in snapshot.classes if c.severity},
            "conflicts": len({each.item_id for each in open_claims(opened)}),
            "goal": snapshot.goal,
            "missing": len(missing_items(snapshot.frames)),
            "engine": opened.setting("engine", DEFAULT_ENGINE),
            "run": runs.active_id(opened) or None,
            "stale": running.is_stale_run(opened, runs.active_id(opened)),
        }


def use_weights(folder: Place) -> list[str]:
    """Install weights from a file or folder instead of downloading them. Returns their names."""
    from ..features.weights import install_weights

    return [each.title for each in install_weights(Path(folder))]


def pack_models(folder: Place, names: Iterable[str], *, progress: Progress = SILENT) -> list[Path]:
    """Save the weights of these timm models as model packs, for a computer without a network."""
    from ..features.timm_models import published
    from ..features.weights import save_pack

    return [save_pack(each, Path(folder), progress) for each in list(map(published, names))]


def _item_ids(items: Items, paths: list[Path]) -> list[int]:
    by_path: dict[str, int] = {}
    by_hash: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for item_id, photo in zip(items.ids.tolist(), items.photos, strict=True):
        by_path[photo.path] = by_hash[photo.hash][photo.path] = item_id
    ids: list[int] = []
    for given in map(absolute, paths):
        files = list(scan([given]).photos) if given.is_dir() else [given]
        if not files:
            raise GridlensError(f"{given} holds no photos. Nothing was labelled.")
        for path in files:
            # Content comes first, because a card's paths are reused for new photos.
            digest = file_hash(path)
            twins = by_hash[digest] if digest else by_path
            if str(path) in twins:
                ids.append(twins[str(path)])
            elif digest and twins:
                ids += twins.values()
            elif path == given:
                raise GridlensError(
                    f"{path} is not in the project. Add it first. Nothing was labelled."
                )
    if not ids:
        raise GridlensError("None of those photos is in the project. Add them first.")
    return list(dict.fromkeys(ids))
