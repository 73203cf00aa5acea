"""AESOP's two decoders: one picks the next object or word, and the other gives an object its attributes."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear

from talewright.papers.aesop.encoder import Memory, Objects
from talewright.papers.aesop.numbering import VALUES, Numbering
from talewright.papers.aesop.settings import AesopShape
from talewright.research.layers.attention import Attention
from talewright.research.layers.vocabulary import PAD

_COUNTS = 4
_NEVER = -1e9
# x, y and depth vary far less than flip, which is 0 or 1.
_VALUE_WEIGHTS = (4.0, 10.0, 10.0, 1.0)


class AttendingGru(nn.Module):
    """A GRU that starts from the encoders' final states, and attends to the objects and to the words."""

    def __init__(self, shape: AesopShape, modalities: int) -> None:
        super().__init__()
        width = shape.width
        self.start = nn.Linear(modalities * width, width)
        self.gru = nn.GRU(width, width, batch_first=True)
        self.attentions = nn.ModuleList(Attention(width) for _ in range(modalities))
        self.output = nn.Linear((1 + modalities) * width, width)
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, inputs: Tensor, memory: Memory, state: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return features for each step, and the state to go on from."""
        start = self.start(memory.summary).tanh()[None] if state is None else state
        states, last = self.gru(self.dropout(inputs), start)
        heeded = (heed(states, *stream) for heed, stream in zip(self.attentions, memory.streams, strict=True))
        return self.output(self.dropout(torch.cat([states, *heeded], -1))).tanh(), last


class Chooser(nn.Module):
    """Picks a row of a table. With `copies`, pointing at an object's source is another way to pick it."""

    def __init__(self, shape: AesopShape, modalities: int, choices: int, first_object: int) -> None:
        super().__init__()
        self.decoder = AttendingGru(shape, modalities)
        self.bias = nn.Parameter(torch.zeros(choices))
        self.pointer = nn.Linear(shape.width, shape.width + _COUNTS) if shape.copies else None
        self.first_object = first_object

    def surprises(self, inputs: Tensor, wanted: Tensor, memory: Memory, table: Tensor) -> Tensor:
        """Return -log p of each wanted token, (rows, steps), with 0 at padding."""
        features, _ = self.decoder(inputs, memory, None)
        real = wanted != PAD
        logits = linear(features[real], table, self.bias)
        right, total = logits.take_along_dim(wanted[real][:, None], 1)[:, 0], logits.logsumexp(-1)
        if self.pointer is not None:
            hits = self._hits(wanted, memory)
            pointing = self._pointing(features, hits.cumsum(1) - hits.long(), memory)[real]
            right = right.logaddexp(pointing.masked_fill(~hits[real], _NEVER).logsumexp(-1))
            total = total.logaddexp(pointing.logsumexp(-1))
        return total.new_zeros(wanted.shape).masked_scatter(real, total - right)

    def chances(
        self, inputs: Tensor, chosen: Tensor, memory: Memory, table: Tensor, state: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Return the probabilities after the tokens chosen so far, (rows, choices), and the state."""
        features, state = self.decoder(inputs, memory, state)
        logits = linear(features[:, 0], table, self.bias)
        if self.pointer is None:
            return logits.softmax(-1), state
        pointing = self._pointing(features, self._hits(chosen, memory).sum(1, keepdim=True), memory)[:, 0]
        picked, copied = torch.cat([logits, pointing], -1).softmax(-1).tensor_split([len(table)], -1)
        return picked.scatter_add(1, memory.pointed + self.first_object, copied), state

    def _hits(self, tokens: Tensor, memory: Memory) -> Tensor:
        pointed = memory.pointed[:, None]
        return (tokens[..., None] == pointed + self.first_object) & (pointed != PAD)

    def _pointing(self, features: Tensor, counts: Tensor, memory: Memory) -> Tensor:
        """Score each source by its state, and by how often its object has been picked already."""
        assert self.pointer is not None
        query, by_count = self.pointer(features).tensor_split([features.shape[-1]], -1)
        scores: Tensor = query @ memory.sources.mT * features.shape[-1] ** -0.25
        scores += _COUNTS * by_count.gather(-1, counts.clamp(max=_COUNTS - 1))
        return scores.masked_fill(memory.pointed[:, None] == PAD, _NEVER)


class Attributes(NamedTuple):
    values: Tensor
    poses: Tensor
    """Logits, as are the rest."""
    expressions: Tensor
    spots: Tensor
    """For each column of the page, unflipped and then flipped."""

    def surprises(self, wanted: Objects) -> Tensor:
        """Return a loss for each object, (rows, steps)."""
        errors = (self.values - wanted.values).square() @ self.values.new_tensor(_VALUE_WEIGHTS)
        choices = [(self.poses, wanted.poses), (self.expressions, wanted.expressions)]
        if columns := self.spots.shape[-1] // 2:
            column = (wanted.values[..., 0] * columns).long().clamp(max=columns - 1)
            choices.append((self.spots, 2 * column + wanted.values[..., 3].long()))
        for logits, right in choices:
            errors = errors + cross_entropy(logits.mT, right, reduction="none")
        return errors


class AttributeDecoder(nn.Module):
    def __init__(self, numbering: Numbering, modalities: int) -> None:
        super().__init__()
        shape = numbering.config.shape
        self.decoder = AttendingGru(shape, modalities)
        self.focus = Attention(shape.width) if shape.copies else None
        self.own = nn.Sequential(nn.Linear((2 + shape.copies) * shape.width, shape.width), nn.ReLU())
        self.sizes = [VALUES, len(numbering.poses), len(numbering.expressions), 2 * shape.columns]
        self.heads = nn.Linear(shape.width, sum(self.sizes))

    def forward(
        self, ids: Tensor, identities: Tensor, before: Tensor, memory: Memory, state: Tensor | None
    ) -> tuple[Attributes, Tensor]:
        """Give attributes to objects. `before` has the vector of the attributes of the one before each."""
        features, state = self.decoder(identities + before, memory, state)
        parts = [features, identities]
        if self.focus is not None:
            parts.append(self.focus(features, memory.sources, ids[..., None] == memory.pointed[:, None]))
        return Attributes(*self.heads(self.own(torch.cat(parts, -1))).split(self.sizes, -1)), state
