"""What Frozen says after a prompt. Decoding is greedy, as in the paper."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from talewright.errors import StoryError
from talewright.papers.frozen.model import Frozen
from talewright.papers.frozen.prompts import END, Prompt, question_prompt
from talewright.runtime.progress import batches, track
from talewright.vision.pictures import Picture

_AT_ONCE = 16
_CAPTION_TOKENS, _ANSWER_TOKENS = 30, 10


class Reply(NamedTuple):
    text: str
    ended: bool
    """Whether the model ended it, where otherwise it was cut off."""


class _Reading:
    """Prompts that have been read, padded on the left, and the odds of what comes next."""

    def __init__(self, model: Frozen, prompts: Sequence[Prompt], more: int) -> None:
        rows = model.embedded(prompts)
        if (longest := max(map(len, rows))) + more > model.language.max_length:
            raise StoryError(
                f"The prompt has {longest:,} tokens, and {model.language.name} has room for "
                f"{model.language.max_length - more:,.0f}. Ask in fewer words, or with fewer shots."
            )
        self._cache: Any = None
        ones = [row.new_ones(len(row), dtype=torch.long) for row in rows]
        self._mask = pad_sequence(ones, batch_first=True, padding_side="left")
        self._read(model, pad_sequence(rows, batch_first=True, padding_side="left"))

    def take(self, model: Frozen, tokens: Tensor) -> None:
        self._mask = pad(self._mask, (0, 1), value=1)
        self._read(model, model.words(tokens)[:, None])

    def _read(self, model: Frozen, vectors: Tensor) -> None:
        places = (self._mask.cumsum(1) - 1).clamp(min=0)[:, -vectors.shape[1] :]
        result = model.language.network(
            inputs_embeds=vectors,
            attention_mask=self._mask,
            position_ids=places,
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache, self.odds = result.cache, result.logits[:, -1].log_softmax(1)


@torch.inference_mode()
def replies(model: Frozen, prompts: Sequence[Prompt], tokens: int) -> list[Reply]:
    said: list[Reply] = []
    for batch in track("Answering", batches(prompts, _AT_ONCE)):
        said += _greedy(model, _Reading(model, batch, tokens), tokens)
    return said


@torch.inference_mode()
def reply_and_choice(model: Frozen, prompt: Prompt, names: Sequence[str]) -> tuple[Reply, str]:
    """Return the free reply, and which of the names is likeliest to come next."""
    spelt = {name: model.language.encode(f" {name}") for name in names}
    room = max(map(len, spelt.values())) + 5  # For a blank line, "The", a full stop and the end.
    reading = _Reading(model, [prompt], room)

    def likelihood(name: str) -> float:
        first, *rest = spelt[name]
        total, branch = reading.odds[0, first], deepcopy(reading) if rest else reading
        for before, token in zip(spelt[name], rest, strict=False):
            branch.take(model, torch.tensor([before]))
            total = total + branch.odds[0, token]
        return float(total)

    choice = max(names, key=likelihood)
    return _greedy(model, reading, room)[0], choice


def _greedy(model: Frozen, reading: _Reading, tokens: int) -> list[Reply]:
    tokenizer = model.language.tokenizer
    written: list[list[int]] = [[] for _ in reading.odds]
    while True:
        chosen = reading.odds.argmax(1)
        said = []
        for row, token in zip(written, chosen.tolist(), strict=True):
            row.append(token)
            # An answer may start on the next line.
            text, end, _ = tokenizer.decode(row).lstrip().replace(tokenizer.eos_token, END).partition(END)
            said.append(Reply(text.strip(), bool(end)))
        if len(written[0]) == tokens or all(each.ended for each in said):
            return said
        reading.take(model, chosen)


class FrozenCaptioner:
    def __init__(self, model: Frozen) -> None:
        self.model = model

    def caption(self, pictures: Sequence[Picture]) -> list[str]:
        return [each.text for each in replies(self.model, [[each] for each in pictures], _CAPTION_TOKENS)]

    def answer(self, picture: Picture, question: str) -> str:
        return self.answers([question_prompt(picture, question)])[0]

    def answers(self, prompts: Sequence[Prompt]) -> list[str]:
        return [each.text for each in replies(self.model, prompts, _ANSWER_TOKENS)]
