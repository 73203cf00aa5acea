"""A character's validated `Look`, and the tables in parts/ that list and draw what a look may name."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import JsonValue

from talewright.drawing.colours import COLOURS
from talewright.errors import StoryError

Entry = dict[str, Any]

SKIN_TONES = {
    "pale": "#FFE3CF",
    "light": "#FBD0AE",
    "olive": "#E3B583",
    "tan": "#D69E6E",
    "light brown": "#C0875A",
    "brown": "#A16A43",
    "dark brown": "#885737",
    "black": "#70462F",
}
HAIR_COLOURS = {
    "black": "#2E2430",
    "dark brown": "#4A2F25",
    "brown": "#6F4429",
    "light brown": "#9C6B3E",
    "auburn": "#96412A",
    "red": "#D2572B",
    "ginger": "#E27D32",
    "blond": "#F0C35A",
    "grey": "#B4B2BA",
    "white": "#ECEAEE",
}
AGES = ("baby", "child", "adult", "elder")
SIZES = {"tiny": 0.7, "small": 0.87, "medium": 1.0, "big": 1.12, "giant": 1.3}
BOTTOMS = ("trousers", "shorts", "skirt", "mermaid tail", "none")


@cache
def parts_table(name: str) -> dict[str, Entry]:
    """Return the entries of a TOML file or folder in parts/. An entry inherits the one that it is `like`."""
    folder = files(__package__) / "parts" / name
    sources = folder.iterdir() if folder.is_dir() else [files(__package__) / "parts" / f"{name}.toml"]
    entries: dict[str, Entry] = {}
    for source in sorted(sources, key=str):
        if source.name.endswith(".toml"):
            entries |= tomllib.loads(source.read_text(encoding="utf-8"))

    def inherit(entry: Entry) -> Entry:
        return inherit(entries[entry["like"]]) | {"also": ""} | entry if "like" in entry else entry

    return {key: inherit(entry) for key, entry in entries.items()}


@cache
def allowed_values() -> dict[str, Collection[str]]:
    """Return the words that each key of a look may hold, apart from the extras."""
    return {
        "age": AGES,
        "size": SIZES,
        "species": parts_table("animals"),
        "skin": SKIN_TONES | COLOURS,
        "colour": COLOURS,
        "eyes": COLOURS,
        "hair": parts_table("hair"),
        "hair_colour": HAIR_COLOURS | COLOURS,
        "top": parts_table("tops"),
        "top_colour": COLOURS,
        "pattern": parts_table("patterns"),
        "bottom": BOTTOMS,
        "bottom_colour": COLOURS,
        "shoes": parts_table("feet"),
        "shoes_colour": COLOURS,
        "hat": parts_table("hats"),
        "hat_colour": COLOURS,
    }


@dataclass(frozen=True)
class Look:
    age: str = "child"
    size: str = "medium"
    species: str | None = None
    skin: str = "light brown"
    colour: str | None = None
    eyes: str | None = None
    hair: str = "short"
    hair_colour: str = "dark brown"
    top: str = "shirt"
    top_colour: str = "red"
    pattern: str = "plain"
    bottom: str = "trousers"
    bottom_colour: str = "blue"
    shoes: str = "shoes"
    shoes_colour: str = "brown"
    hat: str = "none"
    hat_colour: str | None = None
    extras: Mapping[str, str | None] = field(default_factory=dict, hash=False)
    """Glasses, a scarf, a wheelchair and so on, each with its colour if it has been given one."""


def validate_look(name: str, look: Mapping[str, JsonValue]) -> Look:
    """Check a character's look. Unknown keys are ignored, since a later release may have written them."""
    words = {
        key: require_choice(look[key], allowed, f'{name}\'s "{key}"')
        for key, allowed in allowed_values().items()
        if look.get(key) is not None
    }
    extras = {
        key: None
        if look[key] is True
        else require_choice(look[key], COLOURS, f'{name}\'s "{key}"', "true, false, ")
        for key in parts_table("extras")
        if look.get(key) not in (None, False)
    }
    if "species" in words:
        return Look(**{"top": "none", "bottom": "none", "shoes": "none"} | words, extras=extras)
    # A person is never drawn undressed.
    if words.get("top") == "none":
        words["top"] = "vest"
    if words.get("bottom") == "none" and not covers_hips(words.get("top", "shirt")):
        words["bottom"] = "shorts"
    return Look(**words, extras=extras)


def covers_hips(top: str) -> bool:
    """Whether a top needs no trousers or skirt under it, like a dress or dungarees."""
    return "legs" in parts_table("tops")[top] or parts_table("tops")[top].get("skirt", 0) >= 0.5


def require_choice(value: JsonValue, allowed: Collection[str], what: str, also: str = "") -> str:
    """Return the value in lower case if it is allowed, or raise an error that lists what is."""
    word = str(value).strip().lower()
    if word not in allowed:
        raise StoryError(
            f'{what} is "{value}", which cannot be drawn. Use one of: {also}{", ".join(allowed)}.'
        )
    return word
