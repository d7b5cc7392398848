"""The system's file dialogs. Each returns nothing when cancelled."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from gridlens.core.imaging.scan import PHOTO_SUFFIXES


def ask_photos(parent: QWidget) -> list[Path]:
    patterns = " ".join(f"*{each} *{each.upper()}" for each in sorted(PHOTO_SUFFIXES))
    names, _ = QFileDialog.getOpenFileNames(
        parent,
        "Add photos",
        filter=f"Photos ({patterns});;All files (*)",
        options=QFileDialog.Option.HideNameFilterDetails,
    )
    return [Path(name) for name in names]


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_existing(parent: QWidget, title: str, kind: str, suffix: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, filter=f"{kind} (*{suffix})")
    return Path(name) if name else None


def ask_target(parent: QWidget, title: str, kind: str, suggested: Path) -> Path | None:
    """The suffix is added inside the dialog, so that its overwrite warning sees the real name."""
    dialog = QFileDialog(parent, title, str(suggested.parent), f"{kind} (*{suggested.suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.selectFile(suggested.name)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen
