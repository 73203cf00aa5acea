"""The judge: a language model's doubts about a story, as the logit of Yes minus that of No."""

from collections.abc import Sequence

from talewright.runtime.engines import Engine, Question

DOUBT_THRESHOLD = 0.0
"""A page whose doubt is above this is written again, or reported."""

_NONSENSE = "contain a contradiction or a sentence that makes no sense"
_PAGES_OF_CONTEXT = 8


def number_pages(pages: Sequence[str], first: int = 1) -> str:
    return "\n".join(f"Page {number}: {' '.join(text.split())}" for number, text in enumerate(pages, first))


def doubt_pages(engine: Engine, prompt: str, reply: str, numbers: Sequence[int]) -> list[float]:
    """Judge some numbered pages of a reply. Just after it was written, each costs only its question."""
    return engine.ask([Question(f"Does page {number} {_NONSENSE}?", prompt, reply) for number in numbers])


def doubt_facts(engine: Engine, prompt: str, reply: str, facts: Sequence[str]) -> list[float]:
    """Return the doubt that the reply keeps each fact."""
    questions = [Question(f"Does the story agree with this? {fact}", prompt, reply) for fact in facts]
    return [-each for each in engine.ask(questions)]


def doubt_stories(engine: Engine, prompt: str, replies: Sequence[str]) -> list[float]:
    return engine.ask([Question(f"Does this story {_NONSENSE}?", prompt, reply) for reply in replies])


def doubt_next_pages(engine: Engine, before: Sequence[str], candidates: Sequence[str]) -> list[float]:
    """Judge each candidate for the page that follows `before`."""
    before = before[-_PAGES_OF_CONTEXT:]
    question = f"Does page {len(before) + 1} {_NONSENSE}?"
    return engine.ask([Question(f"{number_pages([*before, each])}\n\n{question}") for each in candidates])
