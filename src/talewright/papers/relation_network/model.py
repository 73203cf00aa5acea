"""f(sum of g(object i, object j, question) over all ordered pairs), and the MLP that it is compared with."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from talewright.papers.relation_network.config import LayerSizes
from talewright.papers.relation_network.pair_sum import sum_over_pairs


class RelationModule(nn.Module):
    """The order of the objects changes nothing, and nor does padding, which costs nothing either."""

    def __init__(self, layers: LayerSizes, width: int, question: int, outputs: int, usual: int) -> None:
        """`width` is an object's, and `usual` is about how many there are."""
        super().__init__()
        self._parts, self._usual = (width, width, question), usual
        self.g = nn.ModuleList(_linear(*sizes) for sizes in pairwise([sum(self._parts), *layers.g_widths]))
        self.f = _mlp([layers.g_widths[-1], *layers.f_widths, outputs], layers.dropout)

    def forward(self, objects: Tensor, mask: Tensor | None, question: Tensor) -> Tensor:
        """Return (examples, outputs) logits.

        Args:
            objects: (examples, objects, width).
            mask: (examples, objects), False at padding, which may be anywhere.
            question: (examples, its width), which may be 0.
        """
        # A constant factor could be part of f's first layer. Apart, it keeps a large set's sum in range.
        logits: Tensor = self.f(self.summed(objects, mask, question) / self._usual**1.5)
        return logits

    def summed(self, objects: Tensor, mask: Tensor | None, question: Tensor) -> Tensor:
        entry, *layers = (each for each in self.g if isinstance(each, nn.Linear))
        # The first layer is linear in a pair's parts, so it is applied to each object and not to each pair.
        of_first, of_second, of_question = entry.weight.split_with_sizes(self._parts, dim=1)
        asked = nn.functional.linear(question, of_question, entry.bias)
        if mask is None:
            return sum_over_pairs(objects @ of_first.T + asked[:, None], objects @ of_second.T, layers)
        # Sets of one size go together, so that no pair has padding in it.
        counts, order = mask.sum(1).sort(stable=True)
        real = objects[order][mask[order]]
        sizes, examples = (each.tolist() for each in torch.unique_consecutive(counts, return_counts=True))
        rows = [size * count for size, count in zip(sizes, examples, strict=True)]
        parts = (
            (real @ of_first.T).split_with_sizes(rows),
            (real @ of_second.T).split_with_sizes(rows),
            asked[order].split_with_sizes(examples),
        )
        sums = [
            sum_over_pairs(
                first.view(len(own), size, -1) + own[:, None], second.view(len(own), size, -1), layers
            )
            if size
            else objects.new_zeros(len(own), [entry, *layers][-1].out_features)
            for size, first, second, own in zip(sizes, *parts, strict=True)
        ]
        return torch.cat(sums)[order.argsort()]


class FlatMlp(nn.Module):
    """Reads all the objects side by side, with as many layers and weights as the relation module."""

    def __init__(self, layers: LayerSizes, width: int, question: int, outputs: int, most: int) -> None:
        super().__init__()
        self._most = most
        hidden = [*layers.g_widths, *layers.f_widths]

        def sizes(each: int) -> list[int]:
            return [most * width + question, *[each] * len(hidden), outputs]

        wanted = _weights([2 * width + question, *hidden, outputs])
        fitting = bisect_left(range(max(hidden) + 1), wanted, 1, key=lambda each: _weights(sizes(each)))
        self.f = _mlp(sizes(fitting), layers.dropout)

    def forward(self, objects: Tensor, mask: Tensor | None, question: Tensor) -> Tensor:
        if mask is not None:
            objects = objects.masked_fill(~mask[..., None], 0)
        filled = nn.functional.pad(objects, (0, 0, 0, self._most - objects.shape[1]))
        logits: Tensor = self.f(torch.cat([filled.flatten(1), question], dim=1))
        return logits


def _weights(sizes: Sequence[int]) -> int:
    return sum((before + 1) * after for before, after in pairwise(sizes))


def _linear(inputs: int, outputs: int) -> nn.Linear:
    """torch's own start shrinks a signal at each ReLU, and seven of them leave nothing to learn from."""
    layer = nn.Linear(inputs, outputs)
    nn.init.kaiming_normal_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _mlp(sizes: Sequence[int], dropout: float) -> nn.Sequential:
    hidden = [part for each in pairwise(sizes[:-1]) for part in (_linear(*each), nn.ReLU())]
    last = nn.Linear(sizes[-2], sizes[-1])
    nn.init.normal_(last.weight, std=0.01)
    return nn.Sequential(*hidden, nn.Dropout(dropout), last)
