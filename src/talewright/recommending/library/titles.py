"""The parts of a title, and what does not count in comparing two."""

import re

from talewright.story.phrases import folded

_ARTICLE = re.compile(r"^(?:the|an?) (?=.)")
_TRAILING_ARTICLE = re.compile(r",\s*(?:the|an?)\s*$", re.IGNORECASE)
_SUFFIX = re.compile(r"(?<=\S)\s*[(\[][^(\[]*[)\]]$")
_FORM = re.compile(r"(?<=\S):\s+(?:an? (?:novel|memoir|story)|[\w ']{1,40} edition)$", re.IGNORECASE)
_SERIES = re.compile(r"\(([^()#]*?),? ?(?:#|\b(?:book|vol\.?|volume) )(\d{1,4})([^()]*)\)$", re.IGNORECASE)


def title_key(title: str) -> str:
    """Return what letter case, accents, punctuation, "&" and a leading "The" do not change."""
    words = folded(_TRAILING_ARTICLE.sub("", title).replace("&", " and ")).replace("'", "")
    return _ARTICLE.sub("", words) or title


def without_suffix(title: str) -> str:
    """Leave off "(Windy Days, #2)", "[Large Print]" and ": A Novel"."""
    title = _SUFFIX.sub("", title) if title.endswith((")", "]")) else title
    return _FORM.sub("", title) if ":" in title else title


def series_of(title: str) -> tuple[str, str] | None:
    """Return the series that a suffix names, and the book's number: none for "#1-3" or "#2.5"."""
    if not (found := title.endswith(")") and _SERIES.search(title)):
        return None
    return found[1].strip() or without_suffix(title), "" if found[3].startswith(("-", "–", ".")) else found[2]
