"""A head with its face, hair and hat, centred on the origin and turned a little to the right."""

from typing import NamedTuple

from talewright.draw.doll.cupboard import part, table
from talewright.draw.doll.look import Look
from talewright.draw.doll.shapes import Part

# Features are drawn symmetrically, then slid across the skull: that is what turns the head.
_TURN = 6


class Head(NamedTuple):
    behind: Part
    """What hangs behind the shoulders: long hair, a hood."""
    front: Part
    face: Part
    """Eyes and mouth, which are also in `front`: what staging must not cover."""


def draw_head(look: Look, expression: str) -> Head:
    return _animal(look, look.species, expression) if look.species else _person(look, expression)


def _person(look: Look, expression: str) -> Head:
    covered = "head_scarf" in look.extras or table("hats")[look.hat].get("hides_hair")
    hair = "bald" if covered else look.hair
    hatless = not table("hats")[look.hat].get("covers", True)
    eyes, mouth = part("faces", expression, "eyes"), part("faces", expression, "mouth")
    face = eyes.placed(_TURN + 3j) + mouth.placed(_TURN + 20j)
    behind = part("hair", hair, "back") + part("hair", hair if hatless else None, "crown")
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
    return Head(part("hats", look.hat, "back") + behind + _extras(look, "nape"), front, face)


def _animal(look: Look, species: str, expression: str) -> Head:
    animal = table("animals")[species]
    eyes_at, eyes_scale = _spot(animal.get("eyes", (0, -3, 1)))
    mouth_at, mouth_scale = _spot(animal.get("mouth", (0, 20, 0.85)))
    face = part("faces", expression, "eyes").placed(eyes_at, scale=eyes_scale)
    face += part("faces", expression, "mouth").placed(mouth_at, scale=mouth_scale)
    front = (
        part("animals", species, "ears").placed(-1)
        + part("animals", species, "skull")
        + (part("animals", species, "muzzle") + _extras(look, "chin")).placed(_TURN)
        + face
        + (part("animals", species, "nose") + _extras(look, "lip")).placed(_TURN)
        + _extras(look, "head")
        + _extras(look, "eyes").placed(eyes_at, scale=eyes_scale)
        + part("hats", look.hat, "front").placed(complex(0, animal.get("hat", -7)), scale=0.88)
    )
    return Head(part("hats", look.hat, "back") + part("animals", species, "back"), front, face)


def _spot(numbers: tuple[float, float, float]) -> tuple[complex, float]:
    x, y, scale = numbers
    return complex(x + _TURN, y), scale


def _extras(look: Look, layer: str) -> Part:
    return sum((part("extras", extra, layer) for extra in look.extras), Part())
