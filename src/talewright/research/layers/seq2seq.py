"""The one LSTM encoder and decoder, of which several papers' models are settings."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear, logsigmoid
from torch.nn.utils.rnn import pack_padded_sequence

from talewright.research.layers.padding import padded
from talewright.research.layers.shape import LstmShape
from talewright.research.layers.vocabulary import END, PAD, START

_NEVER = 1e-30


class Example(NamedTuple):
    source: Sequence[int]
    target: Sequence[int] = ()
    prefix: Sequence[int] = ()
    """What the decoder reads before the target, and is not scored on."""


class Encoded(NamedTuple):
    tokens: Tensor
    """(rows, length)"""
    states: Tensor
    """(rows, length, width)"""
    summary: Tensor
    """(rows, width): the state after the last token."""
    condition: Tensor
    """(rows, any width): what the decoder is given at every step."""

    def rows(self, index: Tensor) -> "Encoded":
        return Encoded(*(part[index] for part in self))


class Progress(NamedTuple):
    """Where the decoder stands."""

    hidden: Tensor
    """(layers, rows, width), as is `cell`."""
    cell: Tensor

    def rows(self, index: Tensor) -> "Progress":
        return Progress(self.hidden[:, index], self.cell[:, index])


class Seq2Seq(nn.Module):
    """One table of vectors serves the source, the target and the output layer."""

    def __init__(self, words: int, shape: LstmShape, condition_width: int = 0) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        between = shape.dropout if shape.layers > 1 else 0
        self.embedding = nn.Embedding(words, width)
        nn.init.normal_(self.embedding.weight, std=width**-0.5)
        self.word_bias = nn.Parameter(torch.zeros(words))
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
        return self.word_bias.device

    def embed(self, tokens: Tensor) -> Tensor:
        vectors: Tensor = self.dropout(self.embedding(tokens) * self.shape.width**0.5)
        return vectors

    def encode(self, sources: Sequence[Sequence[int]]) -> Encoded:
        tokens = padded([[*source, END] for source in sources], self.device)
        states, _ = self.encoder(self.embed(tokens))
        summary = states[range(len(sources)), [len(source) for source in sources]]
        return Encoded(tokens, states, summary, summary[:, :0])

    def surprises(self, examples: Sequence[Example], encoded: Encoded | None = None) -> Tensor:
        """Return -log p of each target's tokens and its end: (rows, longest + 1), with 0 after the end."""
        encoded = encoded or self.encode([each.source for each in examples])
        given = padded([[START, *each.prefix, *each.target] for each in examples], self.device)
        wanted = padded([[*each.target, END] for each in examples], self.device)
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

    def begin(self, encoded: Encoded, prefixes: Sequence[Sequence[int]]) -> tuple[Tensor, Progress]:
        """Return the log-probabilities of each row's first token after its prefix, (rows, words)."""
        given = padded([[START, *prefix] for prefix in prefixes], self.device)
        lengths = torch.tensor([len(prefix) + 1 for prefix in prefixes])
        packed = pack_padded_sequence(self._inputs(given, encoded), lengths, True, enforce_sorted=False)
        _, (hidden, cell) = self.decoder(packed, self._start(encoded))
        return self._next_tokens(hidden[-1], encoded), Progress(hidden, cell)

    def advance(self, encoded: Encoded, progress: Progress, tokens: Tensor) -> tuple[Tensor, Progress]:
        _, (hidden, cell) = self.decoder(self._inputs(tokens[:, None], encoded), tuple(progress))
        return self._next_tokens(hidden[-1], encoded), Progress(hidden, cell)

    def _start(self, encoded: Encoded) -> tuple[Tensor, Tensor]:
        cell = self.bridge(encoded.summary).unflatten(1, (self.shape.layers, -1)).transpose(0, 1).contiguous()
        return cell.tanh(), cell

    def _inputs(self, tokens: Tensor, encoded: Encoded) -> Tensor:
        return torch.cat([self.embed(tokens), encoded.condition[:, None].expand(-1, tokens.shape[1], -1)], -1)

    def _features(self, states: Tensor, encoded: Encoded) -> tuple[Tensor, Tensor]:
        parts = [states, encoded.condition[:, None].expand(-1, states.shape[1], -1)]
        attention = states[..., :0]
        if self.query is not None:
            fits = self.query(states) @ encoded.states.mT
            attention = fits.masked_fill(encoded.tokens[:, None] == PAD, -torch.inf).softmax(-1)
            parts.append(attention @ encoded.states)
        return self.output(self.dropout(torch.cat(parts, -1))).tanh(), attention

    def _logits(self, features: Tensor) -> Tensor:
        return linear(features, self.embedding.weight, self.word_bias)

    def _next_tokens(self, states: Tensor, encoded: Encoded) -> Tensor:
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
