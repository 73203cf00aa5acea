"""One piece of writing in hand: the engine, the brief, and the chance that the seed gives."""

import random
from collections.abc import Iterable
from dataclasses import replace

from talewright.runtime.engines import Engine, Request
from talewright.runtime.progress import progress
from talewright.writing.brief import Brief
from talewright.writing.cast import unused_pronouns
from talewright.writing.cleanup import clean_reply
from talewright.writing.words import bigram_overlap, split_words

# Four sequences fill llama.cpp's fast kernel; two or three take as long.
CANDIDATES = 4

# Slightly shorter sentences, and none of the prompt's talk about stories in the story.
_LOGIT_BIAS = {",": -0.4, " who": -0.5, " hero": -4.0, " problem": -2.0, " solution": -3.0, " clever": -2.0}
_AVOID_BIAS = -8.0
_TITLE_CUE = '\n\nThe title of this story is "'


class WritingContext:
    def __init__(self, engine: Engine, brief: Brief, *, quick: bool = False) -> None:
        self.brief = brief
        self.candidates = 1 if quick else CANDIDATES
        self._engine = engine
        self._chance = random.Random(brief.seed)
        self._written: list[tuple[Request, str]] = []

    def generate(
        self,
        label: str,
        prompt: str,
        opening: str,
        tokens: int,
        *,
        count: int = 1,
        stop: tuple[str, ...] = (),
        avoid: Iterable[str] = (),
        plain: bool = False,
        temperature: float = Request.temperature,
    ) -> list[str]:
        """Return `count` replies with their opening. Unless `plain`, they lean to the story's voice."""
        leanings = {} if plain else self._leanings(avoid)
        request = Request(
            prompt, opening, max_tokens=tokens, temperature=temperature, stop=stop, logit_bias=leanings
        )
        requests = [replace(request, seed=self._chance.getrandbits(31)) for _ in range(count)]
        with progress(label, 1) as advance:
            replies = self._engine.generate(requests, advance)
        # The latest come first, since the engine still has them in mind.
        self._written[:0] = zip(requests, replies, strict=True)
        return replies

    def continue_story(
        self,
        label: str,
        prompt: str,
        so_far: str,
        first_words: str,
        tokens: int,
        *,
        count: int = 1,
        gap: str = "\n\n",
        stop: tuple[str, ...] = (),
        avoid: Iterable[str] = (),
    ) -> list[str]:
        """Return `count` tidy passages that follow the story so far."""
        opening = f"{so_far}{gap}{first_words}".strip()
        replies = self.generate(label, prompt, opening, tokens, count=count, stop=stop, avoid=avoid)
        return [clean_reply(reply.removeprefix(so_far)) for reply in replies]

    def generate_title(self, story: str) -> str:
        """Return the model's title, asked for at the end of a draft that the engine has read already."""
        request, reply = max(self._written, key=lambda written: bigram_overlap(written[1], story))
        ask = Request(
            request.prompt, reply.rstrip() + _TITLE_CUE, max_tokens=16, temperature=0, stop=('"', "\n", "”")
        )
        with progress("Finding a title"):
            [titled] = self._engine.generate([ask])
        return titled.removeprefix(ask.prefill) if titled.startswith(ask.prefill) else ""

    def _leanings(self, avoid: Iterable[str]) -> dict[str, float]:
        asked = split_words(self.brief.user_text)
        leanings = {text: bias for text, bias in _LOGIT_BIAS.items() if text.strip() not in asked}
        for word in (*avoid, *unused_pronouns(self.brief.cast, self.brief.premise)):
            leanings |= dict.fromkeys((f" {word}", f" {word.capitalize()}", word.capitalize()), _AVOID_BIAS)
        return leanings
