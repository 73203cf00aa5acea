"""A class's list of words, however it is laid out: one a line, in columns, or between commas."""

import re
import unicodedata
from pathlib import Path

from talewright.errors import StoryError
from talewright.files import drafts, tables

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")


def split_words(text: str) -> list[str]:
    """Return the words in their own case, with one kind of apostrophe and one form of each accent."""
    return _WORD.findall(unicodedata.normalize("NFC", text).replace("’", "'").replace("ʼ", "'"))


def read_word_list(path: Path) -> frozenset[str]:
    suffix = path.suffix.lower()
    if suffix not in (*drafts.SUFFIXES, *tables.SUFFIXES, ""):
        raise StoryError(
            f"{path} is not a kind of list that Talewright reads. Save it as .txt, .csv or .xlsx."
        )
    text = "\n".join(tables.read_cells(path)) if suffix == ".xlsx" else drafts.read_all_text(path)
    if not (words := frozenset(word.casefold() for word in split_words(text))):
        raise StoryError(f"{path} holds no words. Put in it those that the class can read, one a line.")
    return words
