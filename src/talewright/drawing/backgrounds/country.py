"""Green places: park, garden, forest, jungle, meadow and farm."""

from talewright.drawing.backgrounds import scenery as buildings
from talewright.drawing.backgrounds import scenery as plants
from talewright.drawing.backgrounds.backdrop import Backdrop, PaintContext, word_list
from talewright.drawing.svg import (
    at,
    band,
    ellipse,
    faint,
    hills,
    layers,
    line,
    path,
    puff,
    rect,
    scatter,
    stamp,
)


def _park(ctx: PaintContext) -> str:
    bench = at(
        548,
        296,
        line("M-34 0v-44M34 0v-44", "#4b5c6e", 5),
        rect(-44, -50, 88, 9, "#d9894a", 3),
        rect(-44, -37, 88, 9, "#d9894a", 3),
        rect(-48, -22, 96, 8, "#bf7239", 3),
    )
    return layers(
        faint(0.45, buildings.skyline("#b4d3e6", 290)),
        hills("#a9d98c", 222, 206, 232, 216, 204),
        plants.far_trees("#7fc283", (178, 222, 50), (216, 228, 38), (440, 236, 44), (590, 222, 54)),
        hills("#8fce6c", 258, 246, 262, 250),
        path(
            "M338 256q-60 16 0 34 70 24-40 54-70 20-110 66h290q-40-30-14-62 30-40-80-62-50-14-24-28z",
            "#f3dfae",
        ),
        plants.grass("#529f48", 280),
        plants.bush(150, 284, 0.8, "#5aae5c", "#ffc2d4"),
        buildings.street_lamp(ctx, 476, 288),
        ctx.unless_shown("bench", bench),
        plants.tree(58, 304, 1.2),
        plants.tree(660, 300, 1.1, "#6cb84f"),
        plants.bush(6, 408, 1.1, "#3f9450"),
        plants.flowers((66, 398), (88, 404), (622, 400), (648, 392), (676, 402)),
    )


def _garden(ctx: PaintContext) -> str:
    cabbages = [puff(x, 292, 13, 9, "#72c15f", 7) for x in range(520, 690, 38)]
    return layers(
        hills("#b2dc94", 216, 200, 220, 206),
        plants.far_trees("#79bd78", (270, 250, 96), (330, 250, 70), (450, 250, 84)),
        band(272, "#93d06f"),
        buildings.picket_fence(-6, 710, 278, height=66),
        plants.tree(628, 286, 1.15, fruit="#f0523f"),
        buildings.cottage(ctx, 40, 294, 1.45),
        plants.bush(176, 294, 0.85, "#4fa658", "#ff9fb9"),
        plants.flowers(*((x, 290 + x % 3 * 2) for x in range(238, 470, 29))),
        path("M492 308l14-22H710v22z", "#99683f"),
        *cabbages,
        plants.grass("#55a34a", 312),
        *(ellipse(x, y, 24, 7, "#e6dcc6") for x, y in ((44, 310), (72, 332), (112, 356), (164, 382))),
        plants.fern(690, 412, 0.8, "#3c9a55"),
        plants.flowers((18, 400), (42, 406), (622, 404)),
    )


def _distant_woods(far: str, middle: str) -> str:
    """Draw rank behind rank of trunks, paler with distance."""
    distant = "".join(f"M{x} 280V150h{7 + x % 5}V280z" for x in range(20, 700, 47))
    crowns = [puff(x, 150 - x % 37, 48, 34, far, 8) for x in range(0, 760, 88)]
    return faint(0.85, hills(far, 236, 224, 240, 226), path(distant, far), *crowns) + hills(
        middle, 268, 254, 270, 256
    )


def _near_tree(x: float, bark: str) -> str:
    """Draw a near tree so tall that only its trunk and lowest leaves are in view."""
    trunk = path("M-46 0q24-14 24-70V-340h50v150l52-50 10 12-62 72q-2 130 26 156z", bark)
    grain = faint(0.25, line("M-6-30v-60M10-110v-50M-8-170v-70M12-40v-28", "#3d2415", 2.5))
    return at(x, 322, trunk, grain, flip=x > 350)


def _forest(ctx: PaintContext) -> str:
    return layers(
        _distant_woods("#9fd0a4", "#7fbf78"),
        plants.pine(232, 272, 0.78, "#55a377"),
        plants.tree(462, 272, 0.74, "#6bb36a"),
        plants.pine(552, 280, 0.95, "#3f9169"),
        plants.tree(142, 282, 0.9, "#58a85e"),
        hills("#78b95c", 292, 282, 290, 284),
        path("M330 288q-30 30-110 52-70 24-90 70h400q-10-50-90-76-60-20-66-46z", "#d9c08a"),
        plants.grass("#3f8741", 300),
        _near_tree(34, "#83553a"),
        _near_tree(672, "#774c34"),
        puff(40, 22, 130, 62, "#2f8650", 12),
        puff(660, 16, 120, 66, "#2f8650", 12),
        puff(190, -14, 90, 40, "#459b55", 10),
        puff(-4, 40, 70, 44, "#459b55", 8),
        puff(700, 30, 70, 50, "#459b55", 8),
        plants.bush(606, 322, 0.8, "#3d9150", "#f0604f"),
        plants.toadstool(96, 330),
        plants.toadstool(118, 334, 0.65),
        plants.fern(10, 412, 0.95),
        plants.fern(694, 414, 0.9),
    )


def _jungle(ctx: PaintContext) -> str:
    vines = "M60 40q70 110 170-40M470-5q80 130 180 40M136 40q-12 60 4 110M584 50q14 50-4 96"
    return layers(
        _distant_woods("#86cba4", "#5fb27a"),
        plants.palm(190, 280, 0.8),
        plants.palm(530, 280, 0.9),
        *(plants.fern(x, 292, 0.7 + x % 3 / 8, "#3c9d68") for x in (130, 262, 440, 580)),
        hills("#6db456", 292, 284, 292, 282),
        faint(0.5, ellipse(350, 352, 250, 42, "#c5cd72")),
        plants.grass("#337d40", 300),
        _near_tree(24, "#7a5238"),
        _near_tree(680, "#6f4a33"),
        line(vines, "#3b8a48", 5),
        puff(50, 6, 140, 56, "#22794f", 12),
        puff(664, 6, 130, 56, "#22794f", 12),
        at(120, -14, plants.fern(0, 0, 0.95), rotate=170),
        at(596, -18, plants.fern(0, 0, 0.9), rotate=195),
        plants.fern(4, 412, 1.3, "#1f7a52"),
        plants.fern(698, 414, 1.25, "#1f7a52"),
        plants.flowers((78, 402), (100, 408), (618, 404)),
    )


def _meadow(ctx: PaintContext) -> str:
    return layers(
        hills("#b5dcc2", 196, 172, 214, 186, 206),
        hills("#b4dc86", 214, 240, 226, 200),
        plants.far_trees("#76bb72", (70, 226, 44), (104, 232, 32), (560, 222, 40), (596, 214, 50)),
        hills("#97d168", 272, 252, 268, 258),
        buildings.rail_fence(-10, 190, 290),
        plants.tree(640, 300, 1.05),
        hills("#88c85e", 318, 332, 314, 326),
        plants.grass("#4d9a43", 284, 34),
        faint(0.9, stamp("h.1", "#fffbe8", 5, scatter(26, 0, 280, 700, 396))),
        faint(0.9, stamp("h.1", "#ffd84d", 5, scatter(18, 0, 290, 700, 396))),
        plants.flowers((16, 396), (40, 404), (66, 396), (92, 406), (630, 402), (656, 394), (682, 404)),
    )


def _farm(ctx: PaintContext) -> str:
    barn = at(
        96,
        292,
        rect(66, -150, 46, 150, "#cfd6dd"),
        path("M64-150a25 25 0 0 1 50 0z", "#7f97ad"),
        path("M-80 0v-104l30-48L0-176l50 24 30 48V0z", "#d6503f"),
        faint(0.15, line("M-60 0v-130M-44 0v-150M44 0v-150M60 0v-130", "#3d0f0a")),
        line("M-86-98l34-56L0-179l52 25 34 56", "#6e4639", 10),
        rect(-36, -78, 72, 78, "#a83a30"),
        line("M-36 0v-78h72V0L-36-78M-36 0l72-78", buildings.TRIM, 4),
        buildings.pane(ctx, -12, -136),
    )
    haystack = at(
        644,
        306,
        path("M-54 0q2-74 54-78 52 4 54 78z", "#f3c853"),
        faint(0.6, stamp("l-2 11", "#c9962e", 2, scatter(12, -34, -58, 34, -14))),
    )
    furrows = "".join(f"M{x} 232l{(x - 420) * 0.45:.0f} 34" for x in range(260, 700, 26))
    return layers(
        hills("#b3dba0", 200, 188, 212, 184, 198),
        plants.far_trees("#7cbb7c", (330, 214, 34), (356, 216, 26), (660, 204, 44)),
        buildings.cottage(ctx, 560, 214, 0.36),
        hills("#ecd479", 236, 226, 216, 214),
        faint(0.5, line(furrows, "#c9a548", 2.5)),
        hills("#98cf6b", 268, 262, 266, 260),
        buildings.rail_fence(190, 710, 290),
        path("M56 292h84q120 30 330 36 120 10 60 82H90q10-60-34-118z", "#e3c592"),
        barn,
        haystack,
        plants.grass("#58a047", 304, 18),
        plants.speckles("#b8935c", 336, 16),
        plants.flowers((20, 398), (44, 404), (660, 400), (684, 394)),
    )


COUNTRY = {
    "park": Backdrop(
        _park, word_list("park, playground, picnic, schoolyard, zoo"), word_list("grass, path, tree, bush")
    ),
    "garden": Backdrop(
        _garden,
        word_list("garden, yard, backyard, lawn, orchard, courtyard"),
        word_list("grass, fence, house, tree, flower, bush"),
    ),
    "forest": Backdrop(
        _forest,
        word_list("forest, woods, woodland, grove, clearing, glade"),
        word_list("tree, bush, grass, path"),
    ),
    "jungle": Backdrop(_jungle, word_list("jungle, rainforest"), word_list("tree, vine, grass, plant")),
    "meadow": Backdrop(
        _meadow,
        word_list("meadow, field, pasture, countryside, hill, hillside, valley"),
        word_list("grass, hill, flower"),
    ),
    "farm": Backdrop(
        _farm,
        word_list("farm, farmyard, barn, barnyard, stable, ranch, coop"),
        word_list("barn, fence, field, hay, haystack, grass"),
    ),
}
