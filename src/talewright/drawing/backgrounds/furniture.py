"""Walls, windows and furniture for rooms. Furniture stands on the point that it is given."""

from talewright.drawing.backgrounds.backdrop import View
from talewright.drawing.backgrounds.plants import far_trees, fern
from talewright.drawing.colours import mix
from talewright.drawing.geometry import Box
from talewright.drawing.shapes import (
    at,
    band,
    circle,
    ellipse,
    faint,
    halo,
    hills,
    layers,
    line,
    path,
    rect,
    shining,
)

FLOOR_Y = 286
WINDOW = Box(290, 52, 410, 162)
"""The hole in every room's wall, through which the sky is seen."""
WOOD = "#c48a56"
WHITE = "#fffaf0"
_SPINES = ("#e8665a", "#f5c04a", "#58a9d6", "#74bd6e", "#a985d6", "#f29a5c")


def outlook() -> str:
    """Draw the land that is seen through a window."""
    return hills("#9dd37c", 150, 150, 140, 152, 146) + far_trees("#62ad68", (314, 152, 36))


def room(wall: str, floor: str, *, pattern: str = "", dado: str | None = None, tiled: bool = False) -> str:
    """Draw a wall with a window in it, and a floor of boards or tiles."""
    left, top, right, bottom = WINDOW
    hole = f"M{left} {top}H{right}V{bottom}H{left}z"
    seams = "".join(f"M{x} {FLOOR_Y}l{(x - 350) * 0.7:.0f} 120" for x in range(0, 720, 50)) if tiled else ""
    rows = "".join(f"M-10 {y}h720" for y in (304, 328, 358, 394))
    return layers(
        f'<path fill-rule="evenodd" d="M-10-10H710V410H-10z{hole}" fill="{wall}"/>',
        faint(0.35, pattern),
        band(204, dado) + rect(-10, 200, 720, 6, WHITE) if dado else "",
        band(FLOOR_Y - 11, WHITE),
        band(FLOOR_Y, floor),
        faint(0.22, line(rows + seams, mix(floor, "#3d2415", 0.6), 1.6)),
        faint(0.08, rect(-10, FLOOR_Y, 720, 8, "#2b1a3d")),
        line(f"M350 {top}V{bottom}M{left} 107H{right}", WHITE, 4),
        line(hole, WHITE, 8),
        rect(left - 12, bottom, WINDOW.width + 24, 8, WHITE, 3),
    )


def curtains(colour: str) -> str:
    drape = path("M-80 42h40q-2 56-28 86 8 24 6 52h-22z", colour)
    folds = faint(0.2, line("M-68 50q0 40-8 74M-55 50q-2 40-17 74", "#3d2440"))
    rod = line("M262 42h176", "#96663f", 5)
    return at(350, 0, drape, folds) + at(350, 0, drape, folds, flip=True) + rod


def rug(colour: str) -> str:
    ring = mix(colour, WHITE, 0.45)
    return (
        ellipse(350, 352, 226, 38, colour)
        + ellipse(350, 352, 196, 30, ring)
        + faint(0.6, ellipse(350, 352, 160, 22, colour))
    )


def books(x: float, y: float, count: int) -> str:
    heights = [24 + (step * 7 + int(y)) % 11 for step in range(count)]
    return "".join(
        rect(x + step * 12, y - height, 11, height, _SPINES[(step + int(y)) % 6], 1.5)
        for step, height in enumerate(heights)
    )


def shelf(x: float, y: float, width: float) -> str:
    return rect(x, y, width, 7, WOOD, 2) + path(
        f"M{x + 12} {y + 7}v12l10-12zM{x + width - 12} {y + 7}v12l-10-12z", WOOD
    )


def bookcase(x: float, y: float, rows: int = 4) -> str:
    top = y - rows * 46 - 8
    shelves = [
        rect(x - 46, top + 8 + row * 46, 92, 39, "#8f5f3a")
        + books(x - 43, top + 47 + row * 46, 7 - row * 3 % 4)
        for row in range(rows)
    ]
    return rect(x - 53, top, 106, y - top, WOOD, 4) + "".join(shelves)


def cupboard(x: float, y: float, width: float, height: float, colour: str, doors: int = 2) -> str:
    """Draw a cupboard from its bottom left corner."""
    each = (width - 6) / doors
    fronts = [
        rect(x + 6 + door * each, y - height + 7, each - 6, height - 14, mix(colour, WHITE, 0.25), 3)
        + circle(x + door * each + (14 if door % 2 else each - 8), y - height / 2, 2.6, "#7a5a44")
        for door in range(doors)
    ]
    return rect(x, y - height, width, height, colour, 3) + "".join(fronts)


def lamp(view: View, x: float, y: float, height: float = 30) -> str:
    shade = path(f"M-20 {-height}l8-28h24l8 28z", shining("#ffe9a0") if view.lamps_lit else "#ffd97a")
    glow = halo(0, -height - 12, 105, "#ffdf8f", 0.13) if view.lamps_lit else ""
    return at(
        x, y, glow, rect(-2.5, -height, 5, height, "#96663f"), rect(-13, -5, 26, 5, "#96663f", 2), shade
    )


def pendant(view: View, x: float, colour: str) -> str:
    glow = halo(0, 56, 110, "#ffdf8f", 0.13) if view.lamps_lit else ""
    bulb = circle(0, 52, 8, shining("#fff3b8"))
    return at(x, 0, glow, line("M0-5v36", "#7a6a66"), bulb, path("M-26 52a26 24 0 0 1 52 0z", colour))


def painting(x: float, y: float, frame: str = WOOD) -> str:
    scene = rect(-25, -19, 50, 38, "#cdebf7") + path("M-25 19V8l15-16 14 16 8-7 13 12v6z", "#7cc273")
    return at(x, y, rect(-30, -24, 60, 48, frame, 3), scene, circle(13, -8, 5, "#ffd447"))


def clock(x: float, y: float, rim: str) -> str:
    return circle(x, y, 22, rim) + circle(x, y, 17, WHITE) + line(f"M{x} {y - 12}v12l8 5", "#54495c", 2.2)


def house_plant(x: float, y: float, scale: float = 1) -> str:
    pot = path("M-15 0l-5-32h40l-5 32z", "#d97c52") + rect(-23, -38, 46, 9, "#e8946a", 3)
    return at(x, y, fern(0, -30, 0.7, "#3f9c5e"), pot, scale=scale)


def jars(x: float, y: float, *colours: str) -> str:
    return "".join(
        rect(x + step * 28, y - 26, 20, 26, colour, 5) + rect(x + 2 + step * 28, y - 31, 16, 6, WHITE, 2)
        for step, colour in enumerate(colours)
    )
