"""Which page a question is about: "on page 3", "in the last picture", "on the cover"."""

import re
from typing import NamedTuple

from talewright.errors import StoryError

COVER = 0

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
_NUMBERED = re.compile(
    rf"""(?:\b(?:look\ at|on|in|of|for|at)\ )?\b(?:
        (?:page|picture|p\.)\ ?(?:number\ |\#)?(?P<number>-?\d+|{"|".join(_NUMBERS)})
        | the\ (?P<ordinal>\d+(?=st|nd|rd|th)|last|final|{"|".join(_ORDINALS)})(?:st|nd|rd|th)?
          \ (?:page|picture)
        | the\ (?:front\ )?(?P<cover>cover)(?!\ of\ (?!the\ book))
    )\b[,:.]?""",
    re.IGNORECASE | re.VERBOSE,
)
_PICTURE = re.compile(r"\b(?:in|on|of) (?:the|this) (?:picture|scene|illustration)s?\b,?", re.IGNORECASE)


class Scope(NamedTuple):
    question: str
    """Without the words that name a page or the picture."""
    pages: tuple[int, ...]
    """Empty for the whole story."""
    names_picture: bool


def find_scope(question: str, count: int, page: int | None, *, has_cover: bool) -> Scope:
    """`page` is one that was chosen apart from the question. The question's own go before it."""
    found = [each for each in _NUMBERED.finditer(question) if has_cover or not each["cover"]]
    # "Who pulled the cover off?" is not about the book's.
    found = [each for each in found if not each["cover"] or not each[0].lower().startswith("the")]
    given = [] if page is None else [page]
    named = [_number(each, count) for each in found if not each["cover"]]
    for number in given + named:
        if not 1 <= number <= count:
            pages = "only page 1" if count == 1 else f"pages 1 to {count}"
            raise StoryError(f"There is no page {number}: the story has {pages}. Ask about one of those.")
    rest = question
    for each in found:
        rest = rest.replace(each[0], " ")
    names_picture = bool(_PICTURE.search(question)) or any("picture" in each[0].lower() for each in found)
    rest = " ".join(_PICTURE.sub(" ", rest).split()).replace(" ?", "?")
    covers = [COVER] * any(each["cover"] for each in found)
    return Scope(
        rest[:1].upper() + rest[1:], tuple(sorted({*covers, *named} or given)), names_picture or bool(covers)
    )


def _number(found: re.Match[str], count: int) -> int:
    word = (found["number"] or found["ordinal"]).lower()
    spelt = {word: number for words in (_NUMBERS, _ORDINALS) for number, word in enumerate(words, 1)}
    return {"last": count, "final": count, **spelt}.get(word) or int(word)
