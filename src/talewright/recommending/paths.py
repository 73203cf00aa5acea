"""Paths from a reader to items, sampled at a cost that does not grow with the graph.

Random walks go out from the reader for up to four edges, and each item takes the last edge back to meet
them. Wherever there are too many ways to go, an even sample stands in for them all, with their weight. So a
path's weight estimates the chance that a walk takes it, and is exact in a small graph.
"""

import math
from typing import NamedTuple

import numpy as np

from talewright.recommending.graph import Graph, Numbers, Weights, spread

LONGEST = 6
"""Entities in a path, counting the reader and the item."""
NO_EDGE = -1

_SHARE_FOR_LONG, _SHARE_AT_AN_ITEM = 0.25, 0.05
_ALMOST_ONE = 1 - 1e-6
_NOTHING: Numbers = np.zeros(0, np.int64)


class Paths(NamedTuple):
    edges: Numbers
    """(paths, LONGEST - 1), filled out with NO_EDGE. No entity is on a path twice."""
    weights: Weights
    owners: Numbers
    """The place of each path's item among those that were asked for. In rising order."""


class _Walks(NamedTuple):
    """A tree: each walk is an earlier one with an edge added. Walk 0 stands at the reader."""

    parents: Numbers
    edges: Numbers
    ends: Numbers
    weights: Weights


class _Meetings(NamedTuple):
    """The edges that lead from the ends of walks to items."""

    edges: Numbers
    owners: Numbers
    ends: Numbers
    """The entity that each leaves."""
    weights: Weights


class PathSampler:
    def __init__(self, graph: Graph, *, walks: int, longest: int = LONGEST, fading: float) -> None:
        """
        Args:
            walks: The most of two edges that are kept. Longer ones weigh less, and fewer are kept.
            fading: What each edge after the first leaves of a walk's weight.
        """
        self.graph, self._most, self._longest, self._fading = graph, walks, longest, fading
        # Kept between calls: to make it afresh for each reader would take time in proportion to the graph.
        self._arrived = np.zeros(len(graph.entities))

    def chances(self, reader: int | None, items: Numbers, random: np.random.Generator) -> Weights:
        """Return for each item the weight of all the walks that reach it."""
        meetings = self._meet(self._walk(reader, _NOTHING, self._most, random), items, self._most, random)
        return np.bincount(meetings.owners, meetings.weights, len(items)).astype(float)

    def paths(
        self,
        reader: int | None,
        items: Numbers,
        draws: int,
        random: np.random.Generator,
        hidden: Numbers = _NOTHING,
        effort: float = 1,
    ) -> Paths:
        """Draw up to `draws` different paths to each item, as if the reader had not read the hidden items.

        `effort` is the share of the usual number of walks to take.
        """
        most = math.ceil(self._most * effort)
        walks = self._walk(reader, hidden, most, random)
        meetings = self._meet(walks, items, most, random)
        totals = np.bincount(meetings.owners, meetings.weights, len(items))
        reached = np.count_nonzero(totals)
        # The meetings of each item fill a stretch of length 1, and a draw is a point on it.
        points = (np.arange(reached * draws) + random.random(reached).repeat(draws)) / draws
        met, into = _pick(meetings.weights / totals[meetings.owners], points)
        walk = _ending_at(walks, meetings.ends[met], into)
        firsts, counts = _runs(met * len(walks.ends) + walk)
        met, walk = met[firsts], walk[firsts]
        owners = meetings.owners[met]
        backwards = np.empty((len(met), LONGEST - 1), np.int64)
        backwards[:, 0], is_simple, targets = meetings.edges[met], np.ones(len(met), bool), items[owners]
        for step in range(1, LONGEST - 1):
            backwards[:, step] = walks.edges[walk]
            is_simple &= walks.ends[walk] != targets
            walk = walks.parents[walk]
        backwards, owners = backwards[is_simple], owners[is_simple]
        # Past a path's length the columns count from the far end, where the NO_EDGEs are.
        columns = (backwards != NO_EDGE).sum(axis=1, keepdims=True) - 1 - np.arange(LONGEST - 1)
        edges = backwards[np.arange(len(owners))[:, None], columns]
        return Paths(edges, counts[is_simple] * totals[owners] / draws, owners)

    def _walk(self, reader: int | None, hidden: Numbers, most: int, random: np.random.Generator) -> _Walks:
        graph = self.graph
        first = _NOTHING if reader is None else graph.edges_from(reader)
        first = first[(graph.targets[first, None] != hidden).all(axis=1)]
        if len(first) > most:
            first = np.sort(random.choice(first, most, replace=False))
        level = _Walks(np.zeros_like(first), first, graph.targets[first], np.ones(len(first)) / len(first))
        levels = [_Walks(*map(np.array, ([0], [NO_EDGE], [-1], [0.0]))), level]
        passed, start = [np.full(len(first), reader or 0)], 1
        for step in range(1, self._longest - 2):
            kept = most if step == 1 else math.ceil(most * _SHARE_FOR_LONG)
            before, edges, weights = self._onward(level, kept, random)
            ends = graph.targets[edges]
            is_new = ends != passed[0][before]
            for entities in passed[1:]:
                is_new &= ends != entities[before]
            before = before[is_new]
            passed = [entities[before] for entities in (*passed, level.ends)]
            level = _Walks(start + before, edges[is_new], ends[is_new], weights[is_new] * self._fading)
            start += len(levels[-1].ends)
            levels.append(level)
        return _Walks(*map(np.concatenate, zip(*levels, strict=True)))

    def _onward(
        self, walks: _Walks, most: int, random: np.random.Generator
    ) -> tuple[Numbers, Numbers, Weights]:
        """Return the walks that go on, the edge that each takes, and its new weight."""
        weights, taken = walks.weights, self.graph.degrees[walks.ends]
        if taken.sum() > most:
            # Each gets its share of the draws, rounded up or down by chance, and weighs what it gets.
            each = weights.sum() / most
            draws = (weights.cumsum() / each + random.random()).astype(np.int64)
            draws[1:] -= draws[:-1].copy()
            weights, taken = draws * each, np.minimum(taken, draws)
        before, edges, strides = self._evenly(walks.ends, taken, random)
        return before, edges, weights[before] * strides * self.graph.chances[edges]

    def _meet(self, walks: _Walks, items: Numbers, most: int, random: np.random.Generator) -> _Meetings:
        graph = self.graph
        tried = np.minimum(graph.degrees[items], math.ceil(most * _SHARE_AT_AN_ITEM))
        owners, back, strides = self._evenly(items, tried, random)
        ends = graph.targets[back]
        np.add.at(self._arrived, walks.ends[1:], walks.weights[1:])
        arrived = self._arrived[ends]
        self._arrived[walks.ends] = 0
        met = arrived.nonzero()[0]
        edges = graph.inverses[back[met]]
        return _Meetings(edges, owners[met], ends[met], arrived[met] * strides[met] * graph.chances[edges])

    def _evenly(
        self, entities: Numbers, counts: Numbers, random: np.random.Generator
    ) -> tuple[Numbers, Numbers, Weights]:
        """Take so many of each entity's edges. Return whose each is, and for how many edges it stands."""
        owners, ranks = spread(counts)
        strides = (self.graph.degrees[entities] / np.maximum(counts, 1))[owners]
        offsets = (ranks + (random.random(len(entities)) * _ALMOST_ONE)[owners]) * strides
        return owners, self.graph.starts[entities][owners] + offsets.astype(np.int64), strides


def _ending_at(walks: _Walks, ends: Numbers, fractions: Weights) -> Numbers:
    """Of the walks to each end, laid out by their weights, return the one that is that fraction along."""
    order = np.sort(walks.ends[1:] << 32 | np.arange(1, len(walks.ends)))
    first, last = order.searchsorted(ends << 32), order.searchsorted((ends + 1) << 32) - 1
    order &= 2**32 - 1
    weights = walks.weights[order]
    sums = weights.cumsum()
    lows = sums[first] - weights[first]
    picked = sums.searchsorted(lows + fractions * (sums[last] - lows), side="right")
    walk: Numbers = order[np.minimum(np.maximum(picked, first), last)]
    return walk


def _pick(lengths: Weights, points: Weights) -> tuple[Numbers, Weights]:
    """Lay the lengths end to end. Return which of them each point falls in, and how far in, from 0 to 1."""
    ends = lengths.cumsum()
    picked = np.minimum(ends.searchsorted(points, side="right"), len(lengths) - 1)
    return picked, 1 - (ends[picked] - points) / lengths[picked]


def _runs(values: Numbers) -> tuple[Numbers, Numbers]:
    """Return where each run of equal values starts, and its length."""
    is_border = np.ones(len(values) + 1, bool)
    is_border[1:-1] = values[1:] != values[:-1]
    borders = is_border.nonzero()[0]
    return borders[:-1], borders[1:] - borders[:-1]
