"""The writer as a planner and as a realiser, with no training."""

import os
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from talewright import registry
from talewright.errors import StoryError
from talewright.files.reading import StrPath
from talewright.reading.event_stories import EMPTY_SLOT, EventSentence, Tokens
from talewright.reading.inflection import past_tense, singular_verb
from talewright.runtime.checkpoints import SHIPPED, require_checkpoint
from talewright.runtime.engines import Engine, Request
from talewright.runtime.progress import progress
from talewright.suggesting.memory import Memory
from talewright.suggesting.steps import Idea, Planner, Realiser, keeps
from talewright.writing.cast import NamePlaceholders
from talewright.writing.context import CANDIDATES
from talewright.writing.prompts import story_tail

# With two tokens for each word allowed, a sentence that was cut short is too long to be offered.
_WORDS, _TOKENS = 18, 36
# After what reads as an ending the writer says nothing more, unless it is given a word to go on from.
_OPENERS = ("", "Then", "", "The next day,", "Later,")
_STOPS = (".", "!", "?", "\n")
_NO_SPEECH = dict.fromkeys(('"', ' "', "“", " “", " said", " asked"), -100.0)
_NOT_NARRATION = re.compile(r'[<>\[\]*#"“”]')


class Prompted(Planner, Realiser):
    at_once = 1

    def __init__(self, engine: Engine, candidates: int = CANDIDATES) -> None:
        self._engine, self._candidates = engine, candidates

    def ideas(self, memory: Memory, who: str | None, seed: int) -> Iterator[Idea]:
        prompt = "Write a story for young children, in short sentences and without dialogue."
        start = (who and memory.sentence((who,))) or ""
        seeds = random.Random(seed).sample(range(2**31), len(_OPENERS))
        for opener, each in zip(_OPENERS, seeds, strict=True):
            opening = start.rstrip(".") or opener
            for text in self._asked(prompt, f"{story_tail(memory.text)} ", opening, memory, each):
                yield Idea(texts=[text])

    def sentences(self, tellings: Sequence[EventSentence], memory: Memory, seed: int) -> list[list[str]]:
        return [self._worded(telling.events[0], memory, seed) for telling in tellings]

    def _worded(self, event: Tokens, memory: Memory, seed: int) -> list[str]:
        """It is given the subject and the verb to go on from, so that only the object can go astray."""
        subject, verb, *others = event
        told = past_tense(verb) if memory.outline.past else singular_verb(verb)
        doer = (
            (subject,)
            if memory.role(subject)
            else ("someone",)
            if subject == EMPTY_SLOT
            else ("the", subject)
        )
        start = (memory.sentence((*doer, told)) or "").rstrip(".")
        words = ", ".join(memory.spelled(token) for token in (verb, *others) if token != EMPTY_SLOT)
        prompt = (
            f"Here is a children's story so far.\n\n{story_tail(memory.text)}\n\n"
            f"Write its next sentence. Keep it short, and use these words in this order: {words}."
        )
        texts = self._asked(prompt, "", start, memory, seed)
        return sorted(
            texts, key=lambda text: not any(keeps(event, each) for _, each in memory.events_in(text))
        )

    def _asked(self, prompt: str, so_far: str, start: str, memory: Memory, seed: int) -> list[str]:
        placeholders = NamePlaceholders.choose([each for each in memory.cast if not each.name.islower()], "")
        so_far = placeholders.substitute(so_far)
        opening = (so_far + placeholders.substitute(start)).rstrip()
        request = Request(
            placeholders.substitute(prompt),
            opening,
            max_tokens=_TOKENS,
            temperature=0.8,
            stop=_STOPS,
            logit_bias=_NO_SPEECH,
        )
        seeds = random.Random(seed).sample(range(2**31), self._candidates)
        with progress("Writing", 1) as advance:
            replies = self._engine.generate([replace(request, seed=each) for each in seeds], advance)
        texts = (placeholders.restore(reply.removeprefix(so_far.rstrip())).strip(" ,;:") for reply in replies)
        return [
            f"{text}."
            for text in dict.fromkeys(texts)
            if text != start.strip(",") and len(text.split()) <= _WORDS and not _NOT_NARRATION.search(text)
        ]


WRITER = "lm"

_JOBS = {"planner": ("next-event", "continue"), "realiser": ("realise",)}
_JOB_OF = {
    method: job
    for job in (*_JOBS["planner"], *_JOBS["realiser"])
    for paper in registry.PAPERS.values()
    for method in paper.get(job, ())
}


class Choice(NamedTuple):
    method: str
    folder: Path | None = None
    """None for the writer."""


class Pair(NamedTuple):
    planner: Choice
    realiser: Choice | None
    """None where the planner writes its own sentences."""

    @property
    def uses_writer(self) -> bool:
        return Choice(WRITER) in self

    @property
    def methods(self) -> dict[str, str]:
        return {role: choice.method for role, choice in self._asdict().items() if choice}


def choose_pair(planner: StrPath, realiser: StrPath | None) -> Pair:
    """Each is a method's name or a trained model's folder. Nothing is loaded yet."""
    chosen = choose("planner", planner)
    needs_words = _JOB_OF.get(chosen.method) == "next-event"
    realiser = "default" if realiser is None and needs_words else realiser
    return Pair(chosen, None if realiser is None else choose("realiser", realiser))


def choose(part: str, wanted: StrPath) -> Choice:
    jobs = {method: job for method, job in _JOB_OF.items() if job in _JOBS[part]}
    name = next(iter(jobs)) if wanted == "default" else wanted
    if name == WRITER:
        return Choice(WRITER)
    if isinstance(name, str) and name in jobs:
        if not (shipped := SHIPPED / jobs[name] / name).is_dir():
            raise StoryError(
                f"Talewright ships no weights for {name}. Make some with `talewright train {name} "
                f"--job {jobs[name]} --data PATH -o DIR`, and give that folder."
            )
        return Choice(name, shipped)
    if not os.path.isdir(name):  # noqa: PTH112 (never raises)
        ready = [each for each in jobs if (SHIPPED / jobs[each] / each).is_dir()]
        raise StoryError(
            f'There is no {part} "{name}". Choose {", ".join(ready)}, {WRITER}, or a trained model\'s folder.'
        )
    refusal = f"{name} holds no trained {part}. Give a folder made by: {', '.join(jobs)}."
    return Choice(require_checkpoint(Path(name), _JOBS[part], refusal, jobs).recipe.method, Path(name))


@contextmanager
def load_planners(pair: Pair, open_writer: Callable[[], Engine]) -> Iterator[tuple[Planner, Realiser | None]]:
    with ExitStack() as engines:
        writer = cache(lambda: Prompted(engines.enter_context(closing(open_writer()))))
        planner, realiser = (
            each
            and (
                registry.load(_JOB_OF[each.method], each.method).load_model(each.method, each.folder)
                if each.folder
                else writer()
            )
            for each in pair
        )
        assert planner
        yield planner, realiser
