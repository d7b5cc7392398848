"""What the Label and Review pages share: a grid of items, and the keys that decide on them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSplitter, QWidget

from gridlens.core.errors import counted
from gridlens.core.project import edits, regions

from ..models.document import Document
from ..widgets.class_picker import ClassPicker
from ..widgets.grid import PhotoGrid
from ..widgets.inspector import GUESS_KEYS, Inspector
from ..widgets.item_view import ItemView
from ..widgets.keys import MENU_KEY, Key, arrow_keys, beside_current, class_keys, install


class DecidingPage(QSplitter):
    inspector: Inspector

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.grid, self.view = PhotoGrid(document.thumbnails), ItemView(document)
        self.keys: list[Key] = []

    def arrange(self, parts: Sequence[tuple[QWidget, int, int]], own_keys: list[Key]) -> None:
        """Each part has a least and a usual width. The middle one stretches."""
        for index, (part, least, _) in enumerate(parts):
            self.addWidget(part)
            part.setMinimumWidth(least)
            self.setStretchFactor(index, index == 1)
        self.setChildrenCollapsible(False)
        self.setHandleWidth(1)
        self.setSizes([usual for _, _, usual in parts])
        grid = self.grid
        open_menu = Key(MENU_KEY, lambda: menu.popup(beside_current(grid)))
        self.keys = [*self._shared_keys(), *own_keys, open_menu]
        menu: QMenu = install(grid, self.keys)
        grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        grid.customContextMenuRequested.connect(
            lambda point: menu.popup(grid.viewport().mapToGlobal(point))
        )
        self.inspector.guess_chosen.connect(self.take_guess)

    def take_keyboard(self) -> None:
        self.grid.setFocus()

    def show_current(self) -> None:
        shown = self.grid.current_row()
        self.inspector.show_row(shown)
        self.view.show_row(shown, self.grid.photos_nearby())

    def label_as(self, name: str | None, ids: Sequence[int] | None = None) -> None:
        self._apply(dict.fromkeys(self.grid.selected_ids() if ids is None else ids, name))

    def accept(self) -> None:
        rows, board = self.grid.selected_rows(), self.grid.board
        labels = board.accepted(rows)
        self._apply(labels)
        if left := board.count_unknown(rows):
            self._document.on_notice(
                f"{counted(left, 'unknown photo')} not accepted. Choose a class with L."
            )
        elif not labels:
            if proposed := board.proposals_among(rows):
                self._document.session.edit(regions.keep_proposals, proposed)
            self.grid.advance()

    def take_guess(self, rank: int) -> None:
        """Label the item in the inspector with one of the classes listed there."""
        board, shown = self.grid.board, self.grid.current_row()
        if shown is not None and rank < len(guesses := board.guesses(shown)):
            item_id = int(board.snapshot.items.ids[shown])
            self.label_as(board.snapshot.classes[guesses[rank][0]].name, [item_id])

    def pick_class(self) -> None:
        if ids := self.grid.selected_ids():
            snapshot = self.grid.board.snapshot
            title = f"Label {snapshot.items.counted(self.grid.selected_rows())} as"
            picker = ClassPicker(self, title, snapshot.classes, may_create=True)
            picker.chosen.connect(lambda name: self.label_as(name, ids))
            picker.open()

    def remove(self) -> None:
        if ids := self.grid.selected_ids():
            self.grid.advance()
            self._document.session.edit(edits.remove_items, ids)

    def reject(self) -> None:
        if ids := self.grid.board.proposals_among(self.grid.selected_rows()):
            self.grid.advance()
            self._document.session.edit(edits.remove_items, ids)
        elif len(self.grid.selected_rows()):
            self._document.on_notice("That is no open proposal. Del removes it from the project.")

    def _apply(self, labels: dict[int, str | None]) -> None:
        if labels:
            self._document.session.edit(edits.label, labels)
            self.grid.advance()
            self.grid.setFocus()

    def _press_hotkey(self, key: str) -> None:
        if target := self.grid.board.snapshot.class_with_key(key):
            self.label_as(target.name)

    def _shared_keys(self) -> list[Key]:
        view, guess = self.view, "Label with the first, second or third likeliest class"
        return [
            Key("Return|Enter", self.accept, "Accept the prediction", in_menu=True),
            *class_keys(self._press_hotkey),
            *(
                Key(key, partial(self.take_guess, rank), "" if rank else guess, "A, S, D")
                for rank, key in enumerate(GUESS_KEYS)
            ),
            Key("L", self.pick_class, "Label as…", in_menu=True),
            Key("U|Backspace", partial(self.label_as, None), "Clear the label", in_menu=True),
            Key("X", self.reject, "Reject the proposal", in_menu=True),
            Key("Del|Ctrl+Backspace", self.remove, "Remove from the project", in_menu=True),
            Key("M", view.want_alike, "More like this", in_menu=True),
            Key("R", view.want_frame, "Open on the Regions page", in_menu=True),
            Key("W", view.why.toggle, "Show why, or stop showing it"),
            Key("Z", view.viewer.toggle_zoom, "Zoom in or out"),
            *arrow_keys("Alt", view.viewer.pan, "Pan"),
            Key("T", view.next_lens, "The next file of a DJI shot"),
        ]
