"""One's own books, and who has read them."""

import os
from pathlib import Path

from talewright.errors import StoryError
from talewright.recommending.interactions import Interactions
from talewright.recommending.library.catalogue import read_catalogue
from talewright.recommending.library.history import read_history
from talewright.recommending.library.shelves import Library


def read_library(path: Path) -> Library:
    """Read a catalogue, or a folder of drafts and books."""
    if not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise StoryError(f"There is no file or folder at {path}. Check the path given to --library.")
    if not path.is_dir():
        return read_catalogue(path)
    from talewright.recommending.library.stories import read_stories

    return read_stories(path)


def read_lendings(history: Path, library: Path | None) -> Interactions:
    books, lent = read_history(history, read_library(library) if library else None)
    return Interactions(books.volumes, lent.reads, books.facts)
