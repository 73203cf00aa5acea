"""The tables in parts/: every hair style, hat, garment and animal that a look may name, with its drawing."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

Entry = dict[str, Any]


@cache
def table(name: str) -> dict[str, Entry]:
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
