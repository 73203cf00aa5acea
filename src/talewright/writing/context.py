"""Sampling from the engine for one book, with its seeded RNG and logit biases."""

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

# These shorten sentences slightly, and keep the prompt's own words about stories out of the story.
_LOGIT_BIAS = {",": -0.4, " who": -0.5, " hero": -4.0, " problem": -2.0, " solution": -3.0, " clever": -2.0}
_AVOID_BIAS = -8.0
_TITLE_CUE = '\n\nThe title of this story is "'


class WritingContext:
    """The engine, brief and RNG that every step of writing one book shares."""

    def __init__(self, engine: Engine, brief: Brief, *, quick: bool = False) -> None:
        self.brief = brief
        self.candidates = 1 if quick else CANDIDATES
        self._engine = engine
        self._rng = random.Random(brief.seed)
        self._history: list[tuple[Request, str]] = []

    def generate(
        self,
        label: str,
        prompt: str,
        prefill: str,
        max_tokens: int,
        *,
        count: int = 1,
        stop: tuple[str, ...] = (),
        avoid: Iterable[str] = (),
        plain: bool = False,
        temperature: float = Request.temperature,
    ) -> list[str]:
        """Return `count` replies, each including the prefill. `plain` turns off all logit biases."""
        bias = {} if plain else self._logit_bias(avoid)
        request = Request(
            prompt, prefill, max_tokens=max_tokens, temperature=temperature, stop=stop, logit_bias=bias
        )
        requests = [replace(request, seed=self._rng.getrandbits(31)) for _ in range(count)]
        with progress(label, 1) as advance:
            replies = self._engine.generate(requests, advance)
        # Newest first, so that ties in `generate_title` go to a reply that is still in the KV cache.
        self._history[:0] = zip(requests, replies, strict=True)
        return replies

    def continue_story(
        self,
        label: str,
        prompt: str,
        so_far: str,
        first_words: str,
        max_tokens: int,
        *,
        count: int = 1,
        gap: str = "\n\n",
        stop: tuple[str, ...] = (),
        avoid: Iterable[str] = (),
    ) -> list[str]:
        """Return `count` cleaned continuations of `so_far`, each starting with `first_words`."""
        prefill = f"{so_far}{gap}{first_words}".strip()
        replies = self.generate(label, prompt, prefill, max_tokens, count=count, stop=stop, avoid=avoid)
        return [clean_reply(reply.removeprefix(so_far)) for reply in replies]

    def generate_title(self, story: str) -> str:
        """Return the model's title, prompted after the closest earlier reply so as to reuse its KV cache."""
        earlier, reply = max(self._history, key=lambda pair: bigram_overlap(pair[1], story))
        prefill = reply.rstrip() + _TITLE_CUE
        request = Request(earlier.prompt, prefill, max_tokens=16, temperature=0, stop=('"', "\n", "”"))
        with progress("Finding a title"):
            [titled] = self._engine.generate([request])
        return titled.removeprefix(prefill) if titled.startswith(prefill) else ""

    def _logit_bias(self, avoid: Iterable[str]) -> dict[str, float]:
        user_words = split_words(self.brief.user_text)
        biases = {text: bias for text, bias in _LOGIT_BIAS.items() if text.strip() not in user_words}
        for word in (*avoid, *unused_pronouns(self.brief.cast, self.brief.premise)):
            biases |= dict.fromkeys((f" {word}", f" {word.capitalize()}", word.capitalize()), _AVOID_BIAS)
        return biases
