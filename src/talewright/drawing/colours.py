"""Colour words, and changing the colours of a drawing."""

import colorsys
import re
from collections.abc import Callable
from functools import lru_cache

from talewright.errors import StoryError

COLOURS: dict[str, str] = {
    "red": "#e8403a",
    "orange": "#ff8c32",
    "yellow": "#fcd03f",
    "green": "#4cb653",
    "blue": "#3a8fe6",
    "purple": "#9560d0",
    "pink": "#ff8fbf",
    "brown": "#96603f",
    "black": "#45414d",
    "white": "#f7f5f0",
    "grey": "#a0a3ab",
    "gray": "#a0a3ab",
    "gold": "#f2b630",
    "golden": "#f2b630",
    "silver": "#c5cad3",
    "violet": "#8a63dd",
    "indigo": "#4b4bb0",
    "lilac": "#c3a3e8",
    "turquoise": "#35c9c3",
    "teal": "#219a97",
    "navy": "#2d437f",
    "scarlet": "#ee3524",
    "crimson": "#c91f45",
    "maroon": "#8a2a3c",
    "ginger": "#dd7a33",
    "cream": "#fbeecb",
    "beige": "#e3cda6",
}

_HEX = re.compile(r"#[0-9a-fA-F]{6}\b|#[0-9a-fA-F]{3}\b")
_PAINT = re.compile(rf'(?<=fill=")(?:{_HEX.pattern})|(?<=stroke=")(?:{_HEX.pattern})')


def colour_code(colour: str) -> str:
    """Return the hex code of a colour word, or of a hex code."""
    word = colour.strip().casefold()
    if _HEX.fullmatch(word):
        return _to_hex(*to_rgb(word))
    if word not in COLOURS:
        raise StoryError(
            f'There is no colour "{colour}". Use a code such as #e8403a, or one of {", ".join(COLOURS)}.'
        )
    return COLOURS[word]


@lru_cache(maxsize=4096)
def to_rgb(code: str) -> tuple[float, float, float]:
    """Return red, green and blue, from 0 to 1."""
    digits = code[1:] if len(code) == 7 else "".join(digit * 2 for digit in code[1:])
    red, green, blue = bytes.fromhex(digits)
    return red / 255, green / 255, blue / 255


def brightness(code: str) -> float:
    red, green, blue = to_rgb(code)
    return 0.3 * red + 0.59 * green + 0.11 * blue


def mix(one: str, other: str, share: float) -> str:
    """Interpolate linearly from `one` (share 0) to `other` (share 1)."""
    return _to_hex(*(a + (b - a) * share for a, b in zip(to_rgb(one), to_rgb(other), strict=True)))


def map_colours(svg: str, change: Callable[[str], str]) -> str:
    """Change every fill and stroke that is written as a hex code."""
    return _PAINT.sub(lambda match: change(match[0]), svg)


def tint(svg: str, light: str) -> str:
    """Multiply every colour by the colour of the light. White changes nothing."""
    return svg if light == "#ffffff" else map_colours(svg, lambda code: _multiply(code, light))


def recolour(svg: str, main: str, new: str) -> str:
    """Give a drawing a new main colour. Its shades follow; eyes, wheels and the like stay as they are."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*to_rgb(new))

    def change(code: str) -> str:
        if not _is_shade(code, main):
            return code
        step = brightness(code) - brightness(main)
        # Where there is no room to go lighter or darker, a shade goes the other way and so still shows.
        shade = lightness + step * 0.7 if 0.16 < lightness + step * 0.7 < 0.97 else lightness - step * 0.4
        return _to_hex(*colorsys.hls_to_rgb(hue, min(max(shade, 0), 1), saturation))

    return map_colours(svg, change)


def _is_shade(code: str, main: str) -> bool:
    if code == main:
        return True
    hue, saturation, _ = colorsys.rgb_to_hsv(*to_rgb(code))
    main_hue, main_saturation, _ = colorsys.rgb_to_hsv(*to_rgb(main))
    if brightness(code) < 0.2 or code == "#ffffff":
        return False
    if main_saturation < 0.18:
        return saturation < main_saturation + 0.15 and abs(brightness(code) - brightness(main)) < 0.35
    hue_gap = abs(hue - main_hue)
    return saturation >= 0.18 and min(hue_gap, 1 - hue_gap) < 0.075


@lru_cache(maxsize=4096)
def _multiply(code: str, light: str) -> str:
    return _to_hex(*(a * b for a, b in zip(to_rgb(code), to_rgb(light), strict=True)))


def _to_hex(*parts: float) -> str:
    return "#" + bytes(round(part * 255) for part in parts).hex()
