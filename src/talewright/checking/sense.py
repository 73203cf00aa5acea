"""The judge: a language model's doubts about a story, as the logit of Yes minus that of No."""

from collections.abc import Sequence

from talewright.checking.findings import Finding
from talewright.runtime.engines import Engine, Question
from talewright.runtime.progress import track
from talewright.story.paging import split_sentences

DOUBT_THRESHOLD = 0.0
"""A page whose doubt is above this is written again, or reported."""

_MAX_PASSAGE_CHARACTERS = 4000  # Within the writer's context.


def number_pages(pages: Sequence[str], first: int = 1) -> str:
    return "\n".join(f"Page {number}: {' '.join(text.split())}" for number, text in enumerate(pages, first))


def doubt_passages(engine: Engine, passages: Sequence[str]) -> list[float]:
    """Judge each passage by itself. Asked about one page of a whole story, the writer doubts them all."""
    ask = "Is this text clear, grammatical English that makes sense? Answer Yes or No."
    return [
        -each for each in engine.ask([Question(f"From a picture book: {each}\n{ask}") for each in passages])
    ]


def drop_doubted(engine: Engine, candidates: Sequence[str]) -> list[str]:
    """Return the candidates that the judge does not doubt, or all of them if it doubts every one."""
    doubts = doubt_passages(engine, candidates) if len(candidates) > 1 else []
    return [text for text, doubt in zip(candidates, doubts, strict=False) if doubt <= DOUBT_THRESHOLD] or [
        *candidates
    ]


def doubt_facts(engine: Engine, passage: str, facts: Sequence[str]) -> list[float]:
    """Return the doubt that a passage goes against each fact."""
    lead = f"From a picture book: {passage}\nDoes this text say the opposite of the following?"
    return engine.ask([Question(f"{lead} {fact} Answer Yes or No.") for fact in facts])


def doubt_stories(engine: Engine, prompt: str, replies: Sequence[str]) -> list[float]:
    """Judge whole replies, to rank them. Just after they were written, each costs only its question."""
    ask = "Does this story contain a contradiction or a sentence that makes no sense?"
    return engine.ask([Question(ask, prompt, reply) for reply in replies])


def find_nonsense(engine: Engine, pages: Sequence[str]) -> list[Finding]:
    """Return a finding for each page that is doubted, about the sentence on it that is doubted most."""
    findings = []
    for index, page in track("Judging", list(enumerate(pages))):
        if page.strip() and doubt_passages(engine, [page[:_MAX_PASSAGE_CHARACTERS]])[0] > DOUBT_THRESHOLD:
            sentences = split_sentences(page[:_MAX_PASSAGE_CHARACTERS])
            _, worst = max(zip(doubt_passages(engine, sentences), sentences, strict=True))
            fault = f"The writer doubts that this makes sense: “{worst}”"
            findings.append(
                Finding.on(index, "sense", worst, fault, "Read it aloud, and reword it if it does not.")
            )
    return findings
