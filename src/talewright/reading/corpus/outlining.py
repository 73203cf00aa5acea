"""A corpus as outlines. Each story is read once, on whichever core is free, and then comes from the cache."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from talewright.reading.corpus.loading import Entry
from talewright.reading.reader import read_pages
from talewright.reading.representations.outlines import CUTS, Outline, outline_of
from talewright.reading.representations.splitting import Cut
from talewright.runtime import parser
from talewright.runtime.memo import remembered


def outlines_of(stories: Sequence[Entry], cut: Cut) -> list[Outline]:
    parser.model_location()  # Fetched here, so that the processes do not each show it.
    texts = [(story.title or "", story.pages) for story in stories]
    results = remembered(_outlined, texts, name="outlines", version=reader_version(), label="Finding events")
    return [Outline.model_validate_json(each.split("\n")[CUTS.index(cut)]) for each in results]


def _outlined(story: tuple[str, Sequence[str]]) -> str:
    """Return a line of JSON for each cut, since parsing takes far longer than cutting."""
    title, pages = story
    reading = read_pages(pages)
    return "\n".join(outline_of(reading, cut, title).model_dump_json() for cut in CUTS)


@cache
def reader_version() -> str:
    files = sorted(file for file in Path(__file__).parents[1].rglob("*.*") if file.suffix != ".pyc")
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest() + parser.VERSION
