"""The notation in which looks/parts/ draws hair, hats, faces, clothes and animals.

A drawing has one shape a line, back to front: a paint, then one of

    oval X Y RX RY [DEGREES]
    ring X Y RADIUS WIDTH
    cloud X Y RX RY BUMPS
    line X Y PULL_X PULL_Y END_X END_Y WIDTH [END_WIDTH]
    M... (path data with absolute M, L, Q, C and Z)

"both" before the paint adds the shape's mirror image about x = 0. "faint" makes it a blush or a crease,
which line art leaves out. "use TABLE/ENTRY/LAYER" copies a drawing.
A paint is a hex colour or a name from the palette; "top-" is a shade darker and "top+" a shade lighter.
"""

from functools import cache

from talewright.drawing.doll import shapes
from talewright.drawing.doll.shapes import Part
from talewright.drawing.looks.catalogue import table


@cache
def part(name: str, entry: str | None, layer: str) -> Part:
    """Return one layer of an entry, or nothing if it has no such layer."""
    drawing = table(name)[entry].get(layer, "") if entry else ""
    return sum((_shape(line.split()) for line in drawing.splitlines()), Part()).trimmed()


def _shape(words: list[str]) -> Part:
    match words:
        case ["use", address]:
            return part(*address.split("/"))
        case ["both", *rest]:
            half = _shape(rest)
            return half + half.stretched(-1, 1)
        case ["faint", *rest]:
            solid = _shape(rest)
            return Part(f'<g opacity=".6">{solid.svg}</g>', solid.outline)
        case [paint, "oval" | "ring" | "cloud" | "line" as kind, *numbers]:
            return _figure(paint, kind, *map(float, numbers))
        case _:
            return shapes.path(words[0], " ".join(words[1:]))


def _figure(paint: str, kind: str, x: float, y: float, a: float, b: float, *more: float) -> Part:
    at = complex(x, y)
    if kind == "ring":
        return shapes.ring(paint, at, a, b)
    if kind == "cloud":
        return shapes.cloud(paint, at, a, b, int(more[0]))
    if kind == "line":
        return shapes.line(paint, at, complex(a, b), complex(more[0], more[1]), more[2], more[-1])
    return shapes.oval(paint, 0, a, b).placed(at, more[0]) if more else shapes.oval(paint, at, a, b)
