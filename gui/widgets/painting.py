"""Drawing shared by the grid, the class list and the inspector."""

from functools import lru_cache

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPen,
    QPixmap,
    QPixmapCache,
)

from ..theme import glyph, ink_on, theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


def edges_of(area: QRectF) -> tuple[float, float, float, float]:
    return area.left(), area.top(), area.right(), area.bottom()


def draw_box(
    painter: QPainter, area: QRectF, radius: float, fill: str | None, pen: QPen | None = None
) -> None:
    painter.setPen(pen or Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill) if fill else Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(area, radius, radius)


def draw_text(
    painter: QPainter,
    area: QRectF,
    text: str,
    colour: str | QColor,
    align: Qt.AlignmentFlag = LEFT,
    *,
    bold: bool = False,
    small: bool = False,
) -> float:
    """Shortened to fit. Returns the width used."""
    usual, font = painter.font(), painter.font()
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    if small:
        font.setPointSizeF(font.pointSizeF() * 0.9)
    metrics = QFontMetricsF(font)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(area, align, text)
    painter.setFont(usual)
    return metrics.horizontalAdvance(text)


def draw_glyph(painter: QPainter, area: QRectF, name: str, colour: str, side: int = 14) -> None:
    """At the left of `area`, centred vertically."""
    pixmap = _glyph_pixmap(name, colour, side, painter.device().devicePixelRatioF())
    painter.drawPixmap(round(area.left()), round(area.center().y() - side / 2), pixmap)


@lru_cache(1024)
def _glyph_pixmap(name: str, colour: str, side: int, density: float) -> QPixmap:
    return glyph(name, colour).pixmap(QSize(side, side), density)


def draw_tally(painter: QPainter, line: QRectF, tally: str, met: bool) -> float:
    """At the right of `line`, with a tick once the target is met. Returns the width used."""
    colour = theme.colours.good if met else theme.colours.muted
    used = draw_text(painter, line, tally, colour, RIGHT, small=True)
    if met:
        used += 18
        draw_glyph(
            painter, line.adjusted(line.width() - used, 0, 0, 0), "check-circle-fill", colour
        )
    return used


def draw_key(painter: QPainter, area: QRectF, key: str, colour: str | None = None) -> None:
    """A key cap, in a class's colour or plain."""
    colours = theme.colours
    if colour:
        draw_box(painter, area, 5, colour)
    else:
        draw_box(painter, area, 4, colours.hover, QPen(QColor(colours.edge), 1))
    ink = ink_on(QColor(colour)) if colour else colours.muted
    draw_text(painter, area, key, ink, CENTRE, bold=True, small=True)


def draw_photo(
    painter: QPainter, area: QRectF, pixmap: QPixmap | None, radius: float, *, fill: bool = False
) -> None:
    """The whole photo on a plain ground or, with `fill`, cropped to cover the area."""
    ground = theme.colours.tile
    if pixmap is None:
        draw_box(painter, area, radius, ground)
        return
    # Smooth scaling is most of a repaint, and every edit repaints the grid.
    density, size = painter.device().devicePixelRatioF(), area.size().toSize()
    key, fitted = str((pixmap.cacheKey(), size.toTuple(), density, fill, ground)), QPixmap()
    if not QPixmapCache.find(key, fitted):
        fitted = _fitted(pixmap, size * density, radius * density, fill)
        fitted.setDevicePixelRatio(density)
        QPixmapCache.insert(key, fitted)
    painter.drawPixmap(area.topLeft().toPoint(), fitted)


def _fitted(pixmap: QPixmap, size: QSize, radius: float, fill: bool) -> QPixmap:
    modes = Qt.AspectRatioMode
    mode = modes.KeepAspectRatioByExpanding if fill else modes.KeepAspectRatio
    scaled = pixmap.scaled(size, mode, Qt.TransformationMode.SmoothTransformation)
    fitted = QPixmap(size)
    fitted.fill(Qt.GlobalColor.transparent)
    place = scaled.rect()
    place.moveCenter(fitted.rect().center())
    with QPainter(fitted) as painter:
        painter.setRenderHints(SMOOTH)
        draw_box(painter, QRectF(fitted.rect()), radius, theme.colours.tile)
        painter.setBrush(QBrush(scaled))
        painter.setBrushOrigin(place.topLeft())
        painter.drawRoundedRect(place.intersected(fitted.rect()), radius, radius)
    return fitted
