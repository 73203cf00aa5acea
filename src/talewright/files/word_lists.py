"""A class's list of words, however it is laid out: one a line, in columns, or between commas."""

import re
import unicodedata
from pathlib import Path

from talewright.errors import StoryError
from talewright.files.drafts import SUFFIXES, read_all_text
from talewright.files.tables import read_cells

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")


def spelt_words(text: str) -> list[str]:
    """Return the words in their own case, with one kind of apostrophe and one form of each accent."""
    return _WORD.findall(unicodedata.normalize("NFC", text).replace("’", "'").replace("ʼ", "'"))


def read_word_list(path: Path) -> frozenset[str]:
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, ".csv", ".tsv", ".xlsx", ""):
        raise StoryError(
            f"{path} is not a kind of list that Talewright reads. Save it as .txt, .csv or .xlsx."
        )
    text = "\n".join(read_cells(path)) if suffix == ".xlsx" else read_all_text(path)
    if not (words := frozenset(word.casefold() for word in spelt_words(text))):
        raise StoryError(f"{path} holds no words. Put in it those that the class can read, one a line.")
    return words
