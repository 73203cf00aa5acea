"""The colour of each named paint, for one look."""

from talewright.draw.colours import COLOURS, brightness, mix
from talewright.draw.doll.cupboard import table
from talewright.draw.doll.look import HAIR_COLOURS, SKIN_TONES, Look

_INK = "#2A1A1F"
_WHITE = "#FFFFFF"
_SHADE = "#3A1430"


class _Palette(dict[str, str]):
    def __missing__(self, name: str) -> str:
        darker = {"-": True, "+": False}[name[-1]]
        self[name] = mix(self[name[:-1]], _SHADE, 0.13) if darker else mix(self[name[:-1]], _WHITE, 0.3)
        return self[name]


def paint(svg: str, look: Look) -> str:
    """Replace the names of paints with their colours."""
    skin = (COLOURS | SKIN_TONES)[look.skin]
    palette = _Palette(
        ink=_INK,
        white=_WHITE,
        gold="#FFC83D",
        pink="#FF9DB0",
        tear="#6CCBFF",
        iris=mix(COLOURS[look.eyes], _INK, 0.25) if look.eyes else _INK,
        hair=(COLOURS | HAIR_COLOURS)[look.hair_colour],
        top=COLOURS[look.top_colour],
        bottom=COLOURS[look.bottom_colour],
        shoes=COLOURS[look.shoes_colour],
        hat=COLOURS[look.hat_colour or table("hats")[look.hat].get("colour", "red")],
    )
    for extra, colour in look.extras.items():
        palette[extra] = COLOURS[colour or table("extras")[extra].get("colour", "red")]
    own: dict[str, str] = {}
    if look.species:
        animal = table("animals")[look.species]
        natural = look.colour in (None, animal["coats"][0])
        skin = animal["fur"] if natural else mix(COLOURS[str(look.colour)], "#B8A8A0", 0.14)
        own = animal.get("paints", {}) if natural else {}
    dark = brightness(skin) < 0.27
    palette.update(
        skin=skin,
        limbs=skin,
        paws=own.get("limbs", skin),
        belly=mix(skin, "#FFF6E6", 0.65),
        mark=mix(skin, _INK, 0.5),
        cheek=mix(skin, "#FF5A6E", 0.33),
        lash="#EFE6E6" if dark else _INK,
        brow="#B9AEB2" if dark else mix(skin, _INK, 0.78),
        trim=mix(palette["top"], _WHITE if brightness(palette["top"]) < 0.85 else "#5B8DD6", 0.7),
    )
    palette.update(own)
    return svg.format_map(palette)
