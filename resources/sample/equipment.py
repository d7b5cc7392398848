"""Equipment that stands on the ground. Each is drawn upwards from an origin at its foot."""

from itertools import pairwise
from random import Random

from .pen import INK, WHITE, Colour, Pen, Point, between, mix, shade
from .scenery import stand

_CONCRETE: Colour = (196, 196, 190)
_AMBER: Colour = (250, 190, 40)
_TANKS: tuple[Colour, ...] = ((142, 156, 170), (92, 134, 118), (104, 132, 164), (182, 186, 182))
_LATTICES: tuple[Colour, ...] = ((66, 78, 100), (88, 98, 112), (52, 62, 78), (98, 84, 82))
_CELLS: tuple[Colour, ...] = ((28, 66, 150), (22, 44, 100), (36, 88, 172), (28, 38, 66))


def transformer(pen: Pen, rng: Random) -> None:
    pen = stand(pen, rng)
    paint = rng.choice(_TANKS)
    half, top, side = rng.uniform(78, 98), -rng.uniform(130, 152), rng.uniform(26, 44)
    left, right = -half - side / 2, half - side / 2
    pen.shadow(8, 0, half + 75)
    pen.box(left - 20, -12, right + side + 16, 2, _CONCRETE)
    pen.box(left - 20, -3, right + side + 16, 2, shade(_CONCRETE, -0.25))
    for x in (left + 24, right - 24, right + side - 14):
        pen.box(x - 10, -32, x + 10, -12, shade(paint, -0.6))

    # The conservator, an oil drum on a bracket above the tank.
    drum = pen.at(right + side - 14, top - 48)
    drum.cylinder(-8, 0, 48, 4, shade(paint, -0.3))
    drum.line([(14, 10), (8, 48)], shade(paint, -0.45), 4)
    drum.oval(-26, 0, 8, 19, paint)
    drum.at(0, 0, turn=90).cylinder(0, -26, 26, 19, paint)
    drum.oval(26, 0, 9, 19, shade(paint, -0.35))
    drum.oval(27, 0, 3.5, 7, shade(paint, 0.7))

    glaze = rng.choice(((150, 74, 48), (124, 60, 46), (218, 216, 208)))
    sheds = rng.randint(5, 7)
    for phase in range(3):
        x = left + 22 + phase * half * 0.58
        _bushing(pen.at(x, top - 6), glaze, sheds)
        pen.wire((x, top - 30 - sheds * 9), (-380, -300 - phase * 26), 20)

    flank = [(right, top), (right + side, top + 2), (right + side, -28), (right, -22)]
    pen.polygon(flank, shade(paint, -0.35))
    pen.box(left, top, right, -22, paint)
    pen.box(left, top, right, top + 7, shade(paint, -0.25))
    pen.box(left - 6, top - 8, right + 4, top + 1, shade(paint, 0.3))
    pen.box(right + 4, top - 7, right + side + 5, top + 2, shade(paint, -0.15))
    fins = int((2 * half - 62) / 11)
    pen.box(left + 8, top + 26, left + 10 + fins * 11, -38, shade(paint, -0.55))
    for fin in range(fins):
        pen.cylinder(left + 14 + fin * 11, top + 20, -32, 3.8, shade(paint, 0.08))

    front = pen.at(right - 26, top + 34)
    front.oval(0, 0, 11, 11, shade(paint, -0.5))
    front.oval(0, 0, 8.5, 8.5, WHITE)
    front.line([(0, 1), (rng.uniform(-5, 5), -6)], (200, 50, 40), 1.5)
    front.polygon([(0, 24), (19, 57), (-19, 57)], INK)
    front.polygon([(0, 28), (15.5, 55), (-15.5, 55)], _AMBER)
    front.polygon([(2, 35), (-5, 46), (-1, 46), (-2, 53), (5, 43), (1, 43)], INK)


def _bushing(pen: Pen, glaze: Colour, sheds: int) -> None:
    pen.cylinder(0, -24 - sheds * 9, 0, 2, (190, 140, 80))
    pen.cylinder(0, -10 - sheds * 9, 0, 6, shade(glaze, -0.35))
    for shed in range(sheds):
        y, radius = -11 - shed * 9, 15 - shed * 0.9
        pen.oval(0, y, radius, 3.8, glaze)
        pen.oval(-radius * 0.35, y - 1, radius * 0.35, 1.1, shade(glaze, 0.5))


def pylon(pen: Pen, rng: Random) -> None:
    pen = stand(pen, rng, sway=70)
    steel = rng.choice(_LATTICES)
    foot, waist, reach = rng.uniform(44, 62), rng.uniform(13, 17), rng.uniform(58, 82)
    slope = rng.uniform(-50, 50)

    def leg(y: float) -> float:
        """Half the tower's width at height y: splayed below the waist, nearly parallel above."""
        return waist + (foot - waist) * (1 + y / 150) if y > -150 else waist + (y + 150) * 0.05

    pen.shadow(6, 0, foot + 34)
    levels = (0, -50, -90, -123, -150, -170, -190, -210, -230, -250, -268)
    for side in (-1, 1):
        half = pen.at(0, 0, flip=side < 0)
        for low, high in pairwise(levels):
            half.line([(leg(low), low), (-leg(high), high)], shade(steel, 0.14), 1.8)
            half.line([(0, high), (leg(high), high)], steel, 1.8)
        half.line([*((leg(y), y) for y in (0, -150, -268)), (0, -294)], steel, 3.6)
        half.box(foot - 8, -4, foot + 8, 4, _CONCRETE)

    spans = rng.choice(((1, 0.84, 0.68), (0.8, 1, 0.72), (1, 0.78)))
    for tier, span in enumerate(spans):
        y = -170 - tier * 80 / (len(spans) - 1)
        for side in (-1, 1):
            tip = (side * reach * span, y)
            lower, upper = (side * leg(y), y), (side * leg(y - 18), y - 18)
            pen.line([lower, tip, upper], steel, 2.6)
            web = [between(upper if i % 2 else lower, tip, i / 5) for i in range(5)]
            pen.line(web, steel, 1.4)
            for disc in range(4):
                pen.oval(tip[0], y + 4 + disc * 3.8, 3.8, 1.6, (40, 112, 122))
            for way in (-1, 1):
                pen.wire((tip[0], y + 18), (tip[0] + way * 480, y + 50 + way * slope), 26, 0.9)


def solar_panel(pen: Pen, rng: Random) -> None:
    pen = stand(pen, rng, sway=25)
    cell, frame = rng.choice(_CELLS), (222, 228, 236)
    half, lean, top = rng.uniform(128, 158), rng.uniform(14, 38), -rng.uniform(175, 215)
    rise = rng.uniform(0, 24)

    def face(u: float, v: float) -> Point:
        """The point `u` across and `v` down the tilted face, both from 0 to 1."""
        upper = between((lean - half * 0.88, top), (lean + half * 0.88, top + rise), u)
        return between(upper, between((-half - lean, -42), (half - lean, -50), u), v)

    def patch(u0: float, v0: float, u1: float, v1: float) -> list[Point]:
        return [face(u0, v0), face(u1, v0), face(u1, v1), face(u0, v1)]

    pen.shadow(0, -3, half + 26)
    for u in (0.16, 0.84):
        (front, _), (back, y) = face(u, 1), face(u, 0.3)
        pen.cylinder(back, y, -12, 3.5, (92, 102, 118))
        pen.line([(back, -14), (front, -48)], (92, 102, 118), 3)
        pen.cylinder(front, -52, 0, 4.5, (140, 150, 164))
        pen.box(front - 11, -4, front + 11, 4, _CONCRETE)
    pen.at(3, 5).polygon(patch(0, 0, 1, 1), shade(frame, -0.5))
    pen.polygon(patch(0, 0, 1, 1), frame)

    modules, rows = rng.randint(2, 4), rng.randint(5, 6)
    columns = 6 - modules + (modules == 4)
    for module in range(modules):
        start, end = module / modules + 0.011, (module + 1) / modules - 0.011
        pen.polygon(patch(start, 0.025, end, 0.975), shade(cell, 0.5))
        du, dv = (end - start) / columns, 0.95 / rows
        for column in range(columns):
            for row in range(rows):
                u, v = start + column * du, 0.025 + row * dv
                # The upper cells mirror more of the sky.
                tone = mix(cell, (110, 170, 240), 0.3 * (1 - v) + rng.uniform(0, 0.06))
                pen.polygon(patch(u + 0.002, v + 0.005, u + du - 0.002, v + dv - 0.005), tone)
    glint = rng.uniform(0.3, 0.7)
    for u, width in ((glint, 0.13), (glint + 0.17, 0.04)):
        streak = [face(u, 0), face(u + width, 0), face(u + width - 0.28, 1), face(u - 0.28, 1)]
        pen.polygon(streak, WHITE, 0.14)


def wind_turbine(pen: Pen, rng: Random) -> None:
    pen = stand(pen, rng, sway=70)
    paint, hub = (246, 248, 252), -rng.uniform(180, 196)
    pen.shadow(8, 0, 46)
    pen.polygon([(-11, 0), (-5, hub), (5, hub), (11, 0)], paint)
    pen.polygon([(3, 0), (1, hub), (5, hub), (11, 0)], shade(paint, -0.22))
    pen.box(-19, -3, 19, 4, _CONCRETE)
    pen.oval(9, hub, 20, 9, shade(paint, -0.18))
    angle = rng.uniform(0, 120)
    for index in range(3):
        blade = pen.at(-3, hub, turn=angle + 120 * index)
        blade.polygon([(-3, 0), (-4, -24), (-1, -112), (2, -110), (11, -26), (3, -8)], paint)
        blade.polygon([(2, -7), (1, -110), (2, -110), (11, -26)], shade(paint, -0.18))
        blade.polygon([(-1.5, -98), (-1, -112), (2, -110), (3.4, -98)], (224, 72, 60))
    pen.oval(-3, hub, 8, 8, shade(paint, -0.28))
    pen.oval(-4, hub - 1, 6, 6, paint)
