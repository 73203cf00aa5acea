"""The network: from the steps of paths to a score for each path, and from those to one for each pair."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from talewright.papers.kprn.config import KprnSettings
from talewright.runtime.hardware import has_bfloat16

UNKNOWN = 0
"""The row of an entity, type or relation that has none of its own."""
LAST = 1
"""The row of the relation that leaves a path's last entity."""


class Steps(NamedTuple):
    """Paths of one length. Each tensor is (length, paths), or (length, paths, 2)."""

    entities: Tensor
    types: Tensor
    relations: Tensor
    counts: Tensor
    """The logarithms of each entity's numbers of reads and of facts."""


class PathNetwork(nn.Module):
    def __init__(self, entities: int, types: int, relations: int, settings: KprnSettings) -> None:
        super().__init__()
        self.settings = settings
        self.entities = nn.Embedding(entities, settings.entity_width)
        self.types = nn.Embedding(types, settings.type_width)
        self.relations = nn.Embedding(relations, settings.relation_width) if settings.relations else None
        self.counts = nn.Linear(2, settings.entity_width, bias=False) if settings.counts else None
        inputs = settings.entity_width + settings.type_width + settings.relation_width * settings.relations
        self.lstm = nn.LSTM(inputs, settings.width)
        self.hidden = nn.Linear(settings.width, settings.width, bias=False)
        self.last = nn.Linear(settings.width, 1, bias=False)
        self.pathless = nn.Parameter(torch.tensor([-5.0, 1.0]))
        """The score of a pair with no path, and what it gains with the logarithm of the item's readers."""
        self.tastes = nn.Parameter(torch.zeros_like(self.entities.weight)) if settings.affinity else None
        nn.init.normal_(self.entities.weight, std=0.1)
        # Every path starts at 0, so training starts from the plain random walk.
        nn.init.zeros_(self.last.weight)

    def forward(self, steps: Steps) -> Tensor:
        """Return the score of each path."""
        entities = self.entities(steps.entities)
        parts = [entities + self.counts(steps.counts) if self.counts else entities, self.types(steps.types)]
        if self.relations:
            parts.append(self.relations(steps.relations))
        device = entities.device
        with torch.autocast(device.type, torch.bfloat16, enabled=self.training and has_bfloat16(device)):
            final = self.lstm(torch.cat(parts, dim=-1))[1][0][0]
        scores: Tensor = self.last(self.hidden(final.float()).relu()).squeeze(-1)
        return scores

    def affinity(self, read: Tensor, sizes: Tensor, readers: Tensor, items: Tensor) -> Tensor:
        """Return how well each pair's item suits all that its reader has read. The paper has no such term.

        Args:
            read: The items of one reader after another, `sizes` of each.
            readers: (pairs,) the place of each pair's reader among those.
        """
        if self.tastes is None:
            return torch.zeros(len(items), device=items.device)
        starts = sizes.cumsum(0) - sizes
        sums = nn.functional.embedding_bag(read, self.tastes, starts, mode="sum", padding_idx=UNKNOWN)
        tastes = sums * sizes.clamp(min=1).rsqrt().unsqueeze(1)
        return torch.einsum("pw,pw->p", tastes[readers], self.entities(items))

    def pool(self, scores: Tensor, weights: Tensor, owners: Tensor, readers: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logit of each pair, and each path's share of its pair.

        Args:
            weights: (paths,) how many paths each one stands for.
            owners: (paths,) the pair of each.
            readers: (pairs,) how many the item has.
        """
        pathless = self.pathless[0] + self.pathless[1] * readers.log1p()
        zeros = torch.zeros_like(pathless)
        if self.settings.pooling == "mean":
            shares = weights / zeros.index_add(0, owners, weights)[owners]
            means = zeros.index_add(0, owners, shares * scores)
            return means + pathless.index_fill(0, owners, 0), shares
        logs = scores / self.settings.gamma + weights.log()
        peaks = zeros.scatter_reduce(0, owners, logs.detach(), "amax", include_self=False)
        terms = (logs - peaks[owners]).exp()
        sums = zeros.index_add(0, owners, terms)
        pooled = torch.where(sums > 0, peaks + sums.clamp(min=1).log(), -torch.inf)
        return torch.logaddexp(pooled, pathless), terms / sums[owners]
