"""Far-off places: savanna, desert, mountain, snow, cave and space."""

from talewright.drawing.backgrounds import scenery as buildings
from talewright.drawing.backgrounds import scenery as plants
from talewright.drawing.backgrounds.backdrop import Backdrop, PaintContext, word_list
from talewright.drawing.backgrounds.sky import gradient, stars
from talewright.drawing.svg import (
    at,
    circle,
    ellipse,
    faint,
    halo,
    hills,
    layers,
    line,
    path,
    puff,
    scatter,
    stamp,
)


def _savanna(ctx: PaintContext) -> str:
    tussock = path("M-22 0l-14-46 20 30-4-48 15 44 9-54 3 54 18-42-7 46 20-26-14 42z", "#c2a23f")
    return layers(
        path("M190 244l120-78q30-10 66 0l140 78z", "#b9bfdc"),
        path("M286 182l24-16q30-10 66 0l28 16-30-2-14 9-18-9-20 8z", "#f8fbff"),
        hills("#d3d493", 234, 226, 238, 228),
        plants.acacia(210, 248, 0.3, "#9ab466"),
        plants.acacia(486, 250, 0.38, "#9ab466"),
        hills("#ecd27f", 256, 248, 258, 250),
        hills("#e5c368", 312, 300, 318, 304),
        plants.grass("#ad8a32", 268, 44),
        plants.acacia(70, 304, 1.4),
        plants.bush(600, 290, 0.7, "#8fa84c"),
        plants.stone(662, 304, 1.3, "#bd9673"),
        at(16, 408, tussock),
        at(684, 408, tussock, scale=1.15),
        at(640, 412, tussock, scale=0.7),
    )


def _desert(ctx: PaintContext) -> str:
    cactus = line("M0 0v-112M0-44q-32 2-32-38M0-58q30 2 30-36", "#5aa564", 19)
    return layers(
        path("M440 240l22-58h62l12 26h34l18 32zM90 240l18-40h44l20 40z", "#e3a583"),
        hills("#f5cf8c", 240, 216, 244, 226, 240),
        hills("#efbb6e", 254, 282, 246, 270),
        hills("#f8d996", 306, 288, 310, 292),
        faint(0.45, stamp("q14-6 28 0t28 0", "#d49c52", 1.8, scatter(14, 0, 314, 660, 394))),
        at(62, 308, cactus),
        at(612, 268, cactus, scale=0.45, flip=True),
        plants.stone(660, 326, 1.1, "#c98d66"),
        plants.stone(108, 322, 0.5, "#c98d66"),
    )


def _mountain(ctx: PaintContext) -> str:
    return layers(
        plants.peak(110, 256, 1.1, "#aebde0"),
        plants.peak(600, 256, 1.0, "#aebde0"),
        plants.peak(350, 268, 1.35, "#8fa1cc"),
        hills("#8cc48d", 232, 262, 266, 236),
        *(plants.pine(x, y, 0.3, "#559f7c") for x, y in ((150, 262), (182, 270), (520, 268), (552, 262))),
        hills("#9dd070", 282, 292, 284, 278),
        path("M380 286q-70 14-30 36t-110 88h220q40-60-40-92-40-16-16-32z", "#e2d3ab"),
        plants.grass("#579c48", 304, 20),
        plants.pine(40, 316, 1.15),
        plants.pine(668, 310, 1.0),
        plants.stone(108, 320, 0.9),
        plants.stone(680, 404, 1.4),
        plants.flowers((22, 400), (48, 406), (612, 404)),
    )


def _snow(ctx: PaintContext) -> str:
    return layers(
        plants.peak(200, 250, 0.95, "#bccbea"),
        plants.peak(420, 250, 0.7, "#c9d6ef"),
        hills("#dfeaf9", 228, 240, 244, 220),
        *(plants.pine(x, y, 0.32, "#6fa5a3", snowy=True) for x, y in ((140, 250), (172, 256), (452, 256))),
        buildings.cottage(ctx, 556, 258, 0.55, "#c9825a", "#fbfdff"),
        hills("#edf4fd", 262, 276, 258, 254),
        hills("#fbfdff", 312, 298, 316, 300),
        faint(0.6, stamp("q16-7 34 0", "#c3d5f0", 2.4, scatter(12, 0, 322, 670, 394))),
        plants.pine(44, 318, 1.3, snowy=True),
        plants.pine(672, 312, 1.1, snowy=True),
        ellipse(10, 408, 100, 30, "#e6effb"),
        ellipse(700, 410, 110, 28, "#e6effb"),
    )


def _cave(ctx: PaintContext) -> str:
    mouth = "M430 290q-8-120 40-190 50-50 110 0 50 70 40 190z"
    crystals = path("M-8 0l-16-30 4-12 12 8L0-10l-4-42 9-12 9 12-2 40 12-22 11-3-1 12L18 0z", "#8fdde8")
    return layers(
        f'<path fill-rule="evenodd" d="M-10-10H710V410H-10z{mouth}" fill="#8c7a8f"/>',
        faint(0.35, *(puff(x, y, 30, 13, "#75657f", 6) for x, y in scatter(8, 70, 80, 370, 250))),
        plants.stone(170, 296, 1.5, "#7d6c86"),
        plants.stone(380, 292, 1.0, "#7d6c86"),
        hills("#b59f98", 292, 284, 290, 284),
        faint(0.2, path("M432 288h186l60 122H230z", "#fff3cf")),
        path(
            "M-10-10H710V330q-40-70-40-190l-24-76-20 30-22-56-90-10-16 34-18-36-150 4-18 48-20-46-110 "
            "8-18 56-24-44-50 30Q50 240-10 330z",
            "#665773",
        ),
        plants.speckles("#85706f", 304),
        at(96, 312, halo(0, -24, 60, "#b8f4ff", 0.08), crystals),
        plants.stone(30, 404, 1.6, "#75657f"),
        plants.stone(672, 400, 1.3, "#75657f"),
    )


def _crater(x: float, y: float, size: float) -> str:
    return ellipse(x, y, size, size * 0.27, "#ece8f5") + ellipse(x, y + 1, size * 0.8, size * 0.18, "#aaa3c6")


def _space(ctx: PaintContext) -> str:
    earth = at(
        590,
        92,
        halo(0, 0, 78, "#8fd0ff", 0.08),
        circle(0, 0, 42, "#4aa8ec"),
        path(
            "M-30-24q14-14 28-10 4 12-8 16 4 12-8 16-14-4-12-22zM6 2q18-10 28 2-2 20-18 28-2-16-10-30z",
            "#72cf7c",
        ),
    )
    ringed = at(
        112,
        84,
        circle(0, 0, 25, "#f5b36b"),
        line("M-24-8c-46 16 10 30 56 8q22-12-8-10", "#ffe3ad", 4.5),
        rotate=-12,
    )
    return layers(
        gradient("#141543", "#4a3a8c", 320),
        faint(0.09, puff(330, 150, 210, 50, "#c98ae8"), puff(360, 146, 130, 26, "#ffb3de")),
        stars(280),
        ctx.unless_shown("earth", earth),
        ctx.unless_shown("planet", ringed),
        circle(420, 48, 9, "#f07f6a"),
        hills("#a59ec7", 268, 284, 262, 288, 270),
        hills("#d3cee6", 304, 292, 290, 304),
        _crater(84, 330, 46),
        _crater(610, 322, 38),
        _crater(660, 378, 52),
        _crater(250, 388, 30),
        _crater(400, 306, 22),
        plants.speckles("#9c95bb", 312, 26),
    )


WILDS = {
    "savanna": Backdrop(
        _savanna,
        word_list("savanna, savannah, grassland, plain, plains, veld, safari"),
        word_list("grass, tree, plain"),
    ),
    "desert": Backdrop(_desert, word_list("desert, dune, oasis"), word_list("sand, dune, cactus")),
    "mountain": Backdrop(
        _mountain,
        word_list("mountain, mountainside, mountaintop, cliff, summit"),
        word_list("mountain, hill, path, grass"),
    ),
    "snow": Backdrop(
        _snow,
        word_list("snow, arctic, antarctica, north pole, south pole, iceberg, tundra"),
        word_list("snow, ice, mountain"),
    ),
    "cave": Backdrop(
        _cave,
        word_list("cave, cavern, den, burrow, lair, tunnel"),
        word_list("cave, den, burrow"),
        indoor=True,
    ),
    "space": Backdrop(
        _space,
        word_list("space, outer space, planet, galaxy, mars"),
        word_list("star, planet, earth, moon, crater"),
        medium="space",
    ),
}
