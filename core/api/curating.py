"""Building a clean data set, and handing it on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..curating import checking, dataset, merging, packing, packs, splitting, unpacking
from ..curating.findings import Finding, Findings, Kind
from ..errors import GridlensError
from ..folders import absolute
from ..jobs.progress import SILENT, Progress
from ..project import curation
from ..project.curation import Curation
from ..project.snapshot import SplitRule
from ..project.store import Project
from .inputs import Place


def check(project: Place, *, progress: Progress = SILENT) -> dict[str, list[Any]]:
    """Every finding that is not dismissed, by kind, the worst first."""
    with Project(Path(project), edit=False) as opened:
        evidence = checking.check(opened, progress)
        findings = Findings(Curation.of(opened), evidence)
    if evidence.unread:
        progress.notice(f"Not checked, since they cannot be read: {evidence.unread:,}.")
    return {kind.value: list(_plain(findings, kind)) for kind in Kind}


def _plain(findings: Findings, kind: Kind) -> Iterator[Any]:
    for each in findings.by_kind[kind]:
        items = list(map(findings.item, each.ids))
        if kind == Kind.DUPLICATE:
            yield [item.photo.path for item in items]
            continue
        photo, box, _ = items[0]
        facts = {"path": photo.path, "box": box and box.corner_and_size}
        yield facts | {"label": findings.name_of(each.ids[0])} | _details(findings, each)


def _details(findings: Findings, finding: Finding) -> dict[str, Any]:
    others = [(findings.class_name(each.class_id), each.source) for each in finding.sides[1:]]
    if finding.kind == Kind.CONFLICT:
        return {"claims": [{"label": name, "source": source} for name, source in others]}
    return ({"suggested": others[0][0]} if others else {}) | {"score": round(finding.score, 4)}


def merge(project: Place, other: Place, *, progress: Progress = SILENT) -> str:
    """Take a colleague's project, or a class pack, into a project that is created if absent."""
    path, source = Path(project), absolute(Path(other))
    pack = packs.read_pack(source) if source.suffix.lower() == packs.SUFFIX else None
    is_new = not path.exists()
    try:
        with Project(path, create=True) as opened:
            if pack:
                return unpacking.install_pack(opened, pack)
            merged = merging.merge_project(opened, source)
    except GridlensError:
        if is_new:
            path.unlink(missing_ok=True)
        raise
    for place, reason in merged.skipped:
        progress.notice(f"{place}: {reason}")
    return merged.summary()


def split(
    project: Place,
    *,
    by: str = "item",
    seed: int = 0,
    validation: int | None = None,
    test: int | None = None,
    together: str = "",
    progress: Progress = SILENT,
) -> splitting.Division:
    """Split the labelled items afresh, and store that. `validation` and `test` are in percent."""
    usual = splitting.USUAL_SHARES.get(by, (0, 0))
    shares = usual[0] if validation is None else validation, usual[1] if test is None else test
    with Project(Path(project)) as opened:
        opened.require_editable()
        division = splitting.split_afresh(opened, SplitRule(by, seed, *shares, together), progress)
        curation.store_split(opened, division.rule, division.by_id)
    return division


def export_dataset(
    project: Place,
    folder: Place,
    *,
    keep_metadata: bool = False,
    credit: str = "",
    progress: Progress = SILENT,
) -> dataset.DataSet:
    """Write the labelled items into a new folder, with a manifest and a data card."""
    terms = dataset.Terms(keep_metadata, credit)
    written = dataset.export_dataset(Path(project), Path(folder), terms, progress)
    if written.new_splits:
        try:
            with Project(Path(project)) as opened:
                written.keep_split(opened)
        except GridlensError as error:
            progress.notice(f"The split is not stored, so a later export may differ. {error}")
    return written


def export_pack(
    project: Place, out: Place, *, run: int | None = None, progress: Progress = SILENT
) -> str:
    """Write the classes, a few examples of each and the active model as one file."""
    return packing.export_pack(Path(project), Path(out), progress, run)
