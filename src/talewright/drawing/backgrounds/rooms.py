"""Indoor places: the rooms of a home, a classroom, a library and a clinic."""

from talewright.drawing.backgrounds import furniture
from talewright.drawing.backgrounds.backdrop import Backdrop, View, words
from talewright.drawing.backgrounds.buildings import bunting
from talewright.drawing.backgrounds.furniture import WHITE, WOOD, cupboard, room
from talewright.drawing.shapes import (
    at,
    circle,
    ellipse,
    faint,
    layers,
    line,
    path,
    rect,
    scatter,
    star,
    strew,
)

_STEEL = "#aab6c4"
_STRIPES = path("".join(f"M{x} 0h20v280h-20z" for x in (*range(8, 270, 44), *range(426, 700, 44))), WHITE)


def _wall_tiles(top: int) -> str:
    rows = "".join(f"M-10 {y}h720" for y in range(top + 24, 275, 24))
    return faint(0.5, line(rows + "".join(f"M{x} {top}V275" for x in range(0, 700, 28)), WHITE, 1.5))


def _bedroom(view: View) -> str:
    bed = at(
        6,
        312,
        rect(0, -116, 16, 116, WOOD, 8),
        rect(12, -62, 190, 40, WHITE, 8),
        rect(18, -80, 54, 26, "#ffffff", 12),
        path("M66-70h122q12 0 12 12v42H66z", "#f08f86"),
        rect(62, -72, 20, 56, "#ffd9c9", 6),
        faint(0.7, strew("h.1", WHITE, 7, scatter(9, 92, -60, 188, -24))),
        rect(194, -82, 14, 82, WOOD, 7),
    )
    wallpaper = [star(x, y, 7, WHITE) for x, y in scatter(26, 10, 14, 690, 190) if not 270 < x < 430]
    return layers(
        room("#b9d7ee", "#e2b784", pattern="".join(wallpaper), dado="#9cc0e3"),
        furniture.curtains("#ffcf66"),
        furniture.rug("#8ccbb4"),
        furniture.painting(130, 104),
        furniture.shelf(462, 112, 100),
        furniture.books(472, 112, 5),
        circle(546, 102, 10, "#f2665a"),
        cupboard(590, 302, 104, 206, "#e0a56c"),
        cupboard(490, 298, 76, 62, "#f3c98b"),
        furniture.lamp(view, 528, 236),
        view.unless("bed", bed),
    )


def _kitchen(view: View) -> str:
    stove = at(
        118,
        298,
        rect(0, -92, 84, 92, "#f6f1e7", 4),
        rect(10, -62, 64, 46, "#66708a", 5),
        line("M16-69h52", _STEEL, 3),
        *(circle(x, -81, 3.6, "#e8665a") for x in (18, 34, 50, 66)),
        rect(18, -120, 46, 28, "#e8665a", 5),
        line("M12-121h58M41-127v4", "#b8483f", 5),
    )
    fridge = at(
        596,
        302,
        rect(0, -196, 96, 196, "#e3f1f2", 10),
        line("M2-128h92", "#b5ccd1", 2.5),
        line("M13-168v26M13-114v36", _STEEL, 5),
        rect(44, -108, 32, 38, "#fff3c4"),
        star(60, -88, 10, "#f2884b"),
    )
    return layers(
        room("#ffe7ae", "#e9c9a4", dado="#bfe3d9", tiled=True),
        _wall_tiles(206),
        furniture.curtains("#f08272"),
        cupboard(-6, 122, 170, 78, "#7fc0b0", 3),
        cupboard(-6, 298, 124, 84, "#7fc0b0"),
        rect(-8, 206, 128, 9, WOOD, 3),
        furniture.jars(20, 206, "#f2a04b", "#c96a7a"),
        view.unless("stove", stove),
        cupboard(470, 298, 122, 84, "#7fc0b0"),
        rect(466, 206, 128, 9, WOOD, 3),
        line("M534 204v-24q0-12-12-12t-12 10", _STEEL, 5),
        furniture.shelf(466, 108, 110),
        furniture.jars(482, 108, "#e8665a", "#f5c04a", "#8fc46a"),
        view.unless("fridge", fridge),
        furniture.clock(644, 58, "#e8665a"),
        furniture.pendant(view, 214, "#f2a04b"),
    )


def _living_room(view: View) -> str:
    sofa = at(
        128,
        306,
        rect(-88, -10, 10, 10, "#7a5238"),
        rect(78, -10, 10, 10, "#7a5238"),
        rect(-92, -108, 184, 80, "#4f9fae", 22),
        rect(-90, -50, 180, 42, "#66b5c2", 10),
        at(-50, -68, rect(-19, -19, 38, 38, "#ffcf66", 8), turn=-10),
        rect(-108, -72, 28, 64, "#438e9c", 13),
        rect(80, -72, 28, 64, "#438e9c", 13),
    )
    return layers(
        room("#f9d9b8", "#cf9d6b", pattern=_STRIPES),
        furniture.curtains("#d9705f"),
        furniture.rug("#e08a72"),
        furniture.painting(92, 110),
        furniture.painting(170, 92, "#6f9fc4"),
        view.unless("sofa", sofa),
        furniture.bookcase(640, 300),
        furniture.lamp(view, 552, 298, 146),
        furniture.house_plant(484, 298, 0.85),
        furniture.clock(640, 62, "#4f9fae"),
    )


def _desk(x: float) -> str:
    legs = line("M-42 0v-56M42 0v-56", "#6f87a3", 6)
    return at(
        x,
        312,
        legs,
        rect(-44, -58, 88, 18, "#cf9458"),
        rect(-54, -66, 108, 10, "#eab97a", 4),
        rect(-24, -74, 40, 8, "#58a9d6", 2),
    )


def _classroom(view: View) -> str:
    sums = (
        "M62 104l6-5v28M86 114h16m-8-8v16M116 104q14-10 16 3 0 8-15 20h17M148 110h14m-14 9h14M178 "
        "102q16-5 13 6l-7 5q14 3 7 12-6 5-14 0"
    )
    board = rect(26, 66, 216, 122, WOOD, 5) + rect(34, 74, 200, 104, "#3f7a66") + line(sums, WHITE, 2.5)
    pinned = [
        at(x, y, rect(-20, -25, 40, 50, WHITE), drawing, turn=turn)
        for x, y, turn, drawing in (
            (492, 122, -5, star(0, 0, 14, "#ffc233", 8, 0.65)),
            (548, 128, 4, path("M-11 14V-2L0-14 11-2v16z", "#e8665a")),
        )
    ]
    return layers(
        room("#fdeebb", "#d9b283", dado="#a9d6a4"),
        board,
        faint(0.5, line("M56 154q30-10 60 0t60 0", WHITE)),
        rect(460, 84, 120, 82, "#dcae7a", 5),
        *pinned,
        bunting(-10, 280, 12, 14),
        bunting(420, 710, 12, 14),
        furniture.clock(644, 92, "#58a9d6"),
        furniture.bookcase(646, 298, 2),
        furniture.house_plant(646, 198, 0.55),
        view.unless("table", _desk(70) + _desk(520)),
    )


def _library(view: View) -> str:
    return layers(
        room("#cfe3c4", "#c9976a", dado="#a9c9a4"),
        furniture.curtains("#c96a6a"),
        furniture.rug("#7f9fd6"),
        furniture.bookcase(50, 300, 5),
        furniture.bookcase(160, 300, 4),
        furniture.bookcase(650, 300, 5),
        furniture.bookcase(540, 300, 3),
        furniture.lamp(view, 540, 154),
        furniture.house_plant(160, 108, 0.55),
    )


def _basin(x: float) -> str:
    mirror = ellipse(0, -186, 36, 44, "#f5c04a") + ellipse(0, -186, 30, 38, "#e1f4fb")
    bowl = path("M-12 0l3-66H9l3 66z", "#eef2f6") + path("M-48-96h96q-4 36-48 36t-48-36z", "#ffffff")
    return at(
        x,
        300,
        mirror,
        faint(0.9, line("M-14-192l16-16M-10-178l24-24", "#ffffff", 3)),
        line("M0-98v-16q0-8 12-6", _STEEL, 5),
        bowl,
        rect(-52, -100, 104, 8, "#eef2f6", 4),
    )


def _bathroom(view: View) -> str:
    foam = [circle(x, -86, 12 + x % 7, "#f4fcff") for x in (-54, -31, -8, 18, 44)]
    tub = at(
        124,
        312,
        line("M-90-80v-130q0-20 22-20t22 14", _STEEL, 5),
        path("M-62-204a16 14 0 0 1 32 0z", _STEEL),
        *foam,
        line("M-62-14l-6 12M62-14l6 12", "#f5c04a", 9),
        path("M-100-78h200q0 68-52 68h-96q-52 0-52-68z", "#ffffff"),
        rect(-108, -84, 216, 12, "#e6edf5", 6),
    )
    towel = (
        line("M452 150h60", _STEEL, 4) + rect(462, 146, 40, 62, "#f59aa8", 4) + rect(462, 190, 40, 6, WHITE)
    )
    return layers(
        room("#d5f0ee", "#b9d3e8", dado="#8fd0dc", tiled=True),
        _wall_tiles(206),
        furniture.pendant(view, 214, "#f5c04a"),
        rect(250, 332, 220, 44, "#ffd98a", 20),
        view.unless("bathtub", tub),
        towel,
        _basin(606),
        furniture.jars(624, 200, "#f59aa8"),
        furniture.house_plant(684, 306, 0.7),
    )


def _clinic(view: View) -> str:
    couch = at(
        118,
        308,
        line("M-76 0v-56M76 0v-56", _STEEL, 7),
        rect(-96, -74, 192, 22, "#5fb5c9", 9),
        at(-66, -82, rect(-28, -9, 56, 18, "#ffffff", 9), turn=10),
    )
    cabinet = rect(590, 74, 84, 74, "#ffffff", 6) + path(
        "M624 88h16v15h15v16h-15v15h-16v-15h-15v-16h15z", "#4cb67a"
    )
    heart = path("M0 16C-34-6-12-28 0-10 12-28 34-6 0 16z", "#f0707a")
    ruler = rect(474, 110, 26, 165, "#ffdd7a") + line(
        "".join(f"M474 {y}h11" for y in range(124, 270, 18)), "#a9803a"
    )
    return layers(
        room("#e0f2ea", "#cfdbe6", dado="#a9dccf", tiled=True),
        furniture.curtains("#8fc4e8"),
        at(92, 112, rect(-34, -42, 68, 84, "#ffffff", 4), heart),
        furniture.pendant(view, 204, "#5fb5c9"),
        view.unless("bed", couch),
        ruler,
        cabinet,
        cupboard(540, 300, 156, 88, "#8fc4e8", 3),
        rect(534, 206, 168, 9, "#ffffff", 3),
        furniture.jars(566, 206, "#f5c04a", "#f59aa8", "#8fd0a4"),
    )


ROOMS = {
    name: Backdrop(paint, words(cues), words(f"wall, floor, window, {shows}"), indoor=True, ground=(320, 388))
    for name, paint, cues, shows in (
        ("bedroom", _bedroom, "bedroom, nursery, bed, bedtime", "curtain, rug, lamp, wardrobe, shelf"),
        (
            "kitchen",
            _kitchen,
            "kitchen, dining room, bakery, restaurant, cafe",
            "cupboard, sink, shelf, counter",
        ),
        (
            "living-room",
            _living_room,
            "living room, sitting room, lounge, home, house, room, apartment",
            "rug, shelf, lamp",
        ),
        (
            "classroom",
            _classroom,
            "classroom, school, class, kindergarten, preschool",
            "blackboard, board, shelf",
        ),
        ("library", _library, "library, bookshop, bookstore, office, museum", "shelf, bookshelf, rug"),
        ("bathroom", _bathroom, "bathroom, bath, washroom, shower, sink", "sink, mirror, towel, tap"),
        ("clinic", _clinic, "clinic, hospital, surgery, dentist, ward", "cupboard"),
    )
}
