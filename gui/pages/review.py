"""The Review page: the likeliest defects first, each decided with one key."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QLineEdit, QStackedWidget

from gridlens.core.arrays import Ints
from gridlens.core.assist.places import NEARBY_METRES, Places
from gridlens.core.assist.review import Concern
from gridlens.core.errors import counted
from gridlens.core.project import class_edits, edits
from gridlens.core.project.items import Items

from ..charts.places import PlacesPlot
from ..models.document import Document
from ..widgets.basics import ElidedLabel, EmptyState, Tabs, button, column, frame, label, row
from ..widgets.dialogs import DefectsDialog
from ..widgets.inspector import Inspector
from ..widgets.keys import Key
from ..widgets.remark_form import RemarkForm
from .deciding import DecidingPage

_QUEUE, _FINDINGS, _ALL = range(3)
_TITLES = "Queue", "Findings", "All"
_CONCERNS = {
    Concern.DEFECT: "suspect",
    Concern.UNKNOWN: "unknown",
    Concern.PENDING: "not predicted",
    Concern.UNSURE: "unsure",
    Concern.HEALTHY: "healthy",
}


class ReviewPage(DecidingPage):
    report_wanted = Signal()
    items_wanted = Signal(list, str)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._photo_ids: Ints | None = None
        self._places, self._placed_for = Places.of(Items(), {}), object()
        self.tabs, self.form, self.plot = Tabs(*_TITLES), RemarkForm(document), PlacesPlot()
        self.inspector = Inspector(document, form=self.form)
        self.grid.zoom(-1)
        self.counts, self.advice = label(role="muted", wrap=True), ElidedLabel("muted")
        self.bulk = button("", self.confirm_healthy, icon="checks")
        self.bulk.setToolTip("Accept every confident prediction of a healthy class (H)")
        self._defects = button("Defects…", self.ask_defects, icon="warning")
        self._defects.setToolTip("Choose which classes are defects (C)")
        self._report = button("Write the report", self.report_wanted.emit, "primary", "file-text")
        self._empty, self._stage = EmptyState("clipboard-text", self._report), QStackedWidget()
        self._unmarked = label(
            "No class is marked as a defect yet. Press C, and the likeliest defects come first.",
            wrap=True,
        )
        self._unmarked.setObjectName("banner")
        self._unmarked.setMargin(8)
        for each in (self.view, self._empty):
            self._stage.addWidget(each)
        self._accept = button("Accept", self.accept, "primary", "check-bold")
        footer = row(self.advice, self._defects, self._accept, margins=(14, 7, 14, 7))
        footer.setStretch(0, 1)
        top = column(row(self.tabs, None), self.counts, spacing=4, margins=(12, 10, 8, 6))
        bottom = frame("footer", row(self.bulk, margins=(12, 7, 12, 7)))
        side = frame("", column(top, self.grid, self.plot, bottom, spacing=0))
        middle = frame("", column(self._unmarked, self._stage, frame("footer", footer), spacing=0))
        form = self.form
        self.arrange(
            ((side, 250, 290), (middle, 400, 700), (self.inspector, 230, 300)),
            [
                Key("V", form.next_severity, "The next severity"),
                Key("N", partial(form.type_in, form.note), "Write a note"),
                Key("I", partial(form.type_in, form.asset), "Enter the asset ID"),
                Key("H", self.confirm_healthy, "Confirm all that are confidently healthy"),
                Key("Space", self.grid.advance, "Leave it for later"),
                Key("C", self.ask_defects, "Choose which classes are defects"),
                Key("P", self._keep_nearby, f"Only photos taken within {NEARBY_METRES} m"),
                Key("Q", self._next_tab, "Queue, findings or all"),
            ],
        )
        QShortcut(QKeySequence("Esc"), self, self._escape)
        document.board_changed.connect(self._follow_board)
        self.tabs.changed.connect(self._restart)
        self.grid.selection_changed.connect(self._show_selection)
        self.plot.picked.connect(self._keep_to)
        self.form.finished.connect(self.take_keyboard)
        self.inspector.example_chosen.connect(self._open_example)

    def confirm_healthy(self) -> None:
        """Only on predictions that know of the last label."""
        board = self._document.board
        if not board.is_current:
            self._document.on_notice("The predictions are being refreshed. Try again in a moment.")
        elif labels := board.accepted(board.review.healthy_among(self._here(board.review.queue))):
            self._document.session.edit(edits.label, labels)
            self._document.on_notice(f"Confirmed {len(labels):,} as healthy. Undo takes it back.")
        else:
            self._document.on_notice("No item here is confidently healthy.")

    def ask_defects(self) -> None:
        dialog = DefectsDialog(self, self._document.board.snapshot.classes)
        dialog.accepted.connect(
            lambda: self._document.session.edit(class_edits.set_defects, dialog.severities)
        )
        dialog.finished.connect(self.take_keyboard)
        dialog.open()

    def showEvent(self, event: QShowEvent) -> None:
        self._restart()

    def hideEvent(self, event: QHideEvent) -> None:
        self.form.commit()

    def _follow_board(self) -> None:
        if not self.isVisible():
            return
        before, after = self.grid.board.snapshot, self._document.board.snapshot
        if (before.is_defect.tolist(), bool(self.grid.board.fit)) != (
            after.is_defect.tolist(),
            bool(self._document.board.fit),
        ) and not self._is_typing:
            self._restart()
            return
        self._refresh(self.grid.ids_so_far())
        if after.just_undid and after is not before:
            self.grid.select_rows(after.rows_changed_since(before))

    @property
    def _is_typing(self) -> bool:
        return isinstance(self.focusWidget(), QLineEdit)

    def _restart(self) -> None:
        self._refresh(())
        self.grid.go_to(0)

    def _refresh(self, seen: tuple[int, ...]) -> None:
        """What was seen keeps its place, so the next item is always the most urgent of the rest."""
        board = self._document.board
        review, items = board.review, board.snapshot.items
        queue, findings = self._here(review.queue), self._here(review.findings)
        everything = self._here(np.arange(len(items)))
        lists = queue, findings, everything
        for tab, title, rows in zip(self.tabs.buttons, _TITLES, lists, strict=True):
            tab.setText(f"{title}  {len(rows):,}" if rows is not everything else title)
        rows = lists[self.tabs.current]
        self.grid.show_rows(board, rows if rows is everything else items.first(seen, rows))
        if self.grid.current_row() is None:
            self.grid.go_to(0)
        counts = review.counts_among(queue)
        words = _CONCERNS | (
            {} if board.snapshot.is_defect.any() else {Concern.UNSURE: "predicted"}
        )
        parts = [f"{counts[c]:,}\u00a0{word}" for c, word in words.items() if counts[c]]
        if self._photo_ids is not None:
            parts.append(f"in {counted(len(self._photo_ids), 'photo')} (Esc for all)")
        self.counts.setText(", ".join(parts) or "Nothing is left to decide.")
        healthy = len(review.healthy_among(queue))
        self.bulk.setText(f"Confirm {healthy:,} healthy" if healthy else "Confirm healthy")
        self.bulk.setEnabled(bool(healthy))
        self._defects.setEnabled(bool(board.snapshot.classes))
        self._show_selection()

    def _show_selection(self) -> None:
        board, shown = self.grid.board, self.grid.current_row()
        if board is not self._document.board:
            return
        self.show_current()
        self.form.show_row(shown, self.grid.selected_ids())
        self._accept.setEnabled(bool(board.count_acceptable(self.grid.selected_rows())))
        unmarked = bool(board.snapshot.classes) and not board.snapshot.is_defect.any()
        self._unmarked.setVisible(unmarked)
        self._stage.setCurrentWidget(self._empty if shown is None else self.view)
        self._report.setVisible(bool(len(board.snapshot.items)))
        if not len(board.snapshot.items):
            self._empty.say("Nothing to review yet", "Add photos, and label a few of each class.")
        elif self.tabs.current == _QUEUE:
            self._empty.say("The queue is empty", "Every item here has a person's label.")
        else:
            self._empty.say("No findings", "No item here is a defect, or has a severity.")
        keys = "Enter accepts  ·  1–0 label  ·  V severity  ·  F1 all keys"
        self.advice.setText("" if shown is None else keys)
        self._show_places(shown)

    def _show_places(self, shown: int | None) -> None:
        board = self._document.board
        frames, items = board.snapshot.frames, board.snapshot.items
        version = len(frames), len(board.captures), frames.photo_ids.sum()

        def placed(places: Places) -> None:
            if version == self._placed_for:
                self._places = places
                self._show_selection()

        if version != self._placed_for:
            self._placed_for = version
            self._document.background.run(
                partial(Places.of, frames, board.captures), placed, lambda _: None
            )
        places, here = self._places, np.array([] if shown is None else [shown], np.int64)
        layers = self._here(np.arange(len(items))), board.review.findings, here
        self.plot.show_places(places, *(places.holding(items, rows) for rows in layers))

    def _here(self, rows: Ints) -> Ints:
        return self._document.board.snapshot.items.in_photos(rows, self._photo_ids)

    def _keep_to(self, photo_ids: Ints | None) -> None:
        self._photo_ids = photo_ids
        self._restart()
        self.take_keyboard()

    def _keep_nearby(self) -> None:
        if (row := self.grid.current_row()) is not None:
            if len(near := self._places.near(self.grid.board.snapshot.items.photo_ids[row])):
                self._keep_to(near)
            else:
                self._document.on_notice("This photo has no position.")

    def _next_tab(self) -> None:
        self.tabs.buttons[(self.tabs.current + 1) % len(_TITLES)].setChecked(True)

    def _open_example(self, row: int) -> None:
        items = self._document.board.snapshot.items
        self.items_wanted.emit([int(items.ids[row])], f"{items[row].name}, an example")

    def _escape(self) -> None:
        if self._is_typing or self._photo_ids is None:
            self.form.abandon()
            self.take_keyboard()
            self._show_selection()
        else:
            self._keep_to(None)
