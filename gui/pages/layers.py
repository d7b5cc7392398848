"""A run's per-layer entropy chart, and the maps of the layer that was clicked."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gridlens.core.errors import Cancelled, GridlensError
from gridlens.core.imaging.item import Item
from gridlens.core.project.runs import Run
from gridlens.core.training.contract import Settings
from gridlens.core.training.display import Rows
from gridlens.core.training.entropy.chart import LayerChart
from gridlens.core.training.entropy.looking import RankedMaps

from ..charts.cards import ChartCard
from ..charts.rows import RowChart
from ..models.document import Document
from ..widgets.basics import ElidedLabel, column, frame, icon_button, label, row
from ..widgets.choices import Choice
from ..widgets.map_list import MapList
from ..widgets.painting import SMOOTH, draw_photo

_PROJECT, _PHOTO = -1, -2  # other scopes are class ids
_TITLE = "Entropy by layer"


class _Thumbnail(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._thumbnails, self.hash = document.thumbnails, ""
        self.setFixedSize(56, 42)
        self._thumbnails.loaded.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            pixmap = self._thumbnails.get(self.hash) if self.hash else None
            draw_photo(painter, QRectF(self.rect()), pixmap, 4)


class LayersView(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._studying = document, document.session.studying
        self._run: Run | None = None
        self._report: Settings = {}
        self._profile: Settings | None = None
        self._asked = {"profile": 0, "maps": 0}
        self._item_id, self._followed = -1, -1
        self.chart, self.maps = RowChart(pickable=True), MapList()
        self.scope = Choice("Photos to chart")
        self.scope.setMinimumContentsLength(11)
        self.card = ChartCard(document, [self.chart], self.scope)
        self._layer, self._name = ElidedLabel("strong"), ElidedLabel("muted", keep_end=True)
        self._thumbnail, self.hint = _Thumbnail(document), label(role="muted", wrap=True)
        back = icon_button("caret-left", "Previous photo", lambda: self._step(-1))
        self.next = icon_button("caret-right", "Next photo", lambda: self._step(1))
        top = row(
            self._thumbnail, column(self._layer, self._name, spacing=0), back, self.next, spacing=6
        )
        top.setStretch(1, 1)
        side = frame("card", column(top, self.hint, self.maps, spacing=6, margins=(12, 10, 6, 8)))
        layout = row(self.card, side, spacing=12)
        layout.setStretch(0, 2)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.chart.picked.connect(self._ask_maps)
        self.scope.activated.connect(self._change_scope)

    def show_report(self, run: Run, report: Settings) -> None:
        self._list_scopes()
        if not self._run or run.id != self._run.id:
            self._asked = {name: count + 1 for name, count in self._asked.items()}
            self._profile, self.chart.current = None, -1
            self.scope.setCurrentIndex(0)
            self._show_maps(None)
        self._run, self._report = run, report
        self._show_chart()
        if self._followed != self._document.focus_id:  # the photo selected on the Label page
            self._item_id = self._followed = self._document.focus_id
            self._photo_changed()
        elif self._photo is None:
            self._step(0)
        chart = self._layer_chart()
        if (
            chart
            and chart.chosen
            and self.chart.current < 0
            and self._studying.is_ready(chart.network)
        ):
            self.chart.pick(chart.chosen[0])

    @property
    def _photo(self) -> Item | None:
        return self._document.board.snapshot.items.get(self._item_id)

    def _layer_chart(self) -> LayerChart | None:
        return LayerChart(self._report, self._profile) if "profile" in self._report else None

    def _list_scopes(self) -> None:
        snapshot = self._document.board.snapshot
        pairs = zip(snapshot.classes, snapshot.counts, strict=True)
        scopes = {_PROJECT: "Whole project", _PHOTO: "This photo"}
        scopes |= {each.id: f"“{each.name}”" for each, count in pairs if count}
        if [self.scope.itemText(n) for n in range(self.scope.count())] != list(scopes.values()):
            self.scope.clear()
            self._profile = None
            for scope, text in scopes.items():
                self.scope.addItem(text, scope)

    def _show_chart(self) -> None:
        chart, owner = self._layer_chart(), self._run.title if self._run else ""
        self.scope.setEnabled(chart is not None)
        self.card.say(
            _TITLE, chart.caption if chart else "This fills in as photos are read.", owner
        )
        self.chart.show_rows(chart.rows if chart else Rows())

    def _change_scope(self) -> None:
        if self.scope.currentData() != _PHOTO:
            self._ask_profile()
        self._step(0)

    def _step(self, by: int) -> None:
        scope = self.scope.currentData()
        snapshot = self._document.board.snapshot
        self._item_id = snapshot.step(self._item_id, by, scope if scope >= 0 else None)
        self._photo_changed()

    def _photo_changed(self) -> None:
        photo = self._photo
        self._name.setText(photo.name if photo else "")
        self._thumbnail.hash = photo.hash if photo else ""
        self._thumbnail.update()
        self._ask_maps()
        if self.scope.currentData() == _PHOTO:
            self._ask_profile()

    def _ask_profile(self) -> None:
        scope, photo, chart = self.scope.currentData(), self._photo, self._layer_chart()
        answer = self._newest("profile", self._show_profile)
        if scope == _PROJECT or chart is None or photo is None:
            self._show_profile(None)
            return
        hashes = [photo.hash] if scope == _PHOTO else self._document.board.snapshot.hashes_of(scope)
        self._profile = chart.awaited
        self._show_chart()
        self._studying.profile(chart.network, hashes, answer)

    def _show_profile(self, profile: Settings | GridlensError | None) -> None:
        if isinstance(profile, GridlensError):
            self.scope.setCurrentIndex(0)
            if not isinstance(profile, Cancelled):
                self._document.on_failure(profile, None)
        self._profile = None if isinstance(profile, GridlensError) else profile
        self._show_chart()

    def _ask_maps(self) -> None:
        chart, photo, layer = self._layer_chart(), self._photo, self.chart.current
        if chart and photo and layer >= 0:
            self._layer.setText(f"Maps of {chart.names[layer]}")
            self.hint.setText("Ranking the maps…")
            self.maps.show_maps(None)
            answer = self._newest("maps", self._show_maps)
            self._studying.maps(chart.network, photo, layer, self._report["keep"], answer)

    def _show_maps(self, maps: RankedMaps | GridlensError | None) -> None:
        self.maps.show_maps(maps if isinstance(maps, RankedMaps) else None)
        if isinstance(maps, RankedMaps):
            self.hint.setText(
                f"By importance. The top {maps.kept} of {len(maps.channels)} are ticked."
            )
        elif maps:
            self.hint.setText(str(maps))
        else:
            self._layer.setText("Maps")
            self.hint.setText("Click a layer to see its maps, ranked by importance.")

    def _newest(self, what: str, show: Callable[[Any], None]) -> Callable[[Any], None]:
        self._asked[what] = asked = self._asked[what] + 1
        relay = self._document.background.relay
        return relay(lambda result: show(result) if asked == self._asked[what] else None)
