"""The results: an answer from `ask`, and a quiz question with its answer."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel


class Answer(BaseModel, frozen=True):
    answer: str
    evidence: tuple[str, ...]
    """The story's sentences, a picture's figures or a photo's caption. Empty if the story does not tell."""
    pages: tuple[int, ...] = ()
    """For a story, the page of each piece of evidence, from 1. The cover is 0."""


NOT_TOLD = Answer(answer="The story does not tell.", evidence=())


def make_answer(answer: str, evidence: Sequence[tuple[int, str]]) -> Answer:
    """`evidence` holds pairs of a page number and a text."""
    return Answer(
        answer=answer, evidence=tuple(text for _, text in evidence), pages=tuple(page for page, _ in evidence)
    )


class QuizItem(NamedTuple):
    question: str
    answer: str
    page: int
    """Where the answer is, from 1."""
    kind: str
    priority: float
    sentence: str = ""
    """The sentence that gives the answer, unless a picture does."""
    things: tuple[str, ...] = ()
    """The things in the picture that it asks about."""

    @property
    def key(self) -> str:
        """Its line in the answer key."""
        answer = self.answer[:1].upper() + self.answer[1:].removesuffix(".")
        where = f"Page {self.page}" if self.kind == "order" else f"Page {self.page}: {self.sentence}"
        return f"{answer}. ({where})" if self.sentence else f"{answer}."
