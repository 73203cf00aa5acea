"""Trees, stones, houses and fences for outdoor places. Each has its base at the given point."""

from talewright.drawing.backgrounds.backdrop import PaintContext
from talewright.drawing.colours import mix
from talewright.drawing.svg import at, circle, ellipse, faint, halo, line, path, puff, rect, scatter, stamp

BARK = "#8a5a3c"
TRIM = "#fff7e8"
PETALS = ("#ff7f9f", "#fff8ea", "#ffd447", "#b78cf0", "#ff8a54")


def tree(x: float, y: float, scale: float = 1, green: str = "#58ab52", fruit: str | None = None) -> str:
    trunk = path("M-20 0q11-12 10-60l-2-34-24-30 8-6 24 24 22-30 8 6-20 38q-2 76 14 92z", BARK)
    crown = puff(0, -168, 78, 58, green, 11)
    light = faint(0.55, puff(-16, -186, 46, 28, mix(green, "#e6f58c", 0.4), 8))
    leaves = faint(0.4, stamp("q5 7 11 0", mix(green, "#12452f", 0.6), 2.2, scatter(9, -58, -190, 52, -128)))
    crop = [circle(x, y, 6, fruit) for x, y in scatter(7, -56, -205, 56, -132)] if fruit else []
    shade = faint(0.13, ellipse(0, -1, 58, 8, "#1d3b2a"))
    return at(x, y, shade, trunk, crown, light, leaves, *crop, scale=scale, flip=x > 350)


def far_trees(green: str, *places: tuple[float, float, float]) -> str:
    """Draw plain round trees in the distance, from their x, y and height."""
    return "".join(
        path(f"M{x - 2} {y}v{-height / 2:g}h4v{height / 2:g}z", mix(BARK, green, 0.45))
        + puff(x, y - height * 0.62, height * 0.3, height * 0.33, green, 7)
        for x, y, height in places
    )


def pine(x: float, y: float, scale: float = 1, green: str = "#2f8560", *, snowy: bool = False) -> str:
    boughs = (
        "M0-190q16 34 36 56l-16 1q14 28 34 48l-20 1q16 34 38 56-72 18-144 0 22-22 38-56l-20-1q20-20"
        " 34-48l-16-1q20-22 36-56z"
    )
    parts = [path("M-8 0v-30h16v30z", BARK), path(boughs, green)]
    if snowy:
        caps = (
            "M0-191q12 26 25 43-12 8-19-1-8 10-15 0-8 8-16 1 13-17 25-43zM-24-126q24 8 48 0l14 21q-13 "
            "9-24 0-14 11-28 0-11 9-24 0zM-38-78q38 10 76 0l15 25q-17 10-32 0-21 13-42 0-15 10-32 0z"
        )
        parts.append(path(caps, "#f7fbff"))
    else:
        shade = path("M0-190q16 34 36 56l-16 1q14 28 34 48l-20 1q16 34 38 56-30 8-56 9z", "#06281f")
        parts.append(faint(0.14, shade))
    return at(x, y, *parts, scale=scale)


def palm(x: float, y: float, scale: float = 1) -> str:
    frond = "M0 0q44-40 96 8l-22-6-2 8-18-12-4 9-16-12-5 9z"
    fronds = [
        at(34, -196, path(frond, green), rotate=rotate, flip=flip)
        for rotate, green in ((32, "#2f9458"), (-48, "#3fa65c"), (-8, "#58bb63"))
        for flip in (False, True)
    ]
    trunk = path("M-13 0q2-110 41-198l12 4q-30 90-27 194z", "#b0794b")
    rings = faint(0.35, line("M-9-30l20 3M-5-62l18 4M1-94l16 4M9-126l14 4M18-156l12 4", "#6d4426"))
    nuts = circle(25, -186, 8, "#7a4c2c") + circle(41, -184, 8, "#8a5a34")
    return at(x, y, trunk, rings, *fronds, nuts, scale=scale, flip=x > 350)


def acacia(x: float, y: float, scale: float = 1, green: str = "#7aa343") -> str:
    trunk = path("M-10 0q8-50 0-80l-50-52h10l48 38 6-44h8l-2 50 48-44h10l-56 62q-4 36 4 70z", "#7d5236")
    crown = puff(0, -146, 104, 17, mix(green, "#27502c", 0.25), 14) + puff(6, -166, 64, 13, green, 10)
    return at(x, y, trunk, crown, scale=scale, flip=x > 350)


def bush(x: float, y: float, scale: float = 1, green: str = "#469b52", blossom: str | None = None) -> str:
    body = path("M-46 0a19 19 0 0 1 2-33 22 22 0 0 1 34-16 24 24 0 0 1 40 12 20 20 0 0 1 16 37z", green)
    dots = stamp("h.1", blossom or mix(green, "#e6f58c", 0.4), 6, scatter(7, -34, -42, 34, -8))
    return at(x, y, body, faint(0.9, dots), scale=scale, flip=x > 350)


def fern(x: float, y: float, scale: float = 1, green: str = "#2f8a55") -> str:
    """Draw a fan of broad leaves, which frames a near corner."""
    leaf, vein = "M0 0q-24-46 0-88q24 42 0 88z", faint(0.35, line("M0-6v-62", "#e3f7b0", 1.6))
    leaves = [
        at(0, 0, path(leaf, mix(green, "#b9e36b", shade)), vein, rotate=rotate)
        for rotate, shade in ((-58, 0), (58, 0), (-28, 0.15), (28, 0.15), (0, 0.3))
    ]
    return at(x, y, *leaves, scale=scale)


def flowers(*places: tuple[float, float]) -> str:
    return "".join(
        line(f"M{x} {y}q2-10 0-20", "#3d8f4a", 2.4)
        + puff(x, y - 24, 6.5, 6.5, PETALS[(step + int(y)) % len(PETALS)], 5)
        + circle(x, y - 24, 3, "#f5a623")
        for step, (x, y) in enumerate(places)
    )


def grass(colour: str, top: float, count: int = 26) -> str:
    return faint(0.55, stamp("l-3-6m6 6v-9m3 9l3-6", colour, 1.7, scatter(count, 0, top, 690, 396)))


def speckles(colour: str, top: float, count: int = 40) -> str:
    return faint(0.5, stamp("h3", colour, 2.4, scatter(count, 0, top, 700, 398)))


def reeds(x: float, y: float, scale: float = 1) -> str:
    blades = path("M-16 0q-2-30-16-52 20 16 25 44 0-40 7-60 5 30 4 58 8-30 26-42-12 24-14 52z", "#4a9a4f")
    stalks = line("M-9-14l-5-52M9-14l6-44", "#4a9a4f", 2.2) + line("M-14-66l-2-15M15-58l2-15", "#8a5534", 7)
    return at(x, y, stalks, blades, scale=scale)


def stone(x: float, y: float, scale: float = 1, grey: str = "#a7a5ad") -> str:
    top = faint(0.3, path("M-22-18q6-10 16-11 14-1 21 6-20-1-37 5z", "#ffffff"))
    return at(x, y, path("M-32 0q-2-28 24-32 34-4 40 32z", grey), top, scale=scale)


def toadstool(x: float, y: float, scale: float = 1) -> str:
    stalk, cap = path("M-6 0l1-16h10l1 16z", "#fbeed5"), path("M-18-14q2-20 18-20t18 20z", "#e5533f")
    spots = circle(-7, -22, 3, "#fff4e0") + circle(6, -25, 3, "#fff4e0")
    return at(x, y, stalk, cap, spots, scale=scale)


def peak(x: float, y: float, scale: float, rock: str, *, snowy: bool = True) -> str:
    body = path("M-170 0L-48-128l18 8L0-160l52 62 16-6L170 0z", rock)
    cap = path("M0-160l42 50-22-6-10 18-16-20-16 12-8-14z", "#f8fbff") if snowy else ""
    shade = faint(0.12, path("M0-160l52 62 16-6L170 0H40L8-70l10-30z", "#23305e"))
    return at(x, y, body, cap, shade, scale=scale)


def pane(ctx: PaintContext, x: float, y: float, width: float = 24, height: float = 28) -> str:
    bars = line(f"M{x + width / 2:g} {y}v{height}M{x} {y + height / 2:g}h{width}", TRIM, 2)
    return (
        rect(x - 3, y - 3, width + 6, height + 6, TRIM, 2)
        + rect(x, y, width, height, ctx.window_colour)
        + bars
    )


def cottage(
    ctx: PaintContext, x: float, y: float, scale: float = 1, wall: str = "#ffe3b0", roof: str = "#d9644a"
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
        pane(ctx, -55, -64),
        pane(ctx, 31, -64),
        scale=scale,
    )


def hut(ctx: PaintContext, x: float, y: float, scale: float = 1, wall: str = "#d98e56") -> str:
    thatch = path(
        "M0-150q40 50 84 78l-16 2-8 6-14-4-12 6-16-4-18 5-18-5-16 4-12-6-14 4-8-6-16-2q44-28 84-78z",
        "#dcae55",
    )
    straw = faint(0.4, line("M-6-132l-44 54M0-128l-18 54M4-128l14 54M8-132l44 54", "#96692a"))
    pattern = line("M-58-22l9-10 9 10 9-10 9 10M22-22l9-10 9 10 9-10 9 10", "#fff0d0", 2.5)
    door = path("M-15 0v-38a15 15 0 0 1 30 0V0z", ctx.window_colour if ctx.lamps_lit else "#6b4029")
    return at(x, y, path("M-62-2v-78H62v78q-62 10-124 0z", wall), pattern, door, thatch, straw, scale=scale)


def town_house(ctx: PaintContext, x: float, y: float, height: float, wall: str, *, shop: bool = False) -> str:
    """Draw a house 124 wide, from its left corner."""
    roof = mix(wall, "#63303a", 0.6)
    top = rect(-4, -height - 8, 132, 12, roof, 3) if shop else path(f"M-6 {-height}l30-34h76l30 34z", roof)
    upstairs = [pane(ctx, left, row) for row in range(int(18 - height), -105, 48) for left in (22, 78)]
    front = awning(6, -82, 112, mix(wall, "#d63d3d", 0.8)) if shop else ""
    door = rect(80, -58, 30, 58, roof, 3) + circle(86, -28, 2, "#ffd75e")
    facade = rect(0, -height, 124, height, wall)
    return at(x, y, facade, top, *upstairs, pane(ctx, 16, -54, 48, 34), door, front)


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


def street_lamp(ctx: PaintContext, x: float, y: float) -> str:
    iron = "#43566b"
    post = rect(-3, -150, 6, 150, iron) + rect(-7, -22, 14, 22, iron, 3)
    lantern = path("M-8-148l-5-24h26l-5 24z", ctx.window_colour) + path("M-17-172l17-13 17 13z", iron)
    return at(x, y, halo(0, -160, 62, "#ffe39a") if ctx.lamps_lit else "", post, lantern)


def bunting(left: float, right: float, y: float, sag: float = 22) -> str:
    colours = ("#f2665a", "#ffcf4d", "#55b7d9", "#7cc46a", "#c58be0")
    count = int((right - left) / 34)
    flags = []
    for step in range(count):
        along = (step + 0.5) / count
        x, drop = left + (right - left) * along, 4 * sag * along * (1 - along)
        flags.append(at(x, y + drop, path("M-11 0h22L0 22z", colours[step % 5]), rotate=(0.5 - along) * 24))
    string = line(f"M{left} {y}q{(right - left) / 2:g} {sag * 2} {right - left} 0", "#8c7565", 1.5)
    return string + "".join(flags)


def skyline(colour: str, y: float) -> str:
    heights = (70, 112, 84, 140, 96, 66, 124, 88, 150, 104, 74, 118)
    return path(f"M-10 {y}" + "".join(f"V{y - height}h60" for height in heights) + f"V{y}z", colour)
