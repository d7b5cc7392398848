"""The Help menu's dialogs."""

import platform
from collections.abc import Iterable, Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QApplication, QGridLayout, QTextBrowser, QWidget

from gridlens import resources
from gridlens.core.features.device import explain_device
from gridlens.core.features.runtime import Device
from gridlens.core.folders import cache_folder, log_folder

from ..theme import app_icon
from . import files
from .basics import button, column, form, frame, label, row, scrolling
from .dialogs import Dialog


class GuideDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Guide")
        self.text = QTextBrowser(openLinks=False)
        self.text.document().setDocumentMargin(14)
        self.text.setMarkdown((resources.FOLDER / "guide.md").read_text(encoding="utf-8"))
        self.fill("A short guide", [frame("card", row(self.text, margins=4))], "Close")
        self.resize(QSize(720, 660).boundedTo(parent.size()))


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget, device: Device | None) -> None:
        from importlib.metadata import version

        super().__init__(parent, "About Gridlens")
        (name, reason), edition = explain_device(device), resources.edition()
        kind = f"{edition.upper()} edition" if edition else "from source"
        self.facts = {
            "Version": f"{version('gridlens')}, {kind}",
            "System": f"{platform.system()} {platform.release()}, {platform.machine()}",
            "Device": name,
            "Why": reason,
            "Logs": str(log_folder()),
            "Cache": str(cache_folder()),
        }
        values = {key: label(text, wrap=True) for key, text in self.facts.items()}
        for each in values.values():
            each.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        icon = label()
        icon.setPixmap(app_icon().pixmap(64, 64))
        promise = label(
            "Few-shot classification of electrical equipment. No photo leaves this computer.",
            "muted",
            wrap=True,
        )
        text = "\n".join(f"{key}: {value}" for key, value in self.facts.items())
        body = row(column(icon, None), form(values), spacing=18)
        body.setStretch(1, 1)
        others = [
            button("Copy", lambda: QApplication.clipboard().setText(text)),
            button("Open the log folder", lambda: files.show(log_folder())),
        ]
        if resources.NOTICES.exists():
            others.append(button("Licences", lambda: files.show(resources.NOTICES)))
        self.fill(
            "Gridlens",
            [promise, 4, body],
            "Close",
            *others,
        )
        self.resize(620, self.heightForWidth(620))


class KeysDialog(Dialog):
    def __init__(self, parent: QWidget, groups: Mapping[str, Iterable[tuple[str, str]]]) -> None:
        super().__init__(parent, "Keyboard shortcuts")
        tables = row(spacing=32)
        for title, keys in groups.items():
            table = QGridLayout()
            table.setHorizontalSpacing(18)
            table.setVerticalSpacing(4)
            table.addWidget(label(title, "section"), 0, 0, 1, 2)
            for line, (key, meaning) in enumerate(keys, start=1):
                table.addWidget(label(key, "strong"), line, 0)
                table.addWidget(label(meaning), line, 1)
            table.setRowStretch(table.rowCount(), 1)
            tables.addLayout(table)
        content = frame("", tables)
        self.fill("Keyboard shortcuts", [scrolling(content)], "Close")
        self.resize((content.sizeHint() + QSize(60, 130)).boundedTo(parent.size()))
