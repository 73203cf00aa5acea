"""The tales of FairytaleQA (Xu et al., ACL 2022): a table of sections for each, in a folder for its split."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

STORIES = "section-stories"
"""The folder of the tales. Those beside it hold questions, and the same tales again."""
LAYOUT = ("section", "text")

_SPLITS = {"train": "train", "val": "validation", "test": "test"}


class Tale(NamedTuple):
    title: str
    sections: tuple[str, ...]
    split: str | None


def parse_tale(path: Path, rows: Iterable[Mapping[str, str]]) -> Tale:
    title = path.name.partition(".")[0].removesuffix("-story").replace("-", " ").capitalize()
    sections = tuple(_unwrapped(row["text"]) for row in rows if row["text"])
    return Tale(title, sections, _SPLITS.get(path.resolve().parent.name))


def _unwrapped(text: str) -> str:
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph.strip())
