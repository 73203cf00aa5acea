"""The colours of the pages around the pictures."""

import zlib
from dataclasses import dataclass

from talewright.drawing.backgrounds import backdrop_of
from talewright.story import Background


@dataclass(frozen=True)
class Palette:
    cover: str
    lettering: str
    """The title and author, on the cover's colour."""
    accent: str
    """Headings and page numbers, on white or on the tint."""
    tint: str


COLOURING = Palette("#ffffff", "#222222", "#222222", "#ffffff")
_NIGHT = Palette("#2f3577", "#ffe9a8", "#2f3577", "#eeeffa")
_WATER = Palette("#12707f", "#fff8e3", "#0f6673", "#e7f5f6")
_OTHERS = (
    Palette("#b8432f", "#fff8e3", "#a93b29", "#fdf0e8"),
    Palette("#34703f", "#fff8e3", "#2f6839", "#eef6e8"),
    Palette("#86397a", "#fff8e3", "#86397a", "#f9eef6"),
    Palette("#245ea8", "#fff8e3", "#245ea8", "#ebf2fc"),
)


def palette_for(cover: Background) -> Palette:
    """Follow the cover's place, not the title, so that a book keeps its colours when it is renamed."""
    place = backdrop_of(cover)
    if cover.time == "night" or (place and place.medium == "space"):
        return _NIGHT
    if place and place.water:
        return _WATER
    return _OTHERS[zlib.crc32(cover.art.encode("utf-8")) % len(_OTHERS)]
