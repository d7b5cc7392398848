"""The selected item, large, with the other files of its shot and what drove its class."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHideEvent, QImage, QPainter, QPen, QShowEvent
from PySide6.QtWidgets import QWidget

from gridlens.core.assist.why import Heat
from gridlens.core.errors import Cancelled, GridlensError
from gridlens.core.imaging.capture import LENSES, shot_of
from gridlens.core.imaging.item import Item
from gridlens.core.imaging.photo import Photo

from ..models.document import Document
from ..models.thumbnails import Thumbnails
from ..theme import theme
from .basics import ElidedLabel, button, column, frame, row
from .evidence import PaintedButton
from .painting import draw_box, draw_photo, draw_text
from .viewer import Viewer

_ASK_WHY_AFTER_MILLISECONDS = 200


class _LensButton(PaintedButton):
    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__(58)
        self.setMaximumWidth(110)
        self._thumbnails, self.chosen = thumbnails, False
        self.shown: tuple[str, Photo] | None = None
        thumbnails.loaded.connect(self.update)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if self.shown:
            lens, photo = self.shown
            draw_photo(painter, area, self._thumbnails.get(photo.hash), 6, fill=True)
            tag = QRectF(area.left() + 3, area.bottom() - 19, min(area.width() - 6, 58), 16)
            draw_box(painter, tag, 4, "#cc10141b")
            centre = Qt.AlignmentFlag.AlignCenter
            draw_text(painter, tag, lens, "#ffffff", centre, bold=self.chosen, small=True)
            if self.chosen:
                pen = QPen(QColor(theme.colours.accent), 3)
                draw_box(painter, area.adjusted(1, 1, -1, -1), 6, None, pen)


class ItemView(QWidget):
    alike_wanted = Signal(int)
    frame_wanted = Signal(int)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._id = document, -1
        self._item: Item | None = None
        self._upcoming: Sequence[Photo] = ()
        self._asked: object = None
        self.heat: Heat | None = None
        self.viewer, self.caption = Viewer(document), ElidedLabel("muted")
        self.lenses = [_LensButton(document.thumbnails) for _ in LENSES]
        for each in self.lenses:
            each.clicked.connect(lambda _=False, each=each: self._show_lens(each))
        self._shot = frame("", row(*self.lenses, spacing=6, margins=(8, 6, 8, 0)))
        self.why = button("Why", None, "tab", "fire")
        self.why.setCheckable(True)
        self.why.setToolTip("Show what drove its class (W)")
        self.why.toggled.connect(self._explain)
        self._alike = button("Similar", self.want_alike, "tab", "copy")
        self._alike.setToolTip("More like this (M)")
        regions = button("Boxes", self.want_frame, "tab", "selection")
        regions.setToolTip("Open its photo on the Regions page (R)")
        self._soon = QTimer(self, singleShot=True, interval=_ASK_WHY_AFTER_MILLISECONDS)
        self._soon.timeout.connect(self._explain)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.caption.hide()
        tools = row(None, self.why, self._alike, regions, None, spacing=0, margins=(0, 4, 0, 0))
        self.setLayout(column(self.viewer, self._shot, tools, self.caption, spacing=0))

    def show_row(self, row: int | None, upcoming: Sequence[Photo] = ()) -> None:
        items = self._document.board.snapshot.items
        item, self._upcoming = None if row is None else items[row], upcoming
        self._id = -1 if row is None else int(items.ids[row])
        if item != self._item:
            self._item, self.heat, self._asked = item, None, None
            shot = shot_of(item.photo, self._document.board.snapshot.frames.photos) if item else []
            self._shot.setVisible(bool(shot))
            for number, each in enumerate(self.lenses):
                each.shown = shot[number] if number < len(shot) else None
                each.setVisible(each.shown is not None)
                each.describe(f"{shot[number][1].name} (T)" if each.shown else "")
            self._show(item)
        self._soon.start()

    def next_lens(self) -> None:
        if shown := [each for each in self.lenses if each.shown]:
            chosen = next((n for n, each in enumerate(shown) if each.chosen), -1)
            self._show_lens(shown[(chosen + 1) % len(shown)])

    def want_alike(self) -> None:
        if self._item:
            self.alike_wanted.emit(self._id)

    def want_frame(self) -> None:
        if self._item:
            self.frame_wanted.emit(self._id)

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._soon.stop()

    def _show_lens(self, lens: _LensButton) -> None:
        if lens.shown and self._item:
            photo = lens.shown[1]
            self._show(self._item if photo == self._item.photo else Item.of(photo))

    def _show(self, item: Item | None) -> None:
        self.viewer.show_item(item, self._upcoming)
        for each in self.lenses:
            each.chosen = bool(item and each.shown and each.shown[1] == item.photo)
            each.update()
        self._show_heat()

    def _explain(self) -> None:
        board, wanted = self._document.board, self.why.isChecked() and self.isVisible()
        row = board.snapshot.items.row_of(self._id)
        name = board.class_to_explain(row) if wanted and row >= 0 else None
        asked = name and (self._item, name, board.snapshot.label_version, board.active_id)
        if asked != self._asked and (board.is_current or not asked):
            self._asked, self.heat = asked, None
            if name and self._item and board.fit:
                answer = self._document.background.relay(partial(self._take_heat, asked))
                self._document.session.studying.why(self._item, board.fit, name, answer)
        self._show_heat()

    def _take_heat(self, asked: object, heat: Heat | GridlensError) -> None:
        if asked == self._asked:
            if isinstance(heat, Heat):
                self.heat = heat
            else:
                self.why.setChecked(False)
                if not isinstance(heat, Cancelled):
                    self._document.on_failure(heat, None)
            self._show_heat()

    def _show_heat(self) -> None:
        overlay, heat = None, self.heat
        if heat and self.viewer.item == self._item:
            pixels, side = heat.overlay().tobytes(), len(heat.values)
            overlay = QImage(pixels, side, side, QImage.Format.Format_RGBA8888)
        self.viewer.show_overlay(overlay)
        beside = self._item is not None and self.viewer.item != self._item
        self.caption.setVisible(self.why.isChecked() or beside)
        if beside and self._item:
            self.caption.setText(f"Only for a look. Keys act on {self._item.name}.")
        elif heat:
            lead = "No one place decides" if heat.is_spread else "The bright places speak"
            self.caption.setText(f"{lead} for “{heat.class_name}”.")
        else:
            waiting = self._asked or self._soon.isActive()
            self.caption.setText("Finding out…" if waiting else "It has no prediction to explain.")
