"""AESOP's encoders: of objects, of words, and the attention between the two."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from talewright.papers.aesop.numbering import VALUES, Numbering, Placed, Seen
from talewright.papers.aesop.panels import PANELS
from talewright.research.layers.attention import Attention
from talewright.research.layers.functional import pad_batch
from talewright.research.layers.vocabulary import MASK, PAD, UNK


class Stream(NamedTuple):
    states: Tensor
    """(rows, length, width)"""
    real: Tensor
    """(rows, length), False at padding."""


class Memory(NamedTuple):
    """A window, encoded."""

    streams: tuple[Stream, ...]
    """The pictures', and the text's if it is read."""
    summary: Tensor
    """(rows, streams * width): the encoders' final states."""
    sources: Tensor
    """(rows, pointers, width): the state at each object, and at each word that could mean one."""
    pointed: Tensor
    """(rows, pointers): the object in question, or PAD."""

    def rows(self, index: Tensor) -> "Memory":
        streams = tuple(Stream(states[index], real[index]) for states, real in self.streams)
        return Memory(streams, self.summary[index], self.sources[index], self.pointed[index])


class ObjectVectors(nn.Module):
    """An object's vector: the sum of what it is, where it is, and its pose and face."""

    def __init__(self, numbering: Numbering, width: int) -> None:
        super().__init__()
        self.words = nn.Embedding(len(numbering.words), width)
        self.ids = nn.Embedding(len(numbering.objects), width)
        self.values = nn.Linear(VALUES, width)
        self.poses = nn.Embedding(len(numbering.poses), width)
        self.expressions = nn.Embedding(len(numbering.expressions), width)
        self.identity_norm, self.place_norm, self.manner_norm = (nn.LayerNorm(width) for _ in range(3))
        for table in (self.words, self.ids, self.poses, self.expressions):
            nn.init.normal_(table.weight, std=width**-0.5)
        names = numbering.words.to_ids(numbering.config.objects.values())
        self.nouns: Tensor
        self.register_buffer("nouns", torch.tensor([PAD] * (MASK + 1) + names), persistent=False)

    def table(self) -> Tensor:
        """Return each object's own vector plus that of its name."""
        vectors: Tensor = self.ids.weight + self.words(self.nouns)
        return vectors

    def identities(self, ids: Tensor, nouns: Tensor | None = None) -> Tensor:
        vectors: Tensor = self.identity_norm(
            self.ids(ids) + self.words(self.nouns[ids] if nouns is None else nouns)
        )
        return vectors

    def attributes(self, values: Tensor, poses: Tensor, expressions: Tensor) -> Tensor:
        manner = self.poses(poses) + self.expressions(expressions)
        vectors: Tensor = self.place_norm(self.values(values)) + self.manner_norm(manner)
        return vectors


class Objects(NamedTuple):
    """Rows of placed objects, as tensors."""

    ids: Tensor
    nouns: Tensor
    values: Tensor
    poses: Tensor
    expressions: Tensor

    @classmethod
    def of(cls, rows: Sequence[Sequence[Placed]], device: torch.device) -> "Objects":
        longest = max(map(len, rows))
        filled = [each for row in rows for each in (*row, *[Placed(PAD)] * (longest - len(row)))]
        columns = (torch.tensor(column, device=device) for column in zip(*filled, strict=True))
        return cls(*(torch.unflatten(column, 0, (len(rows), longest)) for column in columns))


class BothWays(nn.Module):
    """A bidirectional GRU. Rows are reversed by hand, as packing them is several times slower on a CPU."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.onward, self.backward = (nn.GRU(width, width // 2, batch_first=True) for _ in range(2))

    def forward(self, inputs: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """Return the states, and each direction's last."""
        rows, last = torch.arange(len(inputs), device=inputs.device), real.sum(1) - 1
        places = torch.arange(inputs.shape[1], device=inputs.device)
        mirror = torch.where(real, last[:, None] - places, places)[..., None]
        onward, _ = self.onward(inputs)
        backward, _ = self.backward(inputs.take_along_dim(mirror, 1))
        final = torch.cat([onward[rows, last], backward[rows, last]], -1)
        return torch.cat([onward, backward.take_along_dim(mirror, 1)], -1), final


class StoryEncoder(nn.Module):
    def __init__(self, numbering: Numbering) -> None:
        super().__init__()
        config, width = numbering.config, numbering.config.shape.width
        self.vectors = ObjectVectors(numbering, width)
        self.panels = nn.Embedding(2 * PANELS - 1, width)
        self.cells = nn.Linear(config.pixel_width, width) if config.pixel_width else None
        self.word_norm = nn.LayerNorm(width)
        self.modalities = 1 if config.design == "unimodal" else 2
        self.readers = nn.ModuleList(BothWays(width) for _ in range(self.modalities))
        crossed = 2 * (config.design in ("aesop", "pixel"))
        self.across = nn.ModuleList(Attention(width) for _ in range(crossed))
        self.joins = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(crossed))
        self.dropout = nn.Dropout(config.shape.dropout)
        self.forgetting = 0.0

    @property
    def device(self) -> torch.device:
        return self.panels.weight.device

    def forward(self, batch: Sequence[Seen], cells: Tensor | None = None) -> Memory:
        """`cells` is (rows, objects, features): what a picture's grid shows, in place of each object."""
        objects = Objects.of([each.objects for each in batch], self.device)
        places, meant = (
            pad_batch([[pair[side] for pair in each.meanings] or [PAD] for each in batch], self.device)
            for side in (0, 1)
        )
        given = [self._pictures(batch, objects, cells)]
        if self.modalities > 1:
            given.append(self._text(batch, places, meant))
        read = [reader(self.dropout(x), real) for reader, (x, real) in zip(self.readers, given, strict=True)]
        streams = [Stream(states, real) for (states, _), (_, real) in zip(read, given, strict=True)]
        if self.across:
            streams = [
                own._replace(states=own.states + join(torch.cat([own.states, heed(own.states, *other)], -1)))
                for own, other, heed, join in zip(
                    streams, streams[::-1], self.across, self.joins, strict=True
                )
            ]
        sources, pointed = streams[0].states, objects.ids * (objects.ids > MASK)
        if self.modalities > 1:
            sources = torch.cat([sources, streams[1].states.take_along_dim(places[..., None], 1)], 1)
            pointed = torch.cat([pointed, meant], 1)
        summary = torch.cat([final for _, final in read], -1)
        return Memory(tuple(streams), summary, sources, pointed)

    def forgotten(self, tokens: Tensor) -> Tensor:
        """In training, return the tokens with some made unknown."""
        if not self.training:
            return tokens
        lost = torch.rand(tokens.shape, device=self.device) < self.forgetting
        return tokens.masked_fill(lost & (tokens > MASK), UNK)

    def _pictures(self, batch: Sequence[Seen], objects: Objects, cells: Tensor | None) -> Stream:
        inputs = self.vectors.identities(self.forgotten(objects.ids), self.forgotten(objects.nouns))
        inputs = inputs + self.vectors.attributes(objects.values, objects.poses, objects.expressions)
        if self.cells is not None and cells is not None:
            inputs = inputs + self.cells(cells)
        panels = self.panels(pad_batch([each.object_panels for each in batch], self.device))
        return Stream(inputs + panels, objects.ids != PAD)

    def _text(self, batch: Sequence[Seen], places: Tensor, meant: Tensor) -> Stream:
        words = pad_batch([each.words for each in batch], self.device)
        inputs = self.word_norm(self.vectors.words(self.forgotten(words)))
        meanings = self.vectors.identities(self.forgotten(meant)) * (meant != PAD)[..., None]
        inputs = inputs.scatter_add(1, places[..., None].expand_as(meanings), meanings)
        panels = self.panels(pad_batch([each.word_panels for each in batch], self.device))
        return Stream(inputs + panels, words != PAD)
