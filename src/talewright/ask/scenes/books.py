"""The answer of all the pictures that a question may be about."""

import re
from typing import NamedTuple

from talewright.ask.answers import Answer, shown_by
from talewright.ask.pages import COVER, Scope
from talewright.ask.scenes.picture import Picture
from talewright.files.books import Book
from talewright.story.phrases import joined

_ONLY_SEEN = re.compile(r"\b(left|right|above|below|between|see)\b", re.IGNORECASE)


class Shown(NamedTuple):
    answer: Answer
    is_final: bool
    """If not, the words come first: a picture need not show all that is in the box."""


def answer_from_pictures(book: Book, scope: Scope) -> Shown | None:
    """Return None if the pictures cannot say."""
    scenes = [book.story.cover, *(page.scene for page in book.story.pages)]
    is_meant = scope.names_picture or bool(scope.pages)
    pictures = {number: Picture(scenes[number], book) for number in scope.pages or range(1, len(scenes))}
    findings = {
        number: finding
        for number, picture in pictures.items()
        # Of a whole book, the pages that show none of the things are not what was asked about.
        if (finding := picture.answer(scope.question, is_meant=is_meant)) and (finding.figures or is_meant)
    }
    positive = {number: each for number, each in findings.items() if each.is_positive}
    if not (found := findings if scope.pages else positive or findings):
        return None
    pages: dict[str, list[int]] = {}
    for number, finding in found.items():
        pages.setdefault(finding.answer, []).append(number)
    is_alike = len({each.answer for each in findings.values()}) == 1
    parts = [answer if is_alike else f"{answer} on {_pages(numbers)}" for answer, numbers in pages.items()]
    evidence = [
        (number, text)
        for number, finding in found.items()
        for text in [str(each) for each in finding.figures or pictures[number].figures] or ["no figures"]
    ]
    is_final = is_meant or bool(positive or _ONLY_SEEN.search(scope.question))
    return Shown(shown_by("; ".join(parts), evidence), is_final)


def _pages(numbers: list[int]) -> str:
    names = [str(number) for number in numbers if number != COVER]
    pages = [f"page{'s' * (len(names) > 1)} {joined(names)}"] if names else []
    return joined(["the cover"] * (COVER in numbers) + pages)
