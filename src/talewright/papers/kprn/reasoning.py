"""A network at work on one graph, which need not be the graph that it learnt from."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from talewright.papers.kprn.network import LAST, UNKNOWN, Steps
from talewright.recommending.graph import Entity, FloatArray, Graph, IntArray
from talewright.recommending.paths import NO_EDGE, Paths, PathSampler
from talewright.story.fingerprints import fingerprint

if TYPE_CHECKING:
    from talewright.papers.kprn.model import Kprn

_PATHS_AT_ONCE = 2048
_DRAWS_AT_A_GLANCE, _LOOKED_AT_AGAIN = 2, 300


class Pairs(NamedTuple):
    """One reader with some items, and the paths between."""

    paths: Paths
    items: IntArray
    item_reads: IntArray
    """How many readers each has. Neither this nor `read` includes an edge that is being predicted."""
    read: IntArray


def entity_key(entity: Entity) -> str:
    """A hash, so that a checkpoint does not list children's names."""
    return fingerprint("\t".join(entity))


class Reasoner:
    def __init__(self, model: "Kprn", graph: Graph, walks: int, draws: int) -> None:
        self._model, self._graph, self._draws = model, graph, draws
        known, settings = model.config, model.settings
        self._sampler = PathSampler(graph, walks=walks, longest=settings.longest, fading=settings.fading)
        self._entities = _rows([entity_key(entity) for entity in graph.entities], known.entities)
        self._types = _rows([kind for kind, _ in graph.entities], known.types)
        named = _rows(graph.relation_names, known.relations)
        self._relations = np.stack([2 * named, np.where(named == UNKNOWN, UNKNOWN, 2 * named + 1)], 1).ravel()
        self._counts = np.log1p(np.stack([graph.reads, graph.degrees - graph.reads], 1), dtype=np.float32)

    def sample(
        self,
        reader: int | None,
        items: IntArray,
        random: np.random.Generator,
        effort: float = 1,
        draws: int = 0,
    ) -> Pairs:
        """Any of the items that the reader has read are taken to be unread. `draws` overrides the usual."""
        read = self._graph.read_by(reader)
        matches = items[:, None] == read
        is_hidden = matches.any(axis=1)
        paths = self._sampler.paths(reader, items, draws or self._draws, random, items[is_hidden], effort)
        return Pairs(paths, items, self._graph.reads[items] - is_hidden, read[~matches.any(axis=0)])

    def judge(self, batch: Sequence[Pairs]) -> tuple[Tensor, Tensor]:
        """Return the logit of every pair, and each path's share of its pair."""
        model, rows = self._model, self._entities
        if model.training:
            rows = rows * (torch.rand(len(rows)).numpy() >= model.settings.forgetting)
        edges, weights, owners = map(np.concatenate, zip(*(pairs.paths for pairs in batch), strict=True))
        items, item_reads, read = map(np.concatenate, zip(*(pairs[1:] for pairs in batch), strict=True))
        sizes, widths, counts = np.array([(len(p.read), len(p.items), len(p.paths.edges)) for p in batch]).T
        owners += np.repeat(np.cumsum(widths) - widths, counts)
        readers = np.repeat(np.arange(len(batch)), widths)
        scores = self._scores(edges, rows, np.stack([sizes[readers], item_reads])[:, owners])
        # As if one walk had set out for each item, so that the weights are counts of paths.
        stood_for = (weights * self._graph.items).astype(np.float32)
        logits, shares = model.pool(scores, *self._tensors(stood_for, owners, item_reads))
        return logits + model.affinity(*self._tensors(rows[read], sizes, readers, rows[items])), shares

    @torch.no_grad()
    def explain(self, reader: int | None, items: IntArray, draws: int = 0) -> tuple[FloatArray, Paths]:
        """Return each item's logit, and its paths with their shares as their weights."""
        pairs = self.sample(reader, items, np.random.default_rng(0), draws=draws)
        logits, shares = (each.cpu().double().numpy() for each in self.judge([pairs]))
        return logits, pairs.paths._replace(weights=shares)

    def rank(self, reader: int | None, items: IntArray) -> FloatArray:
        return self.explain(reader, items)[0]

    def rank_many(self, reader: int | None, items: IntArray) -> FloatArray:
        """Glance at every item, and draw the full number of paths only for those that may come first."""
        scores = self.explain(reader, items, _DRAWS_AT_A_GLANCE)[0]
        likely = np.argsort(-scores)[:_LOOKED_AT_AGAIN]
        scores[likely] = self.rank(reader, items[likely])
        return scores

    def _scores(self, edges: IntArray, rows: IntArray, reads: IntArray) -> Tensor:
        """`reads` is (2, paths): those of each path's reader, and of its item."""
        lengths = (edges != NO_EDGE).sum(axis=1)
        scores = self._model.pathless.new_zeros(len(edges))
        for length in np.unique(lengths):
            alike = np.flatnonzero(lengths == length)
            for part in np.split(alike, range(_PATHS_AT_ONCE, len(alike), _PATHS_AT_ONCE)):
                scores[part] = self._model(self._steps(edges[part, :length].T, rows, reads[:, part]))
        return scores

    def _steps(self, edges: IntArray, rows: IntArray, reads: IntArray) -> Steps:
        graph = self._graph
        entities = np.concatenate([graph.sources[edges[:1]], graph.targets[edges]])
        relations = np.concatenate([self._relations[graph.relations[edges]], np.full_like(edges[:1], LAST)])
        counts = self._counts[entities]
        counts[[0, -1], :, 0] = np.log1p(reads)
        return Steps(*self._tensors(rows[entities], self._types[entities], relations, counts))

    def _tensors(self, *arrays: np.ndarray) -> list[Tensor]:
        return [torch.from_numpy(array).to(self._model.pathless.device) for array in arrays]


def _rows(names: Sequence[str], known: Sequence[str]) -> IntArray:
    rows = {name: row for row, name in enumerate(known, 1)}
    return np.array([rows.get(name, UNKNOWN) for name in names])
