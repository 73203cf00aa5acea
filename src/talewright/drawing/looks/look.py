"""The tables in parts/: every hair style, hat, garment and animal that a look may name, with its drawing."""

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


@cache
def parts_table(name: str) -> dict[str, Entry]:
    """Return the entries of a file or a folder. One that is `like` another starts as its copy."""
    folder = files(__package__) / "parts" / name
    sources = folder.iterdir() if folder.is_dir() else [files(__package__) / "parts" / f"{name}.toml"]
    entries: dict[str, Entry] = {}
    for source in sorted(sources, key=str):
        if source.name.endswith(".toml"):
            entries |= tomllib.loads(source.read_text(encoding="utf-8"))

    def whole(entry: Entry) -> Entry:
        return whole(entries[entry["like"]]) | {"also": ""} | entry if "like" in entry else entry

    return {key: whole(entry) for key, entry in entries.items()}


# MERGED A character's look: the words it may hold, checked and with defaults filled in.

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
        words = {"top": "none", "bottom": "none", "shoes": "none"} | words
    elif words.get("top") == "none":
        words["top"] = "vest"
    if (
        "species" not in words
        and words.get("bottom") == "none"
        and not covers_hips(words.get("top", "shirt"))
    ):
        words["bottom"] = "shorts"
    return Look(**words, extras=extras)


def covers_hips(top: str) -> bool:
    """Say whether a top is decent by itself, as a dress or dungarees are."""
    return "legs" in parts_table("tops")[top] or parts_table("tops")[top].get("skirt", 0) >= 0.5


def require_choice(value: JsonValue, allowed: Collection[str], what: str, also: str = "") -> str:
    """Return the allowed word that a value spells, or refuse it with a list of those that would work."""
    word = str(value).strip().lower()
    if word not in allowed:
        raise StoryError(
            f'{what} is "{value}", which cannot be drawn. Use one of: {also}{", ".join(allowed)}.'
        )
    return word
