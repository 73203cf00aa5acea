"""What a backdrop may have painted on it, which has no figures to count or measure."""

from talewright.drawing.art import BUILTIN_PREFIX
from talewright.drawing.backgrounds import BACKDROPS
from talewright.story import Background

_ANYWHERE = "sun moon cloud star tree plant leaf lightning"
_INDOORS = "book clock picture lamp jar door window"
_OUTDOORS = "flower bush rock stone hill mountain fence house door window snow"
_DETAILS = {
    "bedroom": "bed pillow blanket cupboard",
    "kitchen": "fridge stove pot saucepan",
    "living-room": "sofa pillow cushion",
    "classroom": "table desk flag",
    "bathroom": "bathtub shower mat bubble",
    "clinic": "bed pillow heart",
    "street": "lamp",
    "village": "pot fruit orange palm",
    "market": "pot fruit flag apple orange banana vegetable",
    "castle": "flag",
    "park": "bench lamp",
    "garden": "apple fruit",
    "forest": "mushroom",
    "jungle": "palm coconut",
    "beach": "umbrella shell starfish palm coconut",
    "underwater": "fish starfish bubble",
    "cave": "crystal gem",
}


def may_be_painted(noun: str, background: Background) -> bool:
    place = background.art.removeprefix(BUILTIN_PREFIX)
    if place not in BACKDROPS:
        return True  # A photo.
    details = f"{_ANYWHERE} {_INDOORS if BACKDROPS[place].indoor else _OUTDOORS} {_DETAILS.get(place, '')}"
    return noun in BACKDROPS[place].shows or noun.rpartition(" ")[2] in details.split()
