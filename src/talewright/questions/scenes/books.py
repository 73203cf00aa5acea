"""The answer of all the pictures that a question may be about."""

import re
from collections.abc import Container
from typing import NamedTuple

from talewright.files.books import Book
from talewright.questions.answers import Answer, shown_by
from talewright.questions.pages import COVER, Scope
from talewright.questions.scenes.phrasing import usual_words
from talewright.questions.scenes.picture import Picture
from talewright.reading.cues import NUMBERS
from talewright.story.phrases import folded, joined

_ONLY_SEEN = re.compile(r"\b(left|right|above|below|between|middle|see|page)\b", re.IGNORECASE)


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
    if usual_words(scope.question).startswith("which page has") and positive:
        pages = {_pages(list(positive)): []}
    is_alike = not any(pages.values()) or len({each.answer for each in findings.values()}) == 1
    parts = [answer if is_alike else f"{answer} on {_pages(numbers)}" for answer, numbers in pages.items()]
    evidence = [
        (number, text)
        for number, finding in found.items()
        for text in [str(each) for each in finding.figures or pictures[number].figures] or ["no figures"]
    ]
    is_sure = bool(positive) and not _is_told_otherwise(book, scope.question, pages)
    is_final = is_meant or is_sure or bool(_ONLY_SEEN.search(scope.question))
    return Shown(shown_by("; ".join(parts), evidence), is_final)


def _is_told_otherwise(book: Book, question: str, answers: Container[str]) -> bool:
    """A picture of twenty ducks may have room for twelve."""
    if not (asked := re.match(r"how many (\w+)", usual_words(question))):
        return False
    text = folded(" ".join(page.text for page in book.story.pages))
    told = re.findall(rf"\b(\d+|{'|'.join(NUMBERS)}) (?:\w+ )?{asked[1]}\b", text)
    return bool(told) and not any(str(NUMBERS.get(word, word)) in answers for word in told)


def _pages(numbers: list[int]) -> str:
    names = [str(number) for number in numbers if number != COVER]
    pages = [f"page{'s' * (len(names) > 1)} {joined(names)}"] if names else []
    return joined(["the cover"] * (COVER in numbers) + pages)
