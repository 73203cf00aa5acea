"""The judge: a language model's doubts about a story, as the logit of Yes minus that of No."""

from collections.abc import Sequence

from talewright.runtime.engines import Engine, Question

DOUBT_THRESHOLD = 0.0
"""A page whose doubt is above this is written again, or reported."""


def number_pages(pages: Sequence[str], first: int = 1) -> str:
    return "\n".join(f"Page {number}: {' '.join(text.split())}" for number, text in enumerate(pages, first))


def doubt_passages(engine: Engine, passages: Sequence[str]) -> list[float]:
    """Judge each passage by itself. Asked about one page of a whole story, the writer doubts them all."""
    ask = "Is this text clear, grammatical English that makes sense? Answer Yes or No."
    return [
        -each for each in engine.ask([Question(f"From a picture book: {each}\n{ask}") for each in passages])
    ]


def doubt_facts(engine: Engine, passage: str, facts: Sequence[str]) -> list[float]:
    """Return the doubt that a passage goes against each fact."""
    lead = f"From a picture book: {passage}\nDoes this text say the opposite of the following?"
    return engine.ask([Question(f"{lead} {fact} Answer Yes or No.") for fact in facts])


def doubt_stories(engine: Engine, prompt: str, replies: Sequence[str]) -> list[float]:
    """Judge whole replies, to rank them. Just after they were written, each costs only its question."""
    ask = "Does this story contain a contradiction or a sentence that makes no sense?"
    return engine.ask([Question(ask, prompt, reply) for reply in replies])
