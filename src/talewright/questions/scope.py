"""Which pages a question is about: "on page 3", "in the last picture", "on the cover"."""

import re
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.reading.cues import NUMBERS

COVER = 0

_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_VALUES = {**NUMBERS, **{word: 10 * n for n, word in enumerate(_TENS, 2)}}
_VALUES |= {word: n for n, word in enumerate(_ORDINALS, 1)}
_WORD = "|".join(_VALUES)
_NUMBER = rf"(?:-?\d{{1,30}}|(?:{_WORD})(?:[ -](?:{_WORD}))*)\b"
_PAGE_REFERENCE = rf"(?:pages?|pictures?|pg\.?|p\.) ?(?:number |#)?{_NUMBER}"
_PREPOSITION = r"\b(?:look at|on|in|of|for|at|does) "
# In "give Page 5 apples" and "Who drew the first picture?" no page is meant.
_PAGES = re.compile(
    rf"(?:{_PREPOSITION}|^|, |\((?=p))(?:{_PAGE_REFERENCE}"
    rf"(?:(?:,| and| or| to|-) ?(?:{_PAGE_REFERENCE}|{_NUMBER}))*"
    rf"|the (?:\d{{1,30}}(?:st|nd|rd|th)|last|final|{'|'.join(_ORDINALS)}) (?:page|picture)\b"
    r"|the (?:front )?cover\b(?! of (?!the book)))[,:.)]?",
    re.IGNORECASE | re.ASCII,
)
_PICTURE = re.compile(r"\b(?:in|on|of) (?:the|this) (?:picture|scene|illustration|page)s?\b,?", re.IGNORECASE)


class Scope(NamedTuple):
    question: str
    """Without the words that name a page or the picture."""
    pages: tuple[int, ...]
    """Empty for the whole story."""
    names_picture: bool


def find_scope(question: str, count: int, page: int | None, *, has_cover: bool) -> Scope:
    """`count` is the story's number of pages. Pages that the question names override `page`, from --page."""
    found = [each for each in _PAGES.findall(question) if has_cover or "cover" not in each.lower()]
    given = [] if page is None else [page]
    named = [number for words in found for number in _parse_pages(words.lower(), count)]
    for number in given + named:
        if not 1 <= number <= count:
            pages = "only page 1" if count == 1 else f"pages 1 to {count}"
            raise StoryError(f"There is no page {number}: the story has {pages}. Ask about one of those.")
    rest = question
    for words in found:
        rest = rest.replace(words, " does the story " if words.lower().startswith("does") else " ")
    references = " ".join(found).lower()
    names_picture = bool(_PICTURE.search(rest) or re.search("picture|cover", references))
    rest = " ".join(_PICTURE.sub(" ", rest).split()).replace(" ?", "?")
    chosen = {*named, *[COVER] * ("cover" in references)} or given
    return Scope(rest[:1].upper() + rest[1:], tuple(sorted(chosen)), names_picture)


def _parse_pages(words: str, count: int) -> list[int]:
    if re.search("last|final", words):
        return [count]
    is_range = re.search(r" to |\d-", words)
    numerals = re.findall(rf"(?:(?<!\d)-)?\d+|\b(?:{_WORD})(?:[ -](?:{_WORD}))*\b", words)
    numbers = [
        int(each) if each[-1].isdigit() else _parse_number(re.split("[ -]", each)) for each in numerals
    ]
    return [*numbers, *range(numbers[0], min(numbers[-1], count))] if is_range else numbers


def _parse_number(words: list[str]) -> int:
    total = 0
    for word in words:
        total = max(total, 1) * 100 if word == "hundred" else total + _VALUES[word]
    return total
