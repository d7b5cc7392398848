"""The Regions page: boxing the parts in a frame, and deciding on those that Find proposes."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QMenu, QStackedWidget

from gridlens.core.imaging.item import Box
from gridlens.core.predictions import Status
from gridlens.core.project import edits, regions
from gridlens.core.project.photo_edits import MAX_PHOTOS
from gridlens.core.session.board import Board
from gridlens.core.session.frames import Frames, Holding

from ..models.document import Document
from ..widgets import files
from ..widgets.basics import ElidedLabel, EmptyState, button, column, frame, label, percent, row
from ..widgets.box_editor import NEW, BoxEditor, Mark
from ..widgets.choices import ClassChoice, choices, with_width
from ..widgets.class_picker import ClassPicker
from ..widgets.find_panel import FindPanel
from ..widgets.frame_list import FrameList
from ..widgets.keys import Key, arrow_keys, class_keys, install

_PLAIN = "#e7ebf2"


class RegionsPage(QStackedWidget):
    files_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._edit = document, document.session.edit
        self._frames = Frames(document.board.snapshot)
        self.frame_id = self._selected_id = NEW
        self._decided: set[int] = set()  # until the project says so too
        self._awaited: tuple[Box, list[Callable[[], object]]] | None = None
        self.editor, self.list = BoxEditor(document), FrameList(document.thumbnails)
        self.find_panel, self.new_class = (
            FindPanel(document),
            ClassChoice("Class of new boxes", "No class"),
        )
        with_width(self.new_class, 170)
        self.holding = choices("Photos to list", [each.value for each in Holding])
        self.name, self.advice = ElidedLabel("strong", keep_end=True), ElidedLabel("muted")
        take, sources = button("Import", None, icon="download-simple"), QMenu(self)
        sources.addAction("A COCO, VOC or YOLO file…", self._ask_file)
        sources.addAction("A folder of VOC or YOLO files…", self._ask_folder)
        take.setMenu(sources)
        self.reject_button = button("Delete", self.remove, icon="x")
        self.accept_button = button("Accept", self.accept, "primary", "check-bold")
        self._label_button = button("Label as…", self.pick_class, icon="tag")
        top = row(
            self.name, label("New boxes", "muted"), self.new_class, take, margins=(14, 8, 14, 8)
        )
        buttons = self._label_button, self.reject_button, self.accept_button
        footer = row(self.advice, *buttons, margins=(14, 7, 14, 7))
        top.setStretch(0, 1)
        footer.setStretch(0, 1)
        side = frame(
            "side", column(row(self.holding, margins=8), self.list, self.find_panel, spacing=0)
        )
        side.setFixedWidth(236)
        middle = column(top, self.editor, frame("footer", footer), spacing=0)
        empty = EmptyState("selection", button("Add photos…", self.files_wanted.emit, "primary"))
        empty.say("No photos yet", "Add a flight's frames, then box the parts in a few of them.")
        self.addWidget(empty)
        self.addWidget(frame("", row(side, middle, spacing=0)))
        install(self.editor, self.keys)

        document.board_changed.connect(self._follow_board)
        document.jobs_changed.connect(self._show_find)
        document.pictures.loaded.connect(self._show_name)
        self.holding.activated.connect(lambda _: self.open_frame(NEW))
        self.new_class.activated.connect(self.take_keyboard)
        self.list.picked.connect(self.open_frame)
        self.editor.picked.connect(self._select)
        self.editor.drawn.connect(self._add)
        self.editor.changed.connect(lambda i, box: self._edit(regions.move_region, i, box))

    @property
    def keys(self) -> list[Key]:
        editor = self.editor
        return [
            Key("Return|Enter", self.accept, "Accept the box, and go to the next proposal"),
            Key("Shift+Return|Shift+Enter", self.accept_frame, "Accept all in this photo"),
            Key("Del|Backspace|X", self.remove, "Delete the box, or reject the proposal", "Del, X"),
            *class_keys(self._press_hotkey),
            Key("L", self.pick_class, "Label as…"),
            Key("U", partial(self.label_as, None), "Clear the label"),
            Key("Right|PgDown", partial(self.list.step, 1), "Next or previous photo", "→, ←"),
            Key("Left|PgUp", partial(self.list.step, -1)),
            Key("End", partial(self.list.step, MAX_PHOTOS), "Last or first photo", "End, Home"),
            Key("Home", partial(self.list.step, -MAX_PHOTOS)),
            Key("Down", partial(self._step_box, 1), "Next or previous box", "↓, ↑"),
            Key("Up", partial(self._step_box, -1)),
            Key("B", editor.draw_in_middle, "A new box in the middle"),
            *arrow_keys("Shift", partial(editor.nudge, resize=False), "Move the box"),
            *arrow_keys("Ctrl", partial(editor.nudge, resize=True), "Resize the box"),
            *arrow_keys("Alt", editor.pan, "Pan"),
            Key("Z", self._zoom, "Zoom to the box, or out"),
            Key("+|=", lambda: editor.set_zoom(editor.zoom * 1.5), "Zoom in or out", "+, -"),
            Key("-", lambda: editor.set_zoom(editor.zoom / 1.5)),
            Key("F", self.find_panel.toggle, "Start or stop Find"),
            Key("Esc", lambda: None if editor.abandon() else self._select(NEW)),
        ]

    def take_keyboard(self) -> None:
        self.editor.setFocus()

    def open_frame(self, frame_id: int, selected_id: int = NEW) -> None:
        self.editor.finish()
        self.frame_id, self._selected_id, self._awaited = frame_id, selected_id, None
        self._refresh()
        self.editor.reveal()
        self.take_keyboard()

    def open_item(self, item_id: int) -> None:
        snapshot = self._document.board.snapshot
        if (row := snapshot.items.row_of(item_id)) >= 0:
            self.open_frame(snapshot.frame_id(row), item_id)

    def accept(self) -> None:
        if mark := self._mark(self.accept):
            self._keep([mark.id])
        if not self._awaited:
            self._go_on()

    def accept_frame(self) -> None:
        self._keep([each.id for each in self.editor.marks if each.proposed])
        self._go_on()

    def remove(self) -> None:
        if mark := self._mark(self.remove):
            self._edit(edits.remove_items, [mark.id])
            self._decide(mark)

    def label_as(self, name: str | None) -> None:
        if mark := self._mark(partial(self.label_as, name)):
            self._edit(edits.label, {mark.id: name})
            if name:
                self._decide(mark)

    def pick_class(self) -> None:
        if self._mark(self.pick_class):
            classes = self._document.board.snapshot.classes
            picker = ClassPicker(self, "Label the box as", classes, may_create=True)
            picker.chosen.connect(self.label_as)
            picker.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Cancel):
            self.take_keyboard()
        else:
            super().keyPressEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.editor.finish()

    def _mark(self, again: Callable[[], object]) -> Mark | None:
        """A key that is pressed before a new box is in the project waits for it."""
        self.editor.finish()
        if self._awaited:
            self._awaited[1].append(again)
        return None if self._awaited else self.editor.selected

    def _add(self, box: Box) -> None:
        board, index = self._document.board, self.new_class.currentIndex()
        name = board.snapshot.classes[index - 1].name if index else None
        self._edit(regions.add_regions, [regions.NewRegion(self.frame_id, box, name)])
        if not self._document.session.read_only:
            self._awaited = box, [] if board.snapshot.classes else [self.pick_class]

    def _keep(self, ids: list[int]) -> None:
        board = self._document.board
        rows = board.snapshot.items.rows_of(np.array(ids, np.int64))
        self._edit(regions.keep_proposals, ids, board.accepted(rows))
        self._decided.update(ids)

    def _decide(self, mark: Mark) -> None:
        if mark.proposed:
            self._decided.add(mark.id)
            self._go_on()

    def _go_on(self) -> None:
        snapshot = self._frames.snapshot
        if (row := self._frames.next_proposal(self.frame_id, self._decided)) is not None:
            self.open_frame(snapshot.frame_id(row), int(snapshot.items.ids[row]))

    def _press_hotkey(self, key: str) -> None:
        if target := self._document.board.snapshot.class_with_key(key):
            self.label_as(target.name)

    def _select(self, item_id: int) -> None:
        self._selected_id, self._awaited = item_id, None
        self._refresh()

    def _step_box(self, by: int) -> None:
        if ids := [each.id for each in self.editor.marks]:
            at = ids.index(self._selected_id) + by if self._selected_id in ids else min(by, 0)
            self.open_frame(self.frame_id, ids[at % len(ids)])

    def _zoom(self) -> None:
        if (mark := self.editor.selected) and self.editor.zoom == 1:
            self.editor.look_at(mark.box, 1.3)
        else:
            self.editor.toggle_zoom()

    def _follow_board(self) -> None:
        if not self.isVisible():
            return
        before, after = self._frames.snapshot, self._document.board.snapshot
        if after.just_undid and after is not before:
            self._decided.clear()
            if len(rows := after.regions_changed_since(before)):
                self.open_item(int(after.items.ids[rows[0]]))
        self._refresh()
        if self._awaited and (same := [m for m in self.editor.marks if m.box == self._awaited[0]]):
            waiting = self._awaited[1]
            self._select(same[-1].id)
            for run in waiting:
                run()
        if not before.classes and len(after.classes) == 1:  # the first box has just named it
            self.new_class.setCurrentIndex(1)

    def _refresh(self) -> None:
        board = self._document.board
        snapshot = board.snapshot
        if snapshot is not self._frames.snapshot:
            self._frames = Frames(snapshot)
        self.setCurrentIndex(bool(len(snapshot.frames)))
        holding = Holding(self.holding.currentText())
        rows = self._frames.select(holding, self.frame_id)
        if snapshot.frames.row_of(self.frame_id) < 0:
            self.frame_id = int(snapshot.frames.ids[rows[0]]) if len(rows) else NEW
        self.list.show_rows(self._frames, rows, self.frame_id)
        self.new_class.show_classes(snapshot.classes)
        self.editor.show_item(snapshot.frames.get(self.frame_id), self.list.photos_nearby())
        marks = [_mark_of(board, row) for row in snapshot.rows_in(self.frame_id).tolist()]
        self.editor.show_marks(marks, self._selected_id)
        self._show_choices(self.editor.selected)
        self._show_name()
        self._show_find()

    def _show_choices(self, mark: Mark | None) -> None:
        waiting = bool(self._frames.proposals.any())
        self._label_button.setEnabled(mark is not None)
        self.reject_button.setEnabled(mark is not None)
        self.reject_button.setText("Reject" if mark and mark.proposed else "Delete")
        self.accept_button.setEnabled(not mark.solid if mark else waiting)
        self.accept_button.setText("Next proposal" if waiting and not mark else "Accept")
        if mark and mark.proposed:
            advice = "Enter accepts  ·  X rejects  ·  1–0 label  ·  Shift+Enter accepts all here"
        elif mark:
            advice = (
                "Drag, or Shift or Ctrl with the arrows  ·  1–0 label  ·  Esc to draw inside it"
            )
        else:
            advice = "Drag or B to draw  ·  Scroll to zoom  ·  Right-drag to pan  ·  ← → photos"
        self.advice.setText(advice)

    def _show_name(self) -> None:
        photo = self.editor.item.photo if self.editor.item else None
        problem = self._document.pictures.problems.get(photo) if photo else ""
        size = f"{photo.width} × {photo.height}" if photo else ""
        self.name.setText(f"{photo.name}  ·  {problem or size}" if photo else "No photo matches")

    def _show_find(self) -> None:
        if self.isVisible():
            self.find_panel.refresh(self._frames, self.frame_id)

    def _ask_file(self) -> None:
        if path := files.ask_existing(self, "Import boxes", "Boxes", *files.BOX_SUFFIXES):
            self._document.session.exports.take_boxes(path)

    def _ask_folder(self) -> None:
        if path := files.ask_folder(self, "Import a folder of boxes"):
            self._document.session.exports.take_boxes(path)


def _mark_of(board: Board, row: int) -> Mark:
    snapshot, status = board.snapshot, Status(board.status[row])
    proposed, colour = bool(snapshot.is_proposed[row]), _PLAIN
    if board.shown_class[row] >= 0:
        text, colour = snapshot.classes[board.shown_class[row]][1:3]
        if status is not Status.CONFIRMED:
            text += f"  {percent(min(float(board.confidence[row]), 0.99))}"
    elif status is Status.UNKNOWN:
        text = "Unknown"
    else:
        text = (snapshot.region_class and f"{snapshot.region_class}?") or "No class"
    item_id, box = int(snapshot.items.ids[row]), snapshot.items[row].extent
    return Mark(item_id, box, text, colour, status is Status.CONFIRMED, proposed)
