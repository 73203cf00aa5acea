"""What is known of each piece of AESOP's clip art."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Person(NamedTuple):
    kind: str
    pronouns: str
    skin: str
    hip: float
    leg: float
    names: tuple[str, ...] = ()


class Thing(NamedTuple):
    nouns: tuple[str, ...]
    art: str | None = None
    size: float = 1
    colour: str | None = None


class ClipTable(NamedTuple):
    """clip_art.toml, which explains each field."""

    expressions: tuple[str, ...]
    people: dict[str, Person]
    things: dict[str, Thing]


@cache
def clip_table() -> ClipTable:
    table = tomllib.loads(files(__package__).joinpath("clip_art.toml").read_text(encoding="utf-8"))
    for entry in (*table["people"].values(), *table["things"].values()):
        entry.update({key: tuple(entry[key].split(", ")) for key in ("names", "nouns") if key in entry})
    return ClipTable(
        tuple(table["expressions"]),
        {name: Person(**entry) for name, entry in table["people"].items()},
        {name: Thing(**entry) for name, entry in table["things"].items()},
    )
