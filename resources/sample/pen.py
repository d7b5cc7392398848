"""Anti-aliased vector drawing on top of Pillow, in movable local coordinates."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from PIL import Image, ImageDraw

type Colour = tuple[int, int, int]
type Point = tuple[float, float]

WIDTH, HEIGHT = 480, 360
WHITE: Colour = (255, 255, 255)
INK: Colour = (15, 23, 42)

# ImageDraw has no anti-aliasing, so everything is drawn this much larger and then averaged down.
_OVERSAMPLE = 3


def mix(a: Colour, b: Colour, t: float) -> Colour:
    """Blend from `a` (t = 0) to `b` (t = 1)."""
    return (
        round(a[0] + (b[0] - a[0]) * t),
        round(a[1] + (b[1] - a[1]) * t),
        round(a[2] + (b[2] - a[2]) * t),
    )


def shade(colour: Colour, amount: float) -> Colour:
    """Lighten by a positive amount, darken by a negative one."""
    return mix(colour, WHITE if amount > 0 else INK, abs(amount))


def between(a: Point, b: Point, t: float) -> Point:
    return a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t


def arc(x: float, y: float, rx: float, ry: float, start: float = 0, end: float = 1) -> list[Point]:
    """Points along an ellipse; `start` and `end` are in turns, clockwise from three o'clock."""
    steps = max(4, round(abs(end - start) * min(48, 10 + max(rx, ry))))
    angles = (math.tau * (start + (end - start) * i / steps) for i in range(steps + 1))
    return [(x + rx * math.cos(a), y + ry * math.sin(a)) for a in angles]


def gradient(top: Colour, bottom: Colour, depth: int) -> Image.Image:
    """A fresh oversampled canvas that reaches `bottom` at `depth` and stays that colour."""
    image = Image.new("RGB", (WIDTH * _OVERSAMPLE, HEIGHT * _OVERSAMPLE), None)
    for y in range(0, HEIGHT, 2):
        band = (0, y * _OVERSAMPLE, image.width, (y + 2) * _OVERSAMPLE)
        image.paste(mix(top, bottom, min(1, y / depth)), band)
    return image


def finish(canvas: Image.Image) -> Image.Image:
    return canvas.reduce(_OVERSAMPLE)


@dataclass(frozen=True)
class Pen:
    """Draws on `image` under a coloured `light`, with y pointing down."""

    image: Image.Image
    light: Colour = WHITE
    # As complex numbers, scaling and rotating a point is a single multiplication.
    origin: complex = 0
    unit: complex = _OVERSAMPLE
    facing: int = 1

    def at(self, x: float, y: float, scale: float = 1, turn: float = 0, flip: bool = False) -> Pen:
        """A pen whose origin is (x, y), scaled, turned clockwise in degrees and maybe mirrored."""
        return replace(
            self,
            origin=self._place(x, y),
            unit=self.unit * cmath.rect(scale, math.radians(turn * self.facing)),
            facing=-self.facing if flip else self.facing,
        )

    def polygon(self, points: Iterable[Point], colour: Colour, opacity: float = 1) -> None:
        pixels, lit = self._pixels(points), self._lit(colour)
        if opacity < 1:
            ImageDraw.Draw(self.image, "RGBA").polygon(pixels, (*lit, round(255 * opacity)))
        else:
            ImageDraw.Draw(self.image).polygon(pixels, lit)

    def line(self, points: Sequence[Point], colour: Colour, width: float) -> None:
        thickness = max(1, round(width * abs(self.unit)))
        ImageDraw.Draw(self.image).line(self._pixels(points), self._lit(colour), thickness)

    def oval(
        self, x: float, y: float, rx: float, ry: float, colour: Colour, opacity: float = 1
    ) -> None:
        self.polygon(arc(x, y, rx, ry), colour, opacity)

    def box(self, left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
        self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)], colour)

    def cylinder(self, x: float, top: float, bottom: float, radius: float, colour: Colour) -> None:
        """An upright cylinder, lit from the left."""
        self.box(x - radius, top, x + radius, bottom, colour)
        self.box(x - radius * 0.7, top, x - radius * 0.3, bottom, shade(colour, 0.35))
        self.box(x + radius * 0.45, top, x + radius, bottom, shade(colour, -0.25))

    def wire(self, a: Point, b: Point, sag: float, width: float = 1.2) -> None:
        steps = [i / 14 for i in range(15)]
        chord = [(between(a, b, t), 4 * t * (1 - t)) for t in steps]
        self.line([(x, y + sag * droop) for (x, y), droop in chord], (45, 55, 75), width)

    def shadow(self, x: float, y: float, radius: float) -> None:
        self.oval(x, y, radius, radius * 0.11, INK, 0.22)

    def _place(self, x: float, y: float) -> complex:
        return self.origin + self.unit * complex(x * self.facing, y)

    def _pixels(self, points: Iterable[Point]) -> list[Point]:
        placed = (self._place(x, y) for x, y in points)
        return [(z.real, z.imag) for z in placed]

    def _lit(self, colour: Colour) -> Colour:
        red, green, blue = self.light
        return colour[0] * red // 255, colour[1] * green // 255, colour[2] * blue // 255
