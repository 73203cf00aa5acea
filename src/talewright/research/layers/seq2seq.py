"""The one LSTM encoder and decoder, of which several papers' models are settings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear, logsigmoid
from torch.nn.utils.rnn import pack_padded_sequence

from talewright.research.layers.config import LSTMConfig
from talewright.research.layers.functional import pad_batch
from talewright.research.layers.vocabulary import BOS, EOS, MASK, PAD, UNK

_NEVER = 1e-30


class Seq2SeqExample(NamedTuple):
    source: Sequence[int]
    target: Sequence[int] = ()
    prefix: Sequence[int] = ()
    """What the decoder reads before the target, and is not scored on."""


class EncoderOutput(NamedTuple):
    tokens: Tensor
    """(rows, length)"""
    states: Tensor
    """(rows, length, width)"""
    final_state: Tensor
    """(rows, width): the state after the last token."""
    condition: Tensor
    """(rows, any width): what the decoder is given at every step."""

    def select(self, index: Tensor) -> "EncoderOutput":
        return EncoderOutput(*(part[index] for part in self))


class DecoderState(NamedTuple):
    """Where the decoder stands."""

    hidden: Tensor
    """(layers, rows, width), as is `cell`."""
    cell: Tensor

    def select(self, index: Tensor) -> "DecoderState":
        return DecoderState(self.hidden[:, index], self.cell[:, index])


class Seq2Seq(nn.Module):
    """One table of vectors serves the source, the target and the output layer."""

    def __init__(self, words: int, shape: LSTMConfig, condition_width: int = 0) -> None:
        super().__init__()
        self.config, width = shape, shape.width
        between = shape.dropout if shape.layers > 1 else 0
        self.embedding = nn.Embedding(words, width)
        nn.init.normal_(self.embedding.weight, std=width**-0.5)
        self.output_bias = nn.Parameter(torch.zeros(words))
        self.encoder = nn.LSTM(width, width, shape.layers, batch_first=True, dropout=between)
        self.decoder = nn.LSTM(
            width + condition_width, width, shape.layers, batch_first=True, dropout=between
        )
        self.bridge = nn.Linear(width, shape.layers * width)
        self.query = nn.Linear(width, width, bias=False) if shape.attention else None
        self.output = nn.Linear((1 + shape.attention) * width + condition_width, width)
        self.gate = nn.Linear(width, 1) if shape.attention and shape.copies else None
        self.dropout = nn.Dropout(shape.dropout)

    @property
    def device(self) -> torch.device:
        return self.output_bias.device

    def embed(self, tokens: Tensor) -> Tensor:
        vectors: Tensor = self.dropout(self.embedding(tokens) * self.config.width**0.5)
        return vectors

    def encode(self, sources: Sequence[Sequence[int]]) -> EncoderOutput:
        tokens = pad_batch([[*source, EOS] for source in sources], self.device)
        states, _ = self.encoder(self.embed(tokens))
        summary = states[range(len(sources)), [len(source) for source in sources]]
        return EncoderOutput(tokens, states, summary, summary[:, :0])

    def nll(self, examples: Sequence[Seq2SeqExample], encoded: EncoderOutput | None = None) -> Tensor:
        """Return -log p of each target's tokens and its end: (rows, longest + 1), with 0 after the end."""
        encoded = encoded or self.encode([each.source for each in examples])
        given = pad_batch([[BOS, *each.prefix, *each.target] for each in examples], self.device)
        wanted = pad_batch([[*each.target, EOS] for each in examples], self.device)
        states, _ = self.decoder(self._inputs(given, encoded), self._start(encoded))
        starts = torch.tensor([len(each.prefix) for each in examples], device=self.device)
        places = starts[:, None] + torch.arange(wanted.shape[1], device=self.device)
        places = places.clamp(max=given.shape[1] - 1)[..., None].expand(-1, -1, states.shape[2])
        features, attention = self._features(states.gather(1, places), encoded)
        real = wanted != PAD
        nats = cross_entropy(self._logits(features[real]), wanted[real], reduction="none")
        if self.gate is not None:
            copied = (attention * (encoded.tokens[:, None] == wanted[..., None])).sum(-1)[real]
            nats = -_mixed(self.gate(features[real])[:, 0], -nats, copied)
        return nats.new_zeros(wanted.shape).masked_scatter(real, nats)

    def prefill(
        self, encoded: EncoderOutput, prefixes: Sequence[Sequence[int]]
    ) -> tuple[Tensor, DecoderState]:
        """Return the log-probabilities of each row's first token after its prefix, (rows, words)."""
        given = pad_batch([[BOS, *prefix] for prefix in prefixes], self.device)
        lengths = torch.tensor([len(prefix) + 1 for prefix in prefixes])
        packed = pack_padded_sequence(self._inputs(given, encoded), lengths, True, enforce_sorted=False)
        _, (hidden, cell) = self.decoder(packed, self._start(encoded))
        return self._next_tokens(hidden[-1], encoded), DecoderState(hidden, cell)

    def step(
        self, encoded: EncoderOutput, progress: DecoderState, tokens: Tensor
    ) -> tuple[Tensor, DecoderState]:
        _, (hidden, cell) = self.decoder(self._inputs(tokens[:, None], encoded), tuple(progress))
        return self._next_tokens(hidden[-1], encoded), DecoderState(hidden, cell)

    def _start(self, encoded: EncoderOutput) -> tuple[Tensor, Tensor]:
        cell = (
            self.bridge(encoded.final_state)
            .unflatten(1, (self.config.layers, -1))
            .transpose(0, 1)
            .contiguous()
        )
        return cell.tanh(), cell

    def _inputs(self, tokens: Tensor, encoded: EncoderOutput) -> Tensor:
        return torch.cat([self.embed(tokens), encoded.condition[:, None].expand(-1, tokens.shape[1], -1)], -1)

    def _features(self, states: Tensor, encoded: EncoderOutput) -> tuple[Tensor, Tensor]:
        parts = [states, encoded.condition[:, None].expand(-1, states.shape[1], -1)]
        attention = states[..., :0]
        if self.query is not None:
            fits = self.query(states) @ encoded.states.mT
            attention = fits.masked_fill(encoded.tokens[:, None] == PAD, -torch.inf).softmax(-1)
            parts.append(attention @ encoded.states)
        return self.output(self.dropout(torch.cat(parts, -1))).tanh(), attention

    def _logits(self, features: Tensor) -> Tensor:
        return linear(features, self.embedding.weight, self.output_bias)

    def _next_tokens(self, states: Tensor, encoded: EncoderOutput) -> Tensor:
        features, attention = (each[:, 0] for each in self._features(states[:, None], encoded))
        written = self._logits(features).log_softmax(-1)
        if self.gate is None:
            return written
        # Only the source's tokens can be copied, so the rest need no sum.
        gate, tokens = self.gate(features), encoded.tokens
        copied = (attention[:, None] * (tokens[:, None] == tokens[..., None])).sum(-1)
        return (logsigmoid(gate) + written).scatter(
            1, tokens, _mixed(gate, written.gather(1, tokens), copied)
        )


def _mixed(gate: Tensor, written: Tensor, copied: Tensor) -> Tensor:
    """Return log p, from the log p of writing a token and the p of copying it (See et al., ACL 2017)."""
    return torch.logaddexp(logsigmoid(gate) + written, logsigmoid(-gate) + copied.clamp(min=_NEVER).log())


# MERGED Writing with a seq2seq, many rows at once: by beam search, or by chance.

LogitBias = Callable[[int], Tensor]
"""For a step, what to add to the log-probabilities: (words), or (rows, words). -inf forbids a token."""

_UNWRITTEN = [PAD, UNK, BOS, MASK]


class Hypothesis(NamedTuple):
    tokens: list[int]
    """Without the end."""
    score: float
    """The log-probability, with what the leaning added."""


@torch.inference_mode()
def beam_search(
    model: Seq2Seq,
    encoded: EncoderOutput,
    prefixes: Sequence[Sequence[int]],
    *,
    beam_size: int,
    max_len: int,
    logit_bias: LogitBias | None = None,
) -> list[list[Hypothesis]]:
    """Return up to `beam_size` versions for each row, the likeliest first. A beam of 1 is greedy."""
    rows, device = len(prefixes), model.device
    chances, progress = model.prefill(encoded, prefixes)
    scores = torch.zeros(rows, 1, device=device)
    written = torch.zeros(rows, 1, 0, dtype=torch.long, device=device)
    over = torch.zeros(rows, 1, dtype=torch.bool, device=device)
    every_row = torch.arange(rows, device=device)[:, None]
    # Only the versions that have not ended go through the model.
    owners = every_row[:, 0]
    for step in range(max_len):
        best, tokens = _leant(chances, logit_bias, step, owners).topk(min(beam_size, chances.shape[1]))
        gains = best.new_full((*over.shape, best.shape[1]), -torch.inf)
        gains[..., 0] = 0
        options = torch.full_like(gains, EOS, dtype=torch.long)
        gains[~over], options[~over] = best, tokens
        totals = (scores[..., None] + gains).flatten(1)
        scores, picks = totals.topk(min(beam_size, totals.shape[1]))
        parents, chosen = picks // best.shape[1], options.flatten(1).gather(1, picks)
        written = torch.cat([written[every_row, parents], chosen[..., None]], -1)
        places = ((~over).flatten().cumsum(0) - 1).view_as(over).gather(1, parents)
        over = (chosen == EOS) | scores.isinf()
        if over.all():
            break
        owners = every_row.expand_as(over)[~over]
        chances, progress = model.step(encoded.select(owners), progress.select(places[~over]), chosen[~over])
    return [
        [_until_end(*each) for each in zip(versions, marks, strict=True) if each[1] > -torch.inf]
        for versions, marks in zip(written.tolist(), scores.tolist(), strict=True)
    ]


@torch.inference_mode()
def sample(
    model: Seq2Seq,
    encoded: EncoderOutput,
    prefixes: Sequence[Sequence[int]],
    *,
    seed: int,
    max_len: int,
    temperature: float = 1.0,
    logit_bias: LogitBias | None = None,
) -> list[Hypothesis]:
    """Return one version for each row."""
    chance = torch.Generator().manual_seed(seed)
    owners = torch.arange(len(prefixes), device=model.device)
    chances, progress = model.prefill(encoded, prefixes)
    scores, over = torch.zeros_like(chances[:, 0]), torch.zeros_like(owners, dtype=torch.bool)
    steps: list[Tensor] = []
    for step in range(max_len):
        if step:
            chances, progress = model.step(encoded, progress, steps[-1])
        chances = _leant(chances, logit_bias, step, owners)
        below = (chances / temperature).softmax(-1).cumsum(-1)
        draws = torch.rand(len(owners), 1, generator=chance).to(model.device) * below[:, -1:]
        steps.append(torch.searchsorted(below, draws, right=True)[:, 0].clamp(max=below.shape[1] - 1))
        scores += chances[owners, steps[-1]].masked_fill(over, 0)
        over |= steps[-1] == EOS
        if over.all():
            break
    return [_until_end(*each) for each in zip(torch.stack(steps, 1).tolist(), scores.tolist(), strict=True)]


def _leant(chances: Tensor, logit_bias: LogitBias | None, step: int, owners: Tensor) -> Tensor:
    if logit_bias:
        extra = logit_bias(step).to(chances.device)
        chances += extra if extra.dim() == 1 else extra[owners]
    chances[:, _UNWRITTEN] = -torch.inf
    return chances


def _until_end(tokens: list[int], score: float) -> Hypothesis:
    return Hypothesis(tokens[: tokens.index(EOS)] if EOS in tokens else tokens, score)
