"""The tables in parts/: every hair style, hat, garment and animal that a look may name, with its drawing."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def table(name: str) -> dict[str, dict[str, Any]]:
    """Return a table's entries. One that is `like` another starts as a copy of it."""
    entries = tomllib.loads((files(__package__) / "parts" / f"{name}.toml").read_text(encoding="utf-8"))
    for key, entry in entries.items():
        if "like" in entry:
            entries[key] = entries[entry["like"]] | entry
    return entries
