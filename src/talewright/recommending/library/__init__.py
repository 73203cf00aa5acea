"""One's own books, and who has read them."""

import os
from pathlib import Path

from talewright.errors import StoryError
from talewright.recommending.library.books import Library
from talewright.recommending.library.catalogue import read_catalogue


def read_library(path: Path) -> Library:
    """Read a catalogue, or a folder of drafts and books."""
    if not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise StoryError(f"There is no file or folder at {path}. Check the path given to --library.")
    if not path.is_dir():
        return read_catalogue(path)
    from talewright.recommending.library.stories import read_stories

    return read_stories(path)
