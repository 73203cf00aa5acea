"""What `ask` gives."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from talewright.questions.retrieval import keywords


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


class QuizItem(NamedTuple):
    question: str
    answer: str
    page: int
    """Where the answer is, from 1."""
    kind: str
    priority: float
    sentence: str = ""
    """The one that gives the answer, unless a picture does."""
    things: tuple[str, ...] = ()
    """Those that a picture is asked about."""

    @property
    def key(self) -> str:
        answer = self.answer[:1].upper() + self.answer[1:].removesuffix(".")
        where = f"Page {self.page}" if self.kind == "order" else f"Page {self.page}: {self.sentence}"
        return f"{answer}. ({where})" if self.sentence else f"{answer}."

    def clashes_with(self, other: "QuizItem") -> bool:
        is_repeat = (self.sentence, self.things) == (other.sentence, other.things) or (
            self.kind,
            self.answer,
        ) == (other.kind, other.answer)
        return is_repeat or self._gives_away(other) or other._gives_away(self)

    def _gives_away(self, other: "QuizItem") -> bool:
        answer, told = set(keywords(other.answer)), set(keywords(self.question))
        # Names are in most questions, and tell nothing of who did some other thing.
        is_telling = other.kind.split()[0] not in ("who", "side") and bool(answer) and answer <= told
        return is_telling or (bool(other.sentence) and other.sentence.removesuffix(".") in self.question)
