"""The writer as a speaker, with no training: it is shown the dialogue as a script."""

import re
from collections.abc import Sequence
from contextlib import closing

from talewright.papers.dialogbert.data import REPLY_TOKENS, Exchange
from talewright.papers.dialogbert.speaker import Speaker
from talewright.research.layers.vocabulary import first_words
from talewright.runtime.engines import Request, open_engine, open_scorer
from talewright.runtime.progress import progress

_PROMPT = "Write an everyday conversation between A and B."
_LINES_SHOWN = 7


def _as_typed(line: str) -> str:
    """Undo a corpus's tokenising, which the writer would find strange."""
    line = re.sub(r" ?’ ?(?=\w)", "'", line)
    return re.sub(r"(?<=[a-z][.?!])(?=[A-Z])", " ", re.sub(r" (?=[,.!?;:])", "", line))


def _script(context: Sequence[str]) -> list[str]:
    """Return the lines so far, and the next one's label."""
    parts = []
    for turn, line in enumerate([*context, ""]):
        parts += [f"{'AB'[turn % 2]}:", f" {_as_typed(line)}\n"]
    return parts[-2 * (_LINES_SHOWN + 1) : -1]


class Prompted(Speaker):
    def __init__(self, writer: str) -> None:
        self._writer = writer

    def surprises(self, exchanges: Sequence[Exchange]) -> list[float]:
        questions = []
        for context, reply in exchanges:
            typed = _as_typed(reply)
            kept, ends = first_words(typed, REPLY_TOKENS), first_words(typed, REPLY_TOKENS - 1) == typed
            questions.append((_script(context), f" {kept}" + "\n" * ends))
        with open_scorer(self._writer) as scorer:
            return [each.nats for each in scorer.nll(questions)]

    def generate(self, contexts: Sequence[Sequence[str]], seeds: Sequence[int] | None = None) -> list[str]:
        requests = [
            Request(_PROMPT, "".join(_script(context)), seed, REPLY_TOKENS, 0.7 if seeds else 0, ("\n",))
            for context, seed in zip(contexts, seeds or [0] * len(contexts), strict=True)
        ]
        with closing(open_engine(self._writer)) as engine, progress("Replying", 1) as advance:
            texts = engine.generate(requests, advance)
        return [text.removeprefix(each.prefill).strip() for text, each in zip(texts, requests, strict=True)]
