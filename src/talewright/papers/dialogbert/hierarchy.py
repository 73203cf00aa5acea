"""A hierarchical Transformer: each utterance becomes one vector, and then the vectors read each other."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from talewright.research.layers.config import Shape
from talewright.research.layers.functional import pad_batch
from talewright.research.layers.vocabulary import BOS, EOS, PAD, Vocabulary

Tokens = Sequence[int]

_FEWEST_IN_A_GROUP = 32
_GROUPS = 4


def layer_settings(shape: Shape) -> dict[str, Any]:
    # Normalising before each block, not after it as BERT does, lets a short run use a high learning rate.
    return {
        "d_model": shape.width,
        "nhead": shape.heads,
        "dim_feedforward": 4 * shape.width,
        "dropout": shape.dropout,
        "activation": "gelu",
        "batch_first": True,
        "norm_first": True,
    }


def by_length(rows: Sequence[Tokens]) -> Iterator[list[int]]:
    """Yield the rows' indices in a few groups of like length: one padded batch would be half padding."""
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
    size = max(_FEWEST_IN_A_GROUP, -(-len(rows) // _GROUPS))
    for first in range(0, len(order), size):
        yield order[first : first + size]


@torch.no_grad()
def start_as_average(attention: Any, strength: float = 1) -> None:
    """Make an untrained attention pass on the mean of what it reads.

    From random weights, one vector says so little of its utterance that a decoder learns to do without it.
    """
    identity = torch.eye(attention.embed_dim)
    attention.in_proj_weight[-len(identity) :] = identity
    attention.out_proj.weight.copy_(strength * identity)


class _Stack(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(**layer_settings(shape)) for _ in range(shape.layers)
        )
        self.norm = nn.LayerNorm(shape.width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=~mask)
        normalised: Tensor = self.norm(states)
        return normalised


class Hierarchy(nn.Module):
    def __init__(self, shape: Shape, words: int) -> None:
        super().__init__()
        self.shape = shape
        self.words = nn.Embedding(words, shape.width)
        nn.init.normal_(self.words.weight, std=shape.width**-0.5)
        self.word_places = nn.Parameter(torch.randn(shape.tokens + 2, shape.width) / 8)
        self.utterance_encoder = _Stack(shape)
        # Without it the vectors share one large part, and a decoder learns to do without what is left.
        self.centre = nn.BatchNorm1d(shape.width, affine=False)
        self.utterance_places = nn.Embedding(shape.utterances, shape.width)
        self.context_encoder = _Stack(shape)
        nn.init.normal_(self.utterance_places.weight, std=0.3)
        start_as_average(self.utterance_encoder.layers[0].self_attn, 4)

    @property
    def device(self) -> torch.device:
        return self.words.weight.device

    def spelt(self, tokens: Tensor) -> Tensor:
        """The table is kept small enough to score words too, so as an input it is scaled up."""
        vectors: Tensor = self.words(tokens) * self.shape.width**0.5 / 2
        return vectors

    def read(self, contexts: Sequence[Sequence[str]], vocabulary: Vocabulary) -> tuple[Tensor, Tensor]:
        """As `contexts`, from text. An utterance that several contexts share is encoded once."""
        texts = {text: index for index, text in enumerate(dict.fromkeys(chain.from_iterable(contexts)))}
        vectors = self.utterances([vocabulary.encode(text) for text in texts])
        return self.contexts(vectors, [[texts[text] for text in context] for context in contexts])

    def utterances(self, rows: Sequence[Tokens]) -> Tensor:
        """Return the vector at the [CLS] of each [CLS] utterance [SEP]: [utterances, width]."""
        groups = list(by_length(rows))
        vectors = []
        for group in groups:
            tokens = pad_batch(
                [[BOS, *rows[index][: self.shape.tokens], EOS] for index in group], self.device
            )
            states = self.spelt(tokens) + self.word_places[: tokens.shape[1]]
            vectors.append(self.utterance_encoder(states, tokens != PAD)[:, 0])
        order = torch.tensor([index for group in groups for index in group], device=self.device)
        centred: Tensor = self.centre(torch.cat(vectors))
        return centred[order.argsort()]

    def contexts(self, vectors: Tensor, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Read each row of indices into `vectors` as a context.

        Returns:
            States, [contexts, utterances, width], and a mask that is False at padding.
        """
        indices = pad_batch(rows, self.device, pad_id=-1)
        mask = indices >= 0
        # Places count back from the end, so the utterance to be answered always has the same one.
        places = (mask.sum(1, keepdim=True) - mask.cumsum(1)).clamp(max=self.shape.utterances - 1)
        states = nn.functional.embedding(indices.clamp(min=0), vectors) + self.utterance_places(places)
        return self.context_encoder(states, mask), mask
