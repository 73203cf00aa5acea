"""One spelling for what may be typed in several ways, so that models see all forms alike."""

from unicodedata import normalize

from talewright.reading.syntax.speech import STRAIGHTENED

_STRAIGHT = str.maketrans(STRAIGHTENED)


def plainly(text: str) -> str:
    """Return the text with one kind of each quotation mark, accent and space."""
    return " ".join(normalize("NFC", text).translate(_STRAIGHT).split())
