"""The Label page: classes, the grid and the selected photo."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QStackedWidget

from gridlens.core.session.guides import Guide

from ..models.document import Document
from ..models.guiding import Guiding
from ..widgets.basics import ElidedLabel, EmptyState, button, column, frame, row
from ..widgets.class_panel import ClassPanel
from ..widgets.filters import Filters
from ..widgets.inspector import Inspector
from ..widgets.keys import Key
from .deciding import DecidingPage


class LabelPage(DecidingPage):
    files_wanted = Signal()
    folder_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.classes, self.inspector = ClassPanel(document), Inspector(document, above=self.view)
        self._guiding = Guiding(document, self.grid.ids_so_far)
        add, sources = button("Add", None, icon="plus"), QMenu(self)
        sources.addAction("Photos…", self.files_wanted.emit)
        sources.addAction("A folder…", self.folder_wanted.emit)
        add.setMenu(sources)
        add.setToolTip("Add photos")
        self.filters = Filters(add)
        self._no_photos = EmptyState(
            "image",
            button("Add photos…", self.files_wanted.emit, "primary"),
            button("Add a folder…", self.folder_wanted.emit),
        )
        self._no_photos.say(
            "Drop photos or folders here", "They stay where they are and are never changed."
        )
        self._no_match = EmptyState("funnel", button("Show all photos", self.filters.clear))
        self._no_match.say("No photos match", "Nothing is left under these filters.")
        self._middle = QStackedWidget()
        for widget in (self.grid, self._no_photos, self._no_match):
            self._middle.addWidget(widget)
        self.advice = ElidedLabel("muted")
        self.accept_button = button("Accept", self.accept, "primary", "check-bold")
        self.accept_button.setToolTip("Make the predictions labels (Enter)")
        self._label_button = button("Label as…", self.pick_class, icon="tag")
        self._label_button.setToolTip("Choose or create a class by typing (L)")
        self.suggest_button = button("Suggest", self.suggest, icon="lightbulb")
        self.suggest_button.setToolTip("Show the photos most worth labelling next (G)")
        buttons = self.suggest_button, self._label_button, self.accept_button
        footer = row(self.advice, *buttons, margins=(14, 7, 14, 7))
        footer.setStretch(0, 1)
        middle = frame("", column(self.filters, self._middle, frame("footer", footer), spacing=0))
        self.arrange(
            ((self.classes, 180, 226), (middle, 470, 750), (self.inspector, 230, 320)),
            [Key("G", self.suggest, "Suggest what to label next")],
        )
        QShortcut(QKeySequence("Esc"), self, self._escape)

        document.board_changed.connect(self._follow_board)
        self.filters.changed.connect(self._refilter)
        self.filters.search.returnPressed.connect(self.grid.setFocus)
        self.grid.selection_changed.connect(self._show_selection)
        self.classes.list.picked.connect(self.filters.toggle_class)
        self.classes.list.picked.connect(self.take_keyboard)
        self.classes.list.selection_dropped.connect(lambda target: self.label_as(target.name))
        self._guiding.ranked.connect(self.filters.rank)
        self.inspector.example_chosen.connect(self._go_to_example)
        self._refilter()

    def show_items(self, ids: Sequence[int], title: str) -> None:
        self.filters.show_only(tuple(ids), title)
        self.grid.go_to(0)

    def suggest(self) -> None:
        self._follow(Guide(), (), "Most worth labelling. The list follows your answers.")

    def show_alike(self, item_id: int) -> None:
        if item := self._document.board.snapshot.items.get(item_id):
            title = f"More like {item.name}. Label them, and the list sharpens."
            self._follow(Guide(item_id), (item_id,), title)

    def _follow(self, guide: Guide, ids: tuple[int, ...], title: str) -> None:
        if self._document.board.fit is None:
            self._document.on_notice("That needs the photos analysed first.")
            return
        self.filters.show_only(ids, title, ranked=True)
        self._guiding.follow(guide)
        self._refilter()
        self.take_keyboard()

    def _refilter(self) -> None:
        if not self.filters.view.ranked:
            self._guiding.follow(None)
        was_shown = self.grid.current_row()
        self._refresh()
        if self.grid.current_row() != was_shown or was_shown is None:
            self.grid.go_to(0)

    def _follow_board(self) -> None:
        before, shown = self.grid.board.snapshot, self.grid.current_row()
        self._refresh(-1 if shown is None else int(before.items.ids[shown]))
        after = self.grid.board.snapshot
        if (
            after.just_undid
            and self.isVisible()  # a selection made unseen would take the next key by surprise
            and after is not before
            and not self._document.session.intake.is_importing
        ):
            self.grid.select_rows(after.rows_changed_since(before))

    def _refresh(self, pinned_id: int = -1) -> None:
        board = self._document.board
        self.filters.classes.show_classes(board.snapshot.classes)
        view, was_empty = self.filters.view, not len(self.grid.rows)
        rows, counts = board.select(view, pinned_id)
        self.filters.show_counts(counts)
        self.classes.refresh(view.class_id)
        empty = self._no_match if len(board.snapshot.items) else self._no_photos
        self._middle.setCurrentWidget(self.grid if len(rows) or view.ranked else empty)
        self.grid.show_rows(board, rows)
        if was_empty:
            self.grid.go_to(0)
            if (
                self.isVisible()
                and not self.filters.search.hasFocus()
                and not self.classes.name.text()
            ):
                self.grid.setFocus()
        self._show_selection()

    def _show_selection(self) -> None:
        board, rows = self.grid.board, self.grid.selected_rows()
        shown = self.grid.current_row()
        self.show_current()
        self.suggest_button.setEnabled(board.fit is not None)
        self._document.focus_id = -1 if shown is None else int(board.snapshot.items.ids[shown])
        acceptable = board.count_acceptable(rows)
        self.accept_button.setEnabled(bool(acceptable))
        self.accept_button.setText(
            f"Accept {acceptable:,}" if len(rows) > 1 and acceptable else "Accept"
        )
        self._label_button.setEnabled(bool(len(rows)))
        if not len(board.snapshot.items):
            advice = ""
        elif len(rows) > 1:
            advice = f"{board.snapshot.items.counted(rows)} selected. Drag them onto a class."
        elif not board.snapshot.classes:
            advice = "Press G for typical photos, and L to name a class."
        elif board.classes_with_examples < 2:
            advice = "Give two classes an example each, and predictions start."
        else:
            advice = "Enter accepts  ·  1–0 label  ·  F1 all keys"
        self.advice.setText(advice)

    def _go_to_example(self, row: int) -> None:
        if row not in self.grid.rows:
            self.filters.clear()
        self.grid.select_rows(np.array([row]))

    def _escape(self) -> None:
        """Back to the photos first; then out of the filters."""
        if self.grid.hasFocus() or not len(self.grid.rows):
            self.filters.clear()
        self.take_keyboard()
