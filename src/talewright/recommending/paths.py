"""Paths from a reader to items, sampled at a cost that does not grow with the graph.

Random walks go out from the reader for up to four edges, and each item takes the last edge back to meet
them. Wherever there are too many ways to go, an even sample stands in for them all, with their weight. So a
path's weight estimates the chance that a walk takes it, and is exact in a small graph.
"""

import math
from typing import NamedTuple

import numpy as np

from talewright.recommending.graph import FloatArray, Graph, IntArray, expand_counts

MAX_PATH_ENTITIES = 6
"""Entities in a path, counting the reader and the item."""
NO_EDGE = -1

_LONG_WALK_SHARE, _ITEM_EDGE_SHARE = 0.25, 0.05
_ALMOST_ONE = 1 - 1e-6
_EMPTY: IntArray = np.zeros(0, np.int64)


class Paths(NamedTuple):
    edges: IntArray
    """(paths, LONGEST - 1), filled out with NO_EDGE. No entity is on a path twice."""
    weights: FloatArray
    item_index: IntArray
    """The place of each path's item among those that were asked for. In rising order."""


class _Walks(NamedTuple):
    """A tree: each walk is an earlier one with an edge added. Walk 0 stands at the reader."""

    parents: IntArray
    edges: IntArray
    ends: IntArray
    weights: FloatArray


class _FinalEdges(NamedTuple):
    """The edges that lead from the ends of walks to items."""

    edges: IntArray
    item_index: IntArray
    ends: IntArray
    """The entity that each leaves."""
    weights: FloatArray


class PathSampler:
    def __init__(self, graph: Graph, *, walks: int, longest: int = MAX_PATH_ENTITIES, fading: float) -> None:
        """
        Args:
            walks: The most of two edges that are kept. Longer ones weigh less, and fewer are kept.
            fading: What each edge after the first leaves of a walk's weight.
        """
        self.graph, self._max_walks, self._max_entities, self._decay = graph, walks, longest, fading
        # Kept between calls: to make it afresh for each reader would take time in proportion to the graph.
        self._arrival_weights = np.zeros(len(graph.entities))

    def reach_probs(self, reader: int | None, items: IntArray, random: np.random.Generator) -> FloatArray:
        """Return for each item the weight of all the walks that reach it."""
        meetings = self._join_items(
            self._walk(reader, _EMPTY, self._max_walks, random), items, self._max_walks, random
        )
        return np.bincount(meetings.item_index, meetings.weights, len(items)).astype(float)

    def paths(
        self,
        reader: int | None,
        items: IntArray,
        draws: int,
        random: np.random.Generator,
        hidden: IntArray = _EMPTY,
        effort: float = 1,
    ) -> Paths:
        """Draw up to `draws` different paths to each item, as if the reader had not read the hidden items.

        `effort` is the share of the usual number of walks to take.
        """
        most = math.ceil(self._max_walks * effort)
        walks = self._walk(reader, hidden, most, random)
        meetings = self._join_items(walks, items, most, random)
        totals = np.bincount(meetings.item_index, meetings.weights, len(items))
        reached = np.count_nonzero(totals)
        # The meetings of each item fill a stretch of length 1, and a draw is a point on it.
        points = (np.arange(reached * draws) + random.random(reached).repeat(draws)) / draws
        met, into = _inverse_cdf(meetings.weights / totals[meetings.item_index], points)
        walk = _sample_walks(walks, meetings.ends[met], into)
        firsts, counts = _run_lengths(met * len(walks.ends) + walk)
        met, walk = met[firsts], walk[firsts]
        owners = meetings.item_index[met]
        backwards = np.empty((len(met), MAX_PATH_ENTITIES - 1), np.int64)
        backwards[:, 0], is_simple, targets = meetings.edges[met], np.ones(len(met), bool), items[owners]
        for step in range(1, MAX_PATH_ENTITIES - 1):
            backwards[:, step] = walks.edges[walk]
            is_simple &= walks.ends[walk] != targets
            walk = walks.parents[walk]
        backwards, owners = backwards[is_simple], owners[is_simple]
        # Past a path's length the columns count from the far end, where the NO_EDGEs are.
        columns = (backwards != NO_EDGE).sum(axis=1, keepdims=True) - 1 - np.arange(MAX_PATH_ENTITIES - 1)
        edges = backwards[np.arange(len(owners))[:, None], columns]
        return Paths(edges, counts[is_simple] * totals[owners] / draws, owners)

    def _walk(self, reader: int | None, hidden: IntArray, most: int, random: np.random.Generator) -> _Walks:
        graph = self.graph
        first = _EMPTY if reader is None else graph.edges_from(reader)
        first = first[(graph.targets[first, None] != hidden).all(axis=1)]
        if len(first) > most:
            first = np.sort(random.choice(first, most, replace=False))
        level = _Walks(np.zeros_like(first), first, graph.targets[first], np.ones(len(first)) / len(first))
        levels = [_Walks(*map(np.array, ([0], [NO_EDGE], [-1], [0.0]))), level]
        passed, start = [np.full(len(first), reader or 0)], 1
        for step in range(1, self._max_entities - 2):
            kept = most if step == 1 else math.ceil(most * _LONG_WALK_SHARE)
            before, edges, weights = self._extend(level, kept, random)
            ends = graph.targets[edges]
            is_new = ends != passed[0][before]
            for entities in passed[1:]:
                is_new &= ends != entities[before]
            before = before[is_new]
            passed = [entities[before] for entities in (*passed, level.ends)]
            level = _Walks(start + before, edges[is_new], ends[is_new], weights[is_new] * self._decay)
            start += len(levels[-1].ends)
            levels.append(level)
        return _Walks(*map(np.concatenate, zip(*levels, strict=True)))

    def _extend(
        self, walks: _Walks, most: int, random: np.random.Generator
    ) -> tuple[IntArray, IntArray, FloatArray]:
        """Return the walks that go on, the edge that each takes, and its new weight."""
        weights, taken = walks.weights, self.graph.degrees[walks.ends]
        if taken.sum() > most:
            # Each gets its share of the draws, rounded up or down by chance, and weighs what it gets.
            each = weights.sum() / most
            draws = (weights.cumsum() / each + random.random()).astype(np.int64)
            draws[1:] -= draws[:-1].copy()
            weights, taken = draws * each, np.minimum(taken, draws)
        before, edges, strides = self._sample_edges(walks.ends, taken, random)
        return before, edges, weights[before] * strides * self.graph.edge_probs[edges]

    def _join_items(
        self, walks: _Walks, items: IntArray, most: int, random: np.random.Generator
    ) -> _FinalEdges:
        graph = self.graph
        tried = np.minimum(graph.degrees[items], math.ceil(most * _ITEM_EDGE_SHARE))
        owners, back, strides = self._sample_edges(items, tried, random)
        ends = graph.targets[back]
        np.add.at(self._arrival_weights, walks.ends[1:], walks.weights[1:])
        arrived = self._arrival_weights[ends]
        self._arrival_weights[walks.ends] = 0
        met = arrived.nonzero()[0]
        edges = graph.inverses[back[met]]
        return _FinalEdges(
            edges, owners[met], ends[met], arrived[met] * strides[met] * graph.edge_probs[edges]
        )

    def _sample_edges(
        self, entities: IntArray, counts: IntArray, random: np.random.Generator
    ) -> tuple[IntArray, IntArray, FloatArray]:
        """Take so many of each entity's edges. Return whose each is, and for how many edges it stands."""
        owners, ranks = expand_counts(counts)
        strides = (self.graph.degrees[entities] / np.maximum(counts, 1))[owners]
        offsets = (ranks + (random.random(len(entities)) * _ALMOST_ONE)[owners]) * strides
        return owners, self.graph.starts[entities][owners] + offsets.astype(np.int64), strides


def _sample_walks(walks: _Walks, ends: IntArray, fractions: FloatArray) -> IntArray:
    """Of the walks to each end, laid out by their weights, return the one that is that fraction along."""
    order = np.sort(walks.ends[1:] << 32 | np.arange(1, len(walks.ends)))
    first, last = order.searchsorted(ends << 32), order.searchsorted((ends + 1) << 32) - 1
    order &= 2**32 - 1
    weights = walks.weights[order]
    sums = weights.cumsum()
    lows = sums[first] - weights[first]
    picked = sums.searchsorted(lows + fractions * (sums[last] - lows), side="right")
    walk: IntArray = order[np.minimum(np.maximum(picked, first), last)]
    return walk


def _inverse_cdf(lengths: FloatArray, points: FloatArray) -> tuple[IntArray, FloatArray]:
    """Lay the lengths end to end. Return which of them each point falls in, and how far in, from 0 to 1."""
    ends = lengths.cumsum()
    picked = np.minimum(ends.searchsorted(points, side="right"), len(lengths) - 1)
    return picked, 1 - (ends[picked] - points) / lengths[picked]


def _run_lengths(values: IntArray) -> tuple[IntArray, IntArray]:
    """Return where each run of equal values starts, and its length."""
    is_border = np.ones(len(values) + 1, bool)
    is_border[1:-1] = values[1:] != values[:-1]
    borders = is_border.nonzero()[0]
    return borders[:-1], borders[1:] - borders[:-1]
