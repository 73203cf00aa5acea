"""Houses, fences and lamps for outdoor places. Each stands on the point that it is given."""

from talewright.drawing.backgrounds.backdrop import View
from talewright.drawing.colours import mix
from talewright.drawing.shapes import at, circle, faint, halo, line, path, rect

TRIM = "#fff7e8"


def pane(view: View, x: float, y: float, width: float = 24, height: float = 28) -> str:
    bars = line(f"M{x + width / 2:g} {y}v{height}M{x} {y + height / 2:g}h{width}", TRIM, 2)
    return rect(x - 3, y - 3, width + 6, height + 6, TRIM, 2) + rect(x, y, width, height, view.pane) + bars


def cottage(
    view: View, x: float, y: float, scale: float = 1, wall: str = "#ffe3b0", roof: str = "#d9644a"
) -> str:
    tiles = faint(0.25, line("M-68-106h136M-58-122h116M-48-138h96", "#5a2418"))
    return at(
        x,
        y,
        rect(30, -166, 18, 40, "#b5705a"),
        rect(-70, -92, 140, 92, wall),
        faint(0.12, rect(-70, -92, 140, 12, "#4a2a20")),
        path("M-86-88l36-64H50l36 64z", roof),
        tiles,
        path("M-16 0v-48a16 16 0 0 1 32 0V0z", "#4f93b8"),
        circle(9, -26, 2.2, "#ffd75e"),
        pane(view, -55, -64),
        pane(view, 31, -64),
        scale=scale,
    )


def hut(view: View, x: float, y: float, scale: float = 1, wall: str = "#d98e56") -> str:
    thatch = path(
        "M0-150q40 50 84 78l-16 2-8 6-14-4-12 6-16-4-18 5-18-5-16 4-12-6-14 4-8-6-16-2q44-28 84-78z",
        "#dcae55",
    )
    straw = faint(0.4, line("M-6-132l-44 54M0-128l-18 54M4-128l14 54M8-132l44 54", "#96692a"))
    pattern = line("M-58-22l9-10 9 10 9-10 9 10M22-22l9-10 9 10 9-10 9 10", "#fff0d0", 2.5)
    door = path("M-15 0v-38a15 15 0 0 1 30 0V0z", view.pane if view.lamps_lit else "#6b4029")
    return at(x, y, path("M-62-2v-78H62v78q-62 10-124 0z", wall), pattern, door, thatch, straw, scale=scale)


def town_house(view: View, x: float, y: float, height: float, wall: str, *, shop: bool = False) -> str:
    """Draw a house 124 wide, from its left corner."""
    roof = mix(wall, "#63303a", 0.6)
    top = rect(-4, -height - 8, 132, 12, roof, 3) if shop else path(f"M-6 {-height}l30-34h76l30 34z", roof)
    upstairs = [pane(view, left, row) for row in range(int(18 - height), -105, 48) for left in (22, 78)]
    front = awning(6, -82, 112, mix(wall, "#d63d3d", 0.8)) if shop else ""
    door = rect(80, -58, 30, 58, roof, 3) + circle(86, -28, 2, "#ffd75e")
    return at(
        x, y, rect(0, -height, 124, height, wall), top, *upstairs, pane(view, 16, -54, 48, 34), door, front
    )


def awning(x: float, y: float, width: float, colour: str, drop: float = 18) -> str:
    stripe = width / 7
    scallop = f"v{drop}a{stripe / 2:.1f} 7 0 0 0 {stripe:.1f} 0v{-drop}z"
    return "".join(
        path(f"M{x + step * stripe:.1f} {y}{scallop}", TRIM if step % 2 else colour) for step in range(7)
    )


def picket_fence(left: int, right: int, y: float, colour: str = TRIM, height: float = 52) -> str:
    rail = mix(colour, "#7d6a58", 0.25)
    rails = [rect(left, y - height * share, right - left, 6, rail) for share in (0.7, 0.3)]
    pickets = "".join(f"M{x} {y}v{8 - height}l8-8 8 8V{y}z" for x in range(left, right, 26))
    return "".join(rails) + path(pickets, colour)


def rail_fence(left: int, right: int, y: float) -> str:
    rails = rect(left, y - 34, right - left, 6, "#c99a66") + rect(left, y - 18, right - left, 6, "#c99a66")
    return rails + "".join(rect(x, y - 42, 9, 44, "#ac7c4d", 3) for x in range(left + 8, right, 56))


def street_lamp(view: View, x: float, y: float) -> str:
    iron = "#43566b"
    post = rect(-3, -150, 6, 150, iron) + rect(-7, -22, 14, 22, iron, 3)
    lantern = path("M-8-148l-5-24h26l-5 24z", view.pane) + path("M-17-172l17-13 17 13z", iron)
    return at(x, y, halo(0, -160, 62, "#ffe39a") if view.lamps_lit else "", post, lantern)


def bunting(left: float, right: float, y: float, sag: float = 22) -> str:
    colours = ("#f2665a", "#ffcf4d", "#55b7d9", "#7cc46a", "#c58be0")
    count = int((right - left) / 34)
    flags = []
    for step in range(count):
        along = (step + 0.5) / count
        x, drop = left + (right - left) * along, 4 * sag * along * (1 - along)
        flags.append(at(x, y + drop, path("M-11 0h22L0 22z", colours[step % 5]), turn=(0.5 - along) * 24))
    return line(f"M{left} {y}q{(right - left) / 2:g} {sag * 2} {right - left} 0", "#8c7565", 1.5) + "".join(
        flags
    )


def skyline(colour: str, y: float) -> str:
    heights = (70, 112, 84, 140, 96, 66, 124, 88, 150, 104, 74, 118)
    return path(f"M-10 {y}" + "".join(f"V{y - height}h60" for height in heights) + f"V{y}z", colour)
