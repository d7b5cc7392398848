"""Close-ups of a string of cap-and-pin insulator discs, whole or damaged."""

from random import Random

from .pen import WHITE, WIDTH, Colour, Pen, Point, arc, mix, shade

_GLAZES: tuple[Colour, ...] = (
    (46, 176, 166),  # green glass
    (54, 146, 206),  # blue glass
    (156, 78, 50),  # brown porcelain
    (232, 230, 222),  # white porcelain
)
_STEEL: Colour = (128, 140, 156)
_SOOT: Colour = (30, 25, 26)
_FRACTURE: Colour = (250, 240, 218)
_PITCH = 33
_RADIUS = 58


def intact(pen: Pen, rng: Random) -> None:
    pen, discs, glaze = _hang(pen, rng)
    # Bottom first, so each rim overlaps the cap below it.
    for index in reversed(range(discs)):
        _disc(pen.at(0, _depth(index)), glaze)


def broken(pen: Pen, rng: Random) -> None:
    pen, discs, glaze = _hang(pen, rng)
    # Two neighbours go together, leaving a gap that is plain even in a thumbnail.
    first = rng.randint(1, discs - 3)
    missing = {first, first + 1}
    others = [index for index in range(discs) if index not in missing]
    shattered = rng.sample(others, len(others) - 1 - (len(others) > 3))
    for _ in range(7):
        x, y = rng.uniform(-26, 26), _depth(first) + rng.uniform(-14, 44)
        radius = rng.uniform(18, 32)
        pen.oval(x, y, radius, radius * 0.85, _SOOT, 0.13)
    for index in reversed(range(discs)):
        here = pen.at(0, _depth(index))
        if index in missing:
            _stub(here, rng, glaze)
        elif index in shattered:
            _shattered(here.at(0, 0, 1, rng.uniform(-9, 9), rng.random() < 0.5), rng, glaze)
        else:
            _disc(here, glaze)
            _scorch(here.at(0, 0, flip=rng.random() < 0.5), rng)
    for index in range(10):
        x, y = (-1) ** index * rng.uniform(36, 92), _depth(first) + rng.uniform(-6, 80)
        shard = pen.at(x, y, rng.uniform(0.6, 1.4), rng.uniform(0, 360))
        shard.polygon([(-8, 4), (-2, -9), (9, 1), (2, 6)], shade(glaze, -0.3))
        shard.polygon([(-8, 4), (-2, -9), (1, 1)], shade(glaze, 0.3))


def _depth(index: int) -> float:
    return 50 + _PITCH * index


def _hang(pen: Pen, rng: Random) -> tuple[Pen, int, Colour]:
    """Draw the cross-arm and conductor; return the string's pen, disc count and glaze."""
    discs = rng.randint(5, 7)
    end = _depth(discs) + 2
    x, y = WIDTH / 2 + rng.uniform(-55, 55), rng.uniform(30, 46)
    arm = pen.at(x, y, turn=rng.uniform(-5, 5), flip=rng.random() < 0.5)
    string = pen.at(x, y, rng.uniform(245, 290) / end, rng.uniform(-16, 16))

    for left in range(-360, 0, 60):
        arm.line([(left, -8), (left + 30, -76), (left + 60, -8)], shade(_STEEL, -0.3), 5)
    arm.box(-360, -14, 34, 3, _STEEL)
    arm.box(-360, -14, 34, -10, shade(_STEEL, 0.4))
    arm.box(-360, 0, 34, 4, shade(_STEEL, -0.35))
    for bolt in range(-360, 1, 60):
        arm.oval(bolt, -5, 2.4, 2.4, shade(_STEEL, -0.5))

    string.cylinder(0, 0, end, 4, shade(_STEEL, -0.2))
    string.oval(0, 6, 8, 9, shade(_STEEL, -0.3))
    string.oval(0, 6, 3, 3, shade(_STEEL, 0.5))
    for side in (-1, 1):
        string.wire((0, end), (side * 480, end + rng.uniform(0, 30)), 16, 4.5)
    clamp = [(-30, end - 2), (-8, end - 6), (0, end - 15), (8, end - 6), (30, end - 2)]
    string.polygon([*clamp, (28, end + 8), (-28, end + 8)], _STEEL)
    string.oval(0, end - 3, 3, 3, shade(_STEEL, -0.5))
    return string, discs, rng.choice(_GLAZES)


def _cap(pen: Pen, metal: Colour) -> None:
    pen.oval(0, -23, 12, 5, shade(metal, 0.15))
    pen.oval(0, -11, 14, 4, shade(metal, -0.35))
    pen.cylinder(0, -23, -11, 12, metal)


def _disc(pen: Pen, glaze: Colour) -> None:
    pen.oval(0, 6, _RADIUS * 0.72, 8, shade(glaze, -0.5))
    pen.oval(0, 3, _RADIUS, 7.5, shade(glaze, -0.3))
    # A dark edge keeps white porcelain and blue glass from melting into the sky.
    pen.polygon(arc(0, 3, _RADIUS + 1, 19.3, 0.5, 1), shade(glaze, -0.4))
    pen.polygon(arc(0, 2, _RADIUS, 17, 0.5, 1) + arc(0, 2, _RADIUS, 4, 0, 0.5), glaze)
    pen.polygon([*arc(0, 2, _RADIUS, 17, 0.8, 1), (36, 5), (30, -6)], shade(glaze, -0.12))
    gleam = arc(0, 2, 51, 14, 0.53, 0.69) + arc(0, 3, 45, 10, 0.69, 0.53)
    pen.polygon(gleam, mix(glaze, WHITE, 0.65))
    _cap(pen, _STEEL)


def _shattered(pen: Pen, rng: Random, glaze: Colour) -> None:
    """A disc whose right side has snapped off along a jagged edge."""
    edge: list[Point] = [
        (rng.uniform(4, 12) + (step % 2) * rng.uniform(9, 20), -15 + 5 * step) for step in range(6)
    ]
    pen.polygon([*arc(0, 3, _RADIUS, 9, 0.25, 0.5), *edge[3:]], shade(glaze, -0.4))
    pen.polygon([*arc(0, 2, _RADIUS, 17, 0.5, 0.75), *edge[:5], (0, 6), (-36, 5)], glaze)
    _scorch(pen, rng)
    pen.line(edge, _FRACTURE, 2.2)
    x = rng.uniform(-44, -34)
    pen.line([(x + 6, -11), (x, -5), (x + 5, -1), (x - 3, 8)], _SOOT, 1.6)
    _cap(pen, mix(_STEEL, _SOOT, 0.55))


def _stub(pen: Pen, rng: Random, glaze: Colour) -> None:
    """What is left when the whole shell has gone: a burnt cap and a few teeth."""
    teeth = [(x, rng.uniform(-2, 6) if x % 10 else -7) for x in range(20, -21, -5)]
    pen.polygon([(-14, -14), (14, -14), *teeth], mix(glaze, _SOOT, 0.55))
    pen.cylinder(0, -6, 8, 4, (150, 78, 36))
    _cap(pen, mix(_STEEL, _SOOT, 0.85))


def _scorch(pen: Pen, rng: Random) -> None:
    for radius in (21, 16, 11):
        pen.oval(rng.uniform(-16, -10), -4, radius, 4 + radius * 0.25, _SOOT, 0.42)
