"""One layer's feature maps, most important first."""

import pyqtgraph as pg
from PySide6.QtCore import QAbstractListModel, QModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from gridlens.core.training.entropy.looking import RankedMaps

from ..theme import theme
from .grid import Index
from .painting import CENTRE, SMOOTH, draw_text

_SIDE, _GAP, _CAPTION = 62, 3, 16


class _Model(QAbstractListModel):
    maps: RankedMaps | None = None

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.maps.channels) if self.maps else 0

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        roles = Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole
        if role not in roles or (maps := self.maps) is None:
            return None
        rank = index.row()
        half = "among" if rank < maps.kept else "below"
        return (
            f"Map {maps.channels[rank] + 1}: rank {rank + 1}, importance "
            f"{maps.importance[rank]:.2f}, {half} this photo's top {maps.kept}"
        )


class _Tiles(QStyledItemDelegate):
    def __init__(self, view: QListView, model: _Model) -> None:
        super().__init__(view)
        self._model = model
        shades = pg.colormap.get("inferno").getLookupTable(nPts=256, mode="qcolor")
        self._shades = [each.rgb() for each in shades]

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(_SIDE + 2 * _GAP, _SIDE + _CAPTION + _GAP)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if (maps := self._model.maps) is None:
            return
        rank, levels = index.row(), maps.pictures[index.row()]
        height, width = levels.shape
        picture = QImage(
            data := levels.tobytes(), width, height, width, QImage.Format.Format_Indexed8
        )
        picture.setColorTable(self._shades)
        area = QRectF(option.rect.left() + _GAP, option.rect.top(), _SIDE, _SIDE)
        painter.save()
        painter.setRenderHints(SMOOTH)
        painter.setOpacity(1 if rank < maps.kept else 0.45)
        painter.drawImage(area, picture)
        caption = QRectF(area.left() - _GAP, area.bottom(), _SIDE + 2 * _GAP, _CAPTION)
        text = f"{'✓ ' * (rank < maps.kept)}{maps.importance[rank]:.2f}"
        draw_text(painter, caption, text, theme.colours.muted, CENTRE, small=True)
        painter.restore()
        del data  # the picture only borrowed it


class MapList(QListView):
    def __init__(self) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Tiles(self, self._model))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setMovement(QListView.Movement.Static)
        self.setUniformItemSizes(True)
        self.setAccessibleName("Feature maps by importance")

    @property
    def maps(self) -> RankedMaps | None:
        return self._model.maps

    def show_maps(self, maps: RankedMaps | None) -> None:
        self._model.beginResetModel()
        self._model.maps = maps
        self._model.endResetModel()
        self.scrollToTop()
