"""The inspection report, in each of its forms; see docs/review.md."""

from pathlib import Path

from ..errors import GridlensError, counted
from ..exchange.targets import check_target
from ..folders import check_new_folder, new_folder, save_bytes
from ..jobs.progress import Progress
from . import documents, sheets
from .findings import Report

FORMS = {".pdf": "PDF", ".html": "Web page", ".csv": "CSV for Excel", ".geojson": "GeoJSON"}
MAX_PICTURED = 10_000


def _is_file(out: Path) -> bool:
    """A folder may be named for a date, with dots."""
    return out.suffix[1:2].isalpha() and not out.is_dir()


def check_report_target(out: Path) -> None:
    if _is_file(out):
        if out.suffix.lower() not in (*FORMS, ".htm"):
            raise GridlensError(f"A report is a {', '.join(FORMS)} file, or a folder of all four.")
        check_target(out, out.suffix)
    else:
        check_new_folder(out)


def write_report(report: Report, out: Path, progress: Progress) -> str:
    """The suffix picks the form. A new folder gets all four. Returns what was done, in words."""
    check_report_target(out)
    if _is_file(out):
        _write(report, [out], progress)
    else:
        with new_folder(out) as folder:
            _write(report, [folder / f"report{suffix}" for suffix in FORMS], progress)
    unplaced = sum(each.capture.latitude is None for each in report.entries)
    without = f" {unplaced:,} have no position." if unplaced and out.suffix == ".geojson" else ""
    return f"Wrote {counted(len(report.entries), 'entry')} to {out}.{without}"


def _write(report: Report, paths: list[Path], progress: Progress) -> None:
    content = None
    for path in paths:
        if (suffix := path.suffix.lower()) == ".csv":
            sheets.save_csv(report, path)
        elif suffix == ".geojson":
            save_bytes(sheets.geojson(report), path)
        else:
            if len(report.entries) > MAX_PICTURED:
                raise GridlensError(
                    f"{len(report.entries):,} entries are over the limit of {MAX_PICTURED:,} for a "
                    "report with pictures. Mark which classes are defects, report only what is "
                    "confirmed, or use CSV."
                )
            content = content or documents.Content.of(report, progress)
            progress.update("Laying out the report")
            save_bytes(content.pdf() if suffix == ".pdf" else content.html(), path)
