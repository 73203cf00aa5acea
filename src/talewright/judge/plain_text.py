"""One spelling for what may be typed in several ways, so that models see all forms alike."""

from unicodedata import normalize

from talewright.read.syntax.speech import DOUBLE_MARKS

_STRAIGHT = str.maketrans(dict.fromkeys(DOUBLE_MARKS, '"') | dict.fromkeys("‘’‹›ʼ", "'"))


def plainly(text: str) -> str:
    """Return the text with one kind of each quotation mark, accent and space."""
    return " ".join(normalize("NFC", text).translate(_STRAIGHT).split())
