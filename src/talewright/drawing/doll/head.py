"""A head with its face, hair and hat, centred on the origin and turned a little to the right."""

from functools import cache, lru_cache
from typing import NamedTuple

from talewright.drawing.doll.notation import part
from talewright.drawing.doll.shapes import Part
from talewright.drawing.looks.catalogue import table
from talewright.drawing.looks.look import Look

# Features are drawn symmetrically, then slid across the skull: that is what turns the head.
_TURN = 6

_Spot = tuple[float, float, float]
"""x, y and scale."""


class Head(NamedTuple):
    behind: Part
    """What hangs behind the shoulders: long hair, a hood."""
    front: Part
    face: Part
    """Never drawn: the extent of the eyes and mouth, which staging must not cover."""


@lru_cache(maxsize=256)
def draw_head(look: Look, expression: str) -> Head:
    head = _animal(look, look.species, expression) if look.species else _person(look, expression)
    return Head(*(piece.trimmed() for piece in head))


def _person(look: Look, expression: str) -> Head:
    hat = table("hats")[look.hat]
    hair = "bald" if "head_scarf" in look.extras or look.hair == "bald" else hat.get("hair", look.hair)
    face, room = _features(expression, (0, 3, 1 if look.age in ("baby", "child") else 0.92), (0, 20, 1))
    behind = part("hair", hair, "back") + part("hair", None if hat.get("covers", True) else hair, "crown")
    front = (
        part("body", None if "head_scarf" in look.extras else "head", "ears")
        + part("body", "head", "skull")
        + (part("body", "head", "cheeks") + part("body", "head", look.age)).placed(_TURN)
        + _extras(look, "chin").placed(_TURN)
        + part("body", "head", "nose").placed(_TURN)
        + face
        + _extras(look, "lip").placed(_TURN)
        + part("hair", hair, "front")
        + _extras(look, "head")
        + _extras(look, "eyes").placed(_TURN + 3j)
        + part("hats", look.hat, "front")
    )
    return Head(part("hats", look.hat, "back") + behind, front, room)


def _animal(look: Look, species: str, expression: str) -> Head:
    animal = table("animals")[species]
    eyes = animal.get("eyes", (0, -3, 1))
    face, room = _features(expression, eyes, animal.get("mouth", (0, 20, 0.85)))
    hat = part("hats", look.hat, "front")
    if "hair" in table("hats")[look.hat]:
        hat = hat.placed(scale=1.08)
    else:
        # It perches between the ears, which say what the animal is.
        hat = hat.placed(complex(1, animal.get("hat", -7) - 7), scale=0.66)
    front = (
        part("animals", species, "ears").placed(-1)
        + part("animals", species, "skull")
        + (part("animals", species, "muzzle") + _extras(look, "chin")).placed(_TURN)
        + face
        + (part("animals", species, "nose") + _extras(look, "lip")).placed(_TURN)
        + _extras(look, "head")
        + _at(_extras(look, "eyes"), eyes)
        + hat
    )
    return Head(part("hats", look.hat, "back") + part("animals", species, "back"), front, room)


def _features(expression: str, eyes: _Spot, mouth: _Spot) -> tuple[Part, Part]:
    """Return the eyes and mouth, and the room that they need in any expression."""
    drawn = _at(part("faces", expression, "eyes"), eyes) + _at(part("faces", expression, "mouth"), mouth)
    return drawn, _at(_room("eyes"), eyes) + _at(_room("mouth"), mouth)


@cache
def _room(layer: str) -> Part:
    return sum((part("faces", face, layer) for face in table("faces")), Part()).trimmed()


def _at(feature: Part, spot: _Spot) -> Part:
    x, y, scale = spot
    return feature.placed(complex(x + _TURN, y), scale=scale)


def _extras(look: Look, layer: str) -> Part:
    return sum((part("extras", extra, layer) for extra in look.extras), Part())
