"""What `ask` gives."""

from collections.abc import Sequence

from pydantic import BaseModel


class Answer(BaseModel, frozen=True):
    answer: str
    evidence: tuple[str, ...]
    """The story's sentences, a picture's figures or a photo's caption. Empty if the story does not tell."""
    pages: tuple[int, ...] = ()
    """For a story, the page of each piece of evidence, from 1. The cover is 0."""


NOT_TOLD = Answer(answer="The story does not tell.", evidence=())


def make_answer(answer: str, evidence: Sequence[tuple[int, str]]) -> Answer:
    return Answer(
        answer=answer, evidence=tuple(text for _, text in evidence), pages=tuple(page for page, _ in evidence)
    )
