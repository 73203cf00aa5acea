"""Writing with a seq2seq, many rows at once: by beam search, or by chance."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from talewright.research.layers.seq2seq import Encoded, Seq2Seq
from talewright.research.layers.vocabulary import END, MASK, PAD, START, UNKNOWN

Leaning = Callable[[int], Tensor]
"""For a step, what to add to the log-probabilities: (words), or (rows, words). -inf forbids a token."""

_UNWRITTEN = [PAD, UNKNOWN, START, MASK]


class Written(NamedTuple):
    tokens: list[int]
    """Without the end."""
    score: float
    """The log-probability, with what the leaning added."""


@torch.inference_mode()
def beam_search(
    model: Seq2Seq,
    encoded: Encoded,
    prefixes: Sequence[Sequence[int]],
    *,
    beam: int,
    longest: int,
    leaning: Leaning | None = None,
) -> list[list[Written]]:
    """Return up to `beam` versions for each row, the likeliest first. A beam of 1 is greedy."""
    rows, device = len(prefixes), model.device
    chances, progress = model.begin(encoded, prefixes)
    scores = torch.zeros(rows, 1, device=device)
    written = torch.zeros(rows, 1, 0, dtype=torch.long, device=device)
    over = torch.zeros(rows, 1, dtype=torch.bool, device=device)
    every_row = torch.arange(rows, device=device)[:, None]
    # Only the versions that have not ended go through the model.
    owners = every_row[:, 0]
    for step in range(longest):
        best, tokens = _leant(chances, leaning, step, owners).topk(min(beam, chances.shape[1]))
        gains = best.new_full((*over.shape, best.shape[1]), -torch.inf)
        gains[..., 0] = 0
        options = torch.full_like(gains, END, dtype=torch.long)
        gains[~over], options[~over] = best, tokens
        totals = (scores[..., None] + gains).flatten(1)
        scores, picks = totals.topk(min(beam, totals.shape[1]))
        parents, chosen = picks // best.shape[1], options.flatten(1).gather(1, picks)
        written = torch.cat([written[every_row, parents], chosen[..., None]], -1)
        places = ((~over).flatten().cumsum(0) - 1).view_as(over).gather(1, parents)
        over = (chosen == END) | scores.isinf()
        if over.all():
            break
        owners = every_row.expand_as(over)[~over]
        chances, progress = model.advance(encoded.rows(owners), progress.rows(places[~over]), chosen[~over])
    return [
        [_until_end(*each) for each in zip(versions, marks, strict=True) if each[1] > -torch.inf]
        for versions, marks in zip(written.tolist(), scores.tolist(), strict=True)
    ]


@torch.inference_mode()
def sample(
    model: Seq2Seq,
    encoded: Encoded,
    prefixes: Sequence[Sequence[int]],
    *,
    seed: int,
    longest: int,
    temperature: float = 1.0,
    leaning: Leaning | None = None,
) -> list[Written]:
    """Return one version for each row."""
    chance = torch.Generator().manual_seed(seed)
    owners = torch.arange(len(prefixes), device=model.device)
    chances, progress = model.begin(encoded, prefixes)
    scores, over = torch.zeros_like(chances[:, 0]), torch.zeros_like(owners, dtype=torch.bool)
    steps: list[Tensor] = []
    for step in range(longest):
        if step:
            chances, progress = model.advance(encoded, progress, steps[-1])
        chances = _leant(chances, leaning, step, owners)
        below = (chances / temperature).softmax(-1).cumsum(-1)
        draws = torch.rand(len(owners), 1, generator=chance).to(model.device) * below[:, -1:]
        steps.append(torch.searchsorted(below, draws, right=True)[:, 0].clamp(max=below.shape[1] - 1))
        scores += chances[owners, steps[-1]].masked_fill(over, 0)
        over |= steps[-1] == END
        if over.all():
            break
    return [_until_end(*each) for each in zip(torch.stack(steps, 1).tolist(), scores.tolist(), strict=True)]


def _leant(chances: Tensor, leaning: Leaning | None, step: int, owners: Tensor) -> Tensor:
    if leaning:
        extra = leaning(step).to(chances.device)
        chances += extra if extra.dim() == 1 else extra[owners]
    chances[:, _UNWRITTEN] = -torch.inf
    return chances


def _until_end(tokens: list[int], score: float) -> Written:
    return Written(tokens[: tokens.index(END)] if END in tokens else tokens, score)


def from_nucleus(chances: Tensor, share: float, chance: torch.Generator) -> Tensor:
    """Draw a token for each row from the fewest likeliest that make up the share (Holtzman et al. 2020)."""
    below = chances.cumsum(-1)
    tokens = torch.zeros(len(chances), dtype=torch.long, device=chances.device)
    # Drawing again until the token is in the nucleus spares a sort of the whole vocabulary.
    rows = torch.arange(len(chances), device=chances.device)
    while len(rows):
        totals = below[rows, -1]
        draws = (1 - torch.rand(len(rows), generator=chance).to(chances.device)) * totals
        tokens[rows] = torch.searchsorted(below[rows], draws[:, None])[:, 0].clamp(max=below.shape[1] - 1)
        likelier = chances[rows] > chances[rows, tokens[rows]][:, None]
        rows = rows[(chances[rows] * likelier).sum(-1) > share * totals]
    return tokens
