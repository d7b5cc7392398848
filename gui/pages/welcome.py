"""What the window shows when no project is open."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QWidget

from ..theme import app_icon
from ..widgets.basics import ElidedLabel, Glyph, button, column, frame, label, restyle, row, tooltip

_SHOWN_RECENT = 4


class WelcomePage(QWidget):
    files_wanted = Signal()
    folder_wanted = Signal()
    new_wanted = Signal()
    open_wanted = Signal()
    sample_wanted = Signal()
    project_wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(app_icon().pixmap(56, 56))
        pitch = label("Show it a few examples of each class. It sorts the rest.", "muted")
        first = button("Choose a folder…", self.folder_wanted.emit, "primary", "folder-open")
        lines = (
            (Glyph("image", 44, "link"),),
            (label("Drop photos or folders here to start", "heading"),),
            (label("They stay on this computer and are never changed.", "muted"),),
            (first, button("Choose photos…", self.files_wanted.emit)),
        )
        self._zone = frame(
            "dropZone", column(*(row(None, *line, None) for line in lines), spacing=10, margins=32)
        )
        self.sample_button = button("Try the drawn sample", self.sample_wanted.emit, icon="sparkle")
        starts = row(
            self.sample_button,
            button("New project…", self.new_wanted.emit, icon="file-plus"),
            button("Open project…", self.open_wanted.emit, icon="folder-notch-open"),
        )
        self._recent = column(spacing=0)
        heading = row(logo, column(label("Gridlens", "title"), pitch, spacing=0), None, spacing=14)
        body = frame("", column(heading, self._zone, starts, self._recent, spacing=16))
        body.setFixedWidth(600)
        self.setLayout(column(None, row(None, body, None), None))
        self.setFocusProxy(first)

    def show_recent(self, projects: Sequence[Path]) -> None:
        while entry := self._recent.takeAt(0):
            if widget := entry.widget():
                widget.deleteLater()
        if projects:
            self._recent.addWidget(label("Recent", "section"))
        for path in projects[:_SHOWN_RECENT]:
            name, place = ElidedLabel("strong"), ElidedLabel("muted", keep_end=True)
            name.setText(path.stem)
            place.setText(str(path.parent))
            place.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            opener = button("", None, "row")
            opener.clicked.connect(lambda _=False, path=path: self.project_wanted.emit(path))
            opener.setLayout(row(Glyph("clock", 16, "muted"), name, place, margins=(6, 0, 6, 0)))
            opener.setAccessibleName(f"Open {path.stem}")
            opener.setToolTip(tooltip(str(path)))
            self._recent.addWidget(opener)

    def highlight(self, active: bool) -> None:
        restyle(self._zone, "active", active)
