"""The Label page: classes, the grid and the selected photo."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QMenu, QSplitter, QStackedWidget

from gridlens.core.errors import counted
from gridlens.core.project import edits

from ..models.document import Document
from ..widgets.basics import ElidedLabel, EmptyState, button, column, frame, row
from ..widgets.class_panel import ClassPanel
from ..widgets.class_picker import ClassPicker
from ..widgets.filters import Filters
from ..widgets.grid import PhotoGrid
from ..widgets.inspector import GUESS_KEYS, Inspector


class LabelPage(QSplitter):
    files_wanted = Signal()
    folder_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.classes, self.grid = ClassPanel(document), PhotoGrid(document.thumbnails)
        self.inspector = Inspector(document)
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
        footer = row(self.advice, self._label_button, self.accept_button, margins=(14, 7, 14, 7))
        footer.setStretch(0, 1)
        middle = frame("", column(self.filters, self._middle, frame("footer", footer), spacing=0))
        for index, (part, least) in enumerate(
            ((self.classes, 180), (middle, 470), (self.inspector, 230))
        ):
            self.addWidget(part)
            part.setMinimumWidth(least)
            self.setStretchFactor(index, part is middle)
        self.setChildrenCollapsible(False)
        self.setHandleWidth(1)
        self.setSizes([226, 750, 320])
        self._add_actions()

        document.board_changed.connect(self._follow_board)
        self.filters.changed.connect(self._refilter)
        self.filters.search.returnPressed.connect(self.grid.setFocus)
        self.grid.selection_changed.connect(self._show_selection)
        self.classes.list.picked.connect(self.filters.toggle_class)
        self.classes.list.picked.connect(self.take_keyboard)
        self.classes.list.selection_dropped.connect(lambda target: self.label_as(target.name))
        self.inspector.guess_chosen.connect(self.take_guess)
        self.inspector.example_chosen.connect(self._go_to_example)
        self._refilter()

    def take_keyboard(self) -> None:
        self.grid.setFocus()

    def label_as(self, name: str | None, ids: Sequence[int] | None = None) -> None:
        self._apply(dict.fromkeys(self.grid.selected_ids() if ids is None else ids, name))

    def accept(self) -> None:
        rows = self.grid.selected_rows()
        labels = self.grid.board.accepted(rows)
        self._apply(labels)
        if left := self.grid.board.count_unknown(rows):
            self._document.on_notice(
                f"{counted(left, 'unknown photo')} not accepted. Choose a class with L."
            )
        elif not labels:
            self.grid.advance()

    def take_guess(self, rank: int) -> None:
        """Label the photo in the inspector with one of the classes listed there."""
        board, shown = self.grid.board, self.grid.current_row()
        if shown is not None and rank < len(guesses := board.guesses(shown)):
            item_id = int(board.snapshot.items.ids[shown])
            self.label_as(board.snapshot.classes[guesses[rank][0]].name, [item_id])

    def pick_class(self) -> None:
        if ids := self.grid.selected_ids():
            title, classes = (
                f"Label {counted(len(ids), 'photo')} as",
                self.grid.board.snapshot.classes,
            )
            picker = ClassPicker(self, title, classes, may_create=True)
            picker.chosen.connect(lambda name: self.label_as(name, ids))
            picker.open()

    def remove(self) -> None:
        if ids := self.grid.selected_ids():
            self.grid.advance()
            self._document.session.edit(edits.remove_items, ids)

    def show_items(self, ids: Sequence[int], title: str) -> None:
        self.filters.show_only(tuple(ids), title)
        self.grid.go_to(0)

    def _apply(self, labels: dict[int, str | None]) -> None:
        if labels:
            self._document.session.edit(edits.label, labels)
            self.grid.advance()
            self.grid.setFocus()

    def _press_hotkey(self, key: str) -> None:
        if target := next((c for c in self.grid.board.snapshot.classes if c.hotkey == key), None):
            self.label_as(target.name)

    def _add_actions(self) -> None:
        """Keys act only while the grid has the keyboard. Titled actions make its menu."""
        table: list[tuple[str, Sequence[str], Callable[[], object]]] = [
            ("Accept prediction", ("Return", "Enter"), self.accept),
            ("Label as…", ("L",), self.pick_class),
            ("Clear label", ("U", "Backspace"), partial(self.label_as, None)),
            ("Remove from project", ("Del", "Ctrl+Backspace"), self.remove),
            ("", ("Z",), self.inspector.viewer.toggle_zoom),
            *(
                ("", (key, f"Shift+{key}"), partial(self._press_hotkey, key))
                for key in edits.HOTKEYS
            ),
            *(("", (key,), partial(self.take_guess, rank)) for rank, key in enumerate(GUESS_KEYS)),
        ]
        QShortcut(QKeySequence("Esc"), self, self._escape)
        menu = QMenu(self)
        for title, keys, run in table:
            action = QAction(title, self.grid)
            action.setShortcuts([QKeySequence(key) for key in keys])
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            action.setShortcutVisibleInContextMenu(True)
            action.triggered.connect(lambda _=False, run=run: run())
            self.grid.addAction(action)
            if title:
                menu.addAction(action)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(
            lambda point: menu.popup(self.grid.viewport().mapToGlobal(point))
        )

    def _refilter(self) -> None:
        self._refresh()
        if self.grid.current_row() is None:
            self.grid.go_to(0)

    def _follow_board(self) -> None:
        before, shown = self.grid.board.snapshot, self.grid.current_row()
        self._refresh(-1 if shown is None else int(before.items.ids[shown]))
        after = self.grid.board.snapshot
        if after.just_undid and after is not before and not self._document.session.is_importing:
            self.grid.select_rows(after.rows_changed_since(before))

    def _refresh(self, pinned_id: int = -1) -> None:
        board = self._document.board
        self.filters.show_classes(board.snapshot.classes)
        view, was_empty = self.filters.view, not len(self.grid.rows)
        rows, counts = board.select(view, pinned_id)
        self.filters.show_counts(counts)
        self.classes.refresh(view.class_id)
        empty = self._no_match if len(board.snapshot.items) else self._no_photos
        self._middle.setCurrentWidget(self.grid if len(rows) else empty)
        self.grid.show_rows(board, rows)
        if was_empty:
            self.grid.go_to(0)
            if not self.filters.search.hasFocus() and not self.classes.name.text():
                self.grid.setFocus()
        self._show_selection()

    def _show_selection(self) -> None:
        board, rows = self.grid.board, self.grid.selected_rows()
        self.inspector.show_row(shown := self.grid.current_row())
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
            advice = f"{counted(len(rows), 'photo')} selected. Drag them onto a class."
        elif not board.snapshot.classes:
            advice = "Select a typical photo and press L to name its class."
        elif board.classes_with_examples < 2:
            advice = "Predictions start once two classes have an example. Press a class's number."
        else:
            advice = "Enter accepts  ·  1–0 label  ·  L finds a class  ·  U clears  ·  F1 all keys"
        self.advice.setText(advice)

    def _go_to_example(self, row: int) -> None:
        if row not in self.grid.rows:
            self.filters.clear()
        self.grid.select_rows(np.array([row]))

    def _escape(self) -> None:
        """Out of a text field first; then out of the filters."""
        if not isinstance(self.focusWidget(), QLineEdit) or not len(self.grid.rows):
            self.filters.clear()
        self.take_keyboard()
