"""An item's severity, note and asset, and what its file says of it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from gridlens.core.imaging.capture import Capture
from gridlens.core.project import edits
from gridlens.core.project.names import MAX_NAME_LENGTH, MAX_NOTE_LENGTH
from gridlens.core.project.snapshot import SEVERITIES
from gridlens.core.project.store import Project

from ..models.document import Document
from .basics import ElidedLabel, label, share_undo
from .choices import choices


class RemarkForm(QWidget):
    """What is set applies to the whole selection."""

    finished = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._ids, self._shown_id = document, list[int](), -1
        self.severity = choices("Severity (V)", [each.capitalize() for each in SEVERITIES])
        self.note = QLineEdit(placeholderText="N to write", maxLength=MAX_NOTE_LENGTH)
        self.asset = QLineEdit(placeholderText="I to enter", maxLength=MAX_NAME_LENGTH)
        self.time, self.place, self.camera = ElidedLabel(), ElidedLabel(), ElidedLabel()
        self.severity.activated.connect(self._set_severity)
        share_undo(self.note, self.asset)
        for field in (self.note, self.asset):
            field.editingFinished.connect(self.commit)
            field.returnPressed.connect(self.finished)
        table = QGridLayout(self)
        table.setContentsMargins(0, 0, 0, 0)
        table.setVerticalSpacing(5)
        table.setColumnStretch(1, 1)
        fields = self.severity, self.note, self.asset, self.time, self.place, self.camera
        titles = "Severity", "Note", "Asset ID", "Taken", "Position", "Camera"
        for line, (title, widget) in enumerate(zip(titles, fields, strict=True)):
            widget.setAccessibleName(title)
            table.addWidget(label(title, "muted"), line, 0)
            table.addWidget(widget, line, 1)

    def show_row(self, row: int | None, ids: list[int]) -> None:
        if ids != self._ids:
            self.commit()  # to the items that it was typed for
        self._ids, board = ids, self._document.board
        self._shown_id = -1 if row is None else int(board.snapshot.items.ids[row])
        if row is None:
            return
        remark, usual = board.snapshot.remark(row), SEVERITIES[board.review.class_severities[row]]
        self.severity.setItemText(0, f"{usual.capitalize()}, as its class" if usual else "None")
        self.severity.setCurrentIndex(remark.severity)
        for field, text in ((self.note, remark.note), (self.asset, remark.asset)):
            if not field.isModified() and field.text() != text:
                field.setText(text)
                field.setCursorPosition(0)
        capture = board.captures.get(board.snapshot.items[row].photo.hash, Capture())
        self.time.setText(capture.time or "–")
        self.place.setText(capture.position or "–")
        self.camera.setText(capture.camera or "–")

    def next_severity(self) -> None:
        """After the edits on their way, so that two quick presses are two steps."""
        session, ids, shown = self._document.session, self._ids, self._shown_id

        def step(project: Project) -> None:
            if (row := session.board.snapshot.items.row_of(shown)) >= 0:
                edits.remark(project, ids, severity=session.board.review.next_severity(row))

        session.edit(step)

    def abandon(self) -> None:
        self.note.setModified(False)
        self.asset.setModified(False)

    def type_in(self, field: QLineEdit) -> None:
        field.setFocus()
        field.selectAll() if field is self.asset else field.end(False)

    def commit(self) -> None:
        typed = {
            name: field.text()
            for name, field in (("note", self.note), ("asset", self.asset))
            if field.isModified()
        }
        self.abandon()
        if typed and self._ids:
            change = partial(edits.remark, note=typed.get("note"), asset=typed.get("asset"))
            self._document.session.edit(change, self._ids)

    def _set_severity(self, severity: int) -> None:
        if self._ids:
            self._document.session.edit(edits.remark, self._ids, severity=severity)
        self.finished.emit()
