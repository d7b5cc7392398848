"""The system's file dialogs, each of which returns nothing when cancelled, and its viewers."""

import os
import sys
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from gridlens.core.folders import free_name
from gridlens.core.imaging.scan import PHOTO_SUFFIXES

BOX_SUFFIXES = (".json", ".xml", ".txt", ".yaml", ".yml")

_exported_to: dict[Path, Path] = {}  # for each suggested folder, where the user went instead


def show(path: Path) -> None:
    """Open it in the system's own program, which must not load an installed app's libraries."""
    names = "LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH"
    ours = {n: os.environ.pop(n) for n in names if n in os.environ and hasattr(sys, "frozen")}
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))
    os.environ.update(ours)


def ask_photos(parent: QWidget) -> list[Path]:
    patterns = " ".join(f"*{each} *{each.upper()}" for each in sorted(PHOTO_SUFFIXES))
    names, _ = QFileDialog.getOpenFileNames(
        parent,
        "Add photos",
        filter=f"Photos ({patterns});;All files (*)",
        options=QFileDialog.Option.HideNameFilterDetails,
    )
    return [Path(name) for name in names]


def ask_folder(parent: QWidget, title: str, start: Path | None = None) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(start or ""))
    return Path(name) if name else None


def ask_new_folder(parent: QWidget, title: str, suggested: Path) -> Path | None:
    """One that is not there yet, inside the chosen folder."""
    if chosen := ask_folder(parent, title, _exported_to.get(suggested.parent, suggested.parent)):
        _exported_to[suggested.parent] = chosen
    return chosen and free_name(chosen / suggested.name)


def ask_existing(parent: QWidget, title: str, kind: str, *suffixes: str) -> Path | None:
    patterns = " ".join(f"*{each}" for each in suffixes)
    name, _ = QFileDialog.getOpenFileName(parent, title, filter=f"{kind} ({patterns})")
    return Path(name) if name else None


def ask_target(
    parent: QWidget, title: str, kind: str, suggested: Path, *, is_export: bool = True
) -> Path | None:
    """The suffix is added inside the dialog, so that its overwrite warning sees the real name."""
    known = _exported_to if is_export else {}
    start = known.get(suggested.parent, suggested.parent)
    dialog = QFileDialog(parent, title, str(start), f"{kind} (*{suggested.suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.selectFile(suggested.name)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    known[suggested.parent] = chosen.parent if chosen else start
    return chosen
