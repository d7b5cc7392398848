"""The landscape behind every subject, and the trees that grow in it."""

import math
from random import Random
from typing import NamedTuple

from .pen import HEIGHT, WHITE, WIDTH, Colour, Pen, arc, gradient, mix, shade


class _Daylight(NamedTuple):
    zenith: Colour
    horizon: Colour
    sun: Colour
    light: Colour


_DAYLIGHTS = (
    _Daylight((74, 152, 232), (214, 238, 252), (255, 250, 222), (255, 255, 255)),  # noon
    _Daylight((120, 184, 232), (255, 240, 208), (255, 246, 200), (255, 251, 240)),  # morning
    _Daylight((132, 160, 218), (255, 204, 150), (255, 236, 178), (255, 236, 214)),  # evening
    _Daylight((126, 136, 204), (252, 200, 196), (255, 232, 208), (240, 226, 238)),  # dusk
    _Daylight((150, 174, 200), (230, 237, 242), (248, 249, 246), (238, 243, 250)),  # haze
)
_FIELDS: tuple[Colour, ...] = ((98, 168, 92), (72, 150, 108), (140, 172, 84), (196, 174, 98))
_LEAVES: tuple[Colour, ...] = ((52, 134, 78), (78, 148, 60), (38, 120, 94), (214, 126, 48))


def landscape(rng: Random) -> Pen:
    """Paint sky and hills on a new canvas, and return a pen lit for that time of day."""
    day = rng.choice(_DAYLIGHTS)
    horizon = rng.randint(228, 258)
    sky = Pen(gradient(day.zenith, day.horizon, horizon))
    x, y, radius = rng.uniform(30, WIDTH - 30), rng.uniform(45, 160), rng.uniform(14, 20)
    for spread, opacity in ((2.1, 0.13), (1.5, 0.22), (1, 1)):
        sky.oval(x, y, radius * spread, radius * spread, day.sun, opacity)
    for column in rng.sample(range(4), rng.randint(1, 3)):
        x, y = 120 * column + rng.uniform(30, 90), rng.uniform(45, 165)
        cloud = sky.at(x, y, rng.uniform(0.55, 1.15), flip=rng.random() < 0.5)
        _cloud(cloud, mix(mix(day.zenith, day.horizon, y / horizon), WHITE, 0.65))

    pen = Pen(sky.image, day.light)
    field = mix(rng.choice(_FIELDS), rng.choice(_FIELDS), rng.random())
    # Distant land fades towards the colour of the sky, which is what gives flat shapes depth.
    haze = mix(day.zenith, day.horizon, 0.55)
    _hill(pen, rng, horizon - 14, 22, mix(shade(field, -0.3), haze, 0.78))
    _hill(pen, rng, horizon + 10, 13, mix(shade(field, -0.15), haze, 0.48), trees=5)
    _hill(pen, rng, horizon + 32, 7, mix(field, haze, 0.18), trees=3)
    _hill(pen, rng, horizon + 68, 9, field)
    for _ in range(9):
        tuft = pen.at(rng.uniform(0, WIDTH), rng.uniform(325, HEIGHT), rng.uniform(0.7, 1.2))
        blades = [(-3, 0), (-6, -7), (-1, -3), (0, -10), (2, -3), (6, -7), (3, 0)]
        tuft.polygon(blades, shade(field, -0.16))
    return pen


def stand(pen: Pen, rng: Random, sway: float = 45) -> Pen:
    """A pen for a subject that stands in the foreground, with its origin on the ground."""
    x, y = WIDTH / 2 + rng.uniform(-sway, sway), rng.uniform(316, 336)
    return pen.at(x, y, rng.uniform(0.84, 1.04), rng.uniform(-1.5, 1.5), rng.random() < 0.5)


def tree(pen: Pen, rng: Random) -> None:
    pen = stand(pen, rng)
    leaf, bark = rng.choice(_LEAVES), (112, 78, 56)
    pen.shadow(10, 0, 100)
    pen.polygon([(-24, 2), (-13, -16), (-9, -150), (9, -150), (13, -16), (25, 2)], bark)
    pen.polygon([(7, 2), (3, -150), (9, -150), (13, -16), (25, 2)], shade(bark, -0.25))
    for side in (-1, 1):
        fork = -rng.uniform(52, 80)
        pen.polygon([(0, fork), (side * 66, -140), (side * 56, -144), (0, fork - 20)], bark)
    for tone, x, y, reach in ((-0.25, 0, -180, 76), (0, -7, -190, 58), (0.16, -22, -208, 30)):
        pen.oval(x, y, reach, reach * 0.7, shade(leaf, tone))
        for cx, cy in arc(x, y, reach, reach * 0.64)[::5]:
            radius = rng.uniform(0.36, 0.52) * reach
            pen.oval(cx, cy, radius, radius * 0.92, shade(leaf, tone))
    for _ in range(22):
        sprig = pen.at(rng.uniform(-76, 76), rng.uniform(-232, -140), turn=rng.uniform(-60, 0))
        sprig.oval(0, 0, 5, 2.4, shade(leaf, 0.3))


def _cloud(pen: Pen, colour: Colour) -> None:
    for x, radius in ((-34, 17), (-6, 29), (26, 20), (46, 10)):
        pen.polygon(arc(x, 0, radius, radius, 0.5, 1), colour)


def _hill(pen: Pen, rng: Random, level: float, rise: float, colour: Colour, trees: int = 0) -> None:
    length, phase = rng.uniform(55, 105), rng.uniform(0, 100)

    def crest(x: float) -> float:
        t = x / length + phase
        return level + rise * (math.sin(t) + 0.35 * math.sin(2.3 * t))

    for _ in range(rng.randint(0, trees)):
        x, size = rng.uniform(0, WIDTH), rng.uniform(4, 7)
        pen.oval(x, crest(x) - size, size * 0.75, size * 1.6, shade(colour, -0.14))
    ridge = [(x, crest(x)) for x in range(0, WIDTH + 1, 10)]
    pen.polygon([*ridge, (WIDTH, HEIGHT), (0, HEIGHT)], colour)
