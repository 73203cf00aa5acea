"""Paths from a reader to items, sampled at a cost that does not grow with the graph.

Random walks go out from the reader for up to four edges, and each item takes the last edge back to meet
them. Wherever there are too many ways to go, an even sample stands in for them all, with their weight. So a
path's weight estimates the chance that a walk takes it, and is exact in a small graph.
"""

import math
from typing import NamedTuple

import numpy as np

from talewright.recommend.graph import Graph, Numbers, Weights, spread

LONGEST = 6
"""Entities in a path, counting the reader and the item."""
NO_EDGE = -1

_SHARE_FOR_LONG = 0.25
_NOTHING: Numbers = np.zeros(0, np.int64)


class Paths(NamedTuple):
    edges: Numbers
    """(paths, LONGEST - 1), filled out with NO_EDGE. No entity is on a path twice."""
    weights: Weights
    owners: Numbers
    """The place of each path's item among those that were asked for. In rising order."""


class _Walks(NamedTuple):
    edges: Numbers
    ends: Numbers
    weights: Weights


class _Meetings(NamedTuple):
    """The edges that lead from the ends of walks to items."""

    edges: Numbers
    owners: Numbers
    places: Numbers
    """Of each edge's source among the different ends."""
    weights: Weights


class PathSampler:
    def __init__(self, graph: Graph, *, walks: int, longest: int = LONGEST, fading: float) -> None:
        """
        Args:
            walks: The most of two edges that are kept for a reader, and the most edges tried at an item.
                Longer walks weigh less, and fewer are kept.
            fading: What each edge after the first leaves of a walk's weight.
        """
        self.graph, self._most, self._longest, self._fading = graph, walks, longest, fading
        # Kept between calls: to make it afresh for each reader would take time in proportion to the graph.
        self._places = np.full(len(graph.entities), -1)

    def chances(self, reader: int | None, items: Numbers, random: np.random.Generator) -> Weights:
        """Return for each item the weight of all the walks that reach it."""
        meetings = self._meet(self._walk(reader, _NOTHING, random), items, random)
        return np.bincount(meetings.owners, meetings.weights, len(items)).astype(float)

    def paths(
        self,
        reader: int | None,
        items: Numbers,
        draws: int,
        random: np.random.Generator,
        hidden: Numbers = _NOTHING,
    ) -> Paths:
        """Draw up to `draws` different paths to each item, as if the reader had not read the hidden items."""
        walks = self._walk(reader, hidden, random)
        meetings = self._meet(walks, items, random)
        totals = np.bincount(meetings.owners, meetings.weights, len(items))
        reached = np.flatnonzero(totals)
        # The meetings of each item fill a stretch of length 1, and so do the walks that end at each entity.
        points = np.arange(len(reached) * draws) + np.repeat(random.random(len(reached)), draws)
        met, into = _pick(meetings.weights / totals[meetings.owners], points / draws)
        end = np.cumsum(_firsts(walks.ends)) - 1
        walk, _ = _pick(walks.weights / np.bincount(end, walks.weights)[end], meetings.places[met] + into)
        firsts, counts = _runs(met * len(end) + walk)
        met, walk = met[firsts], walk[firsts]
        edges, last, owners = walks.edges[walk], meetings.edges[met], meetings.owners[met]
        # Rounding could pick the walk next to the right one, which ends elsewhere.
        is_path = (end[walk] == meetings.places[met]) & ~self._passes(edges, items[owners])
        edges[np.arange(len(edges)), (edges != NO_EDGE).sum(axis=1)] = last
        return Paths(edges[is_path], (counts * totals[owners] / draws)[is_path], owners[is_path])

    def _walk(self, reader: int | None, hidden: Numbers, random: np.random.Generator) -> _Walks:
        """Return the walks of every length, in the order of their ends."""
        graph = self.graph
        first = _NOTHING if reader is None else graph.edges_from(reader)
        first = first[~np.isin(graph.targets[first], hidden)]
        if len(first) > self._most:
            first = np.sort(random.choice(first, self._most, replace=False))
        edges = np.full((len(first), LONGEST - 1), NO_EDGE)
        edges[:, 0] = first
        levels = [_Walks(edges, graph.targets[first], np.full(len(first), 1 / max(len(first), 1)))]
        for step in range(1, self._longest - 2):
            most = self._most if step == 1 else math.ceil(self._most * _SHARE_FOR_LONG)
            before, onward, weights = self._onward(levels[-1], most, random)
            edges, ends = levels[-1].edges[before], graph.targets[onward]
            is_new = (ends != reader) & ~self._passes(edges[:, : step - 1], ends)
            edges[:, step] = onward
            levels.append(_Walks(edges[is_new], ends[is_new], weights[is_new] * self._fading))
        edges, ends, weights = (np.concatenate(parts) for parts in zip(*levels, strict=True))
        order = np.argsort(ends * len(ends) + np.arange(len(ends)))
        return _Walks(edges[order], ends[order], weights[order])

    def _onward(
        self, walks: _Walks, most: int, random: np.random.Generator
    ) -> tuple[Numbers, Numbers, Weights]:
        """Return the walks that go on, the edge that each takes, and its new weight."""
        graph = self.graph
        degrees, starts = graph.degrees[walks.ends], graph.starts[walks.ends]
        if degrees.sum() <= most:
            before, ranks = spread(degrees)
            edges = starts[before] + ranks
            return before, edges, walks.weights[before] * graph.chances[edges]
        each = walks.weights.sum() / most
        before, into = _pick(walks.weights, (np.arange(most) + random.random()) * each)
        edges = starts[before] + (into * degrees[before]).astype(np.int64)
        firsts, counts = _runs(before * len(graph.targets) + edges)
        before, edges = before[firsts], edges[firsts]
        return before, edges, counts * each * degrees[before] * graph.chances[edges]

    def _meet(self, walks: _Walks, items: Numbers, random: np.random.Generator) -> _Meetings:
        graph, firsts = self.graph, _firsts(walks.ends)
        tried = np.minimum(graph.degrees[items], self._most)
        owners, ranks = spread(tried)
        stride = graph.degrees[items] / np.maximum(tried, 1)
        if (stride > 1).any():
            ranks = ((ranks + random.random()) * stride[owners]).astype(np.int64)
        back = graph.starts[items][owners] + ranks
        self._places[walks.ends[firsts]] = np.arange(firsts.sum())
        places = self._places[graph.targets[back]]
        self._places[walks.ends[firsts]] = -1
        met = np.flatnonzero(places >= 0)
        edges, owners, places = graph.inverses[back[met]], owners[met], places[met]
        arrived = np.bincount(np.cumsum(firsts) - 1, walks.weights)
        return _Meetings(edges, owners, places, arrived[places] * graph.chances[edges] * stride[owners])

    def _passes(self, edges: Numbers, entities: Numbers) -> np.ndarray:
        """Whether each row of edges leads through its entity."""
        passes = np.zeros(len(edges), bool)
        for column in edges.T:
            passes |= (self.graph.targets[column] == entities) & (column != NO_EDGE)
        return passes


def _pick(lengths: Weights, points: Weights) -> tuple[Numbers, Weights]:
    """Lay the lengths end to end. Return which of them each point falls in, and how far in, from 0 to 1."""
    ends = np.cumsum(lengths)
    picked = np.minimum(np.searchsorted(ends, points, side="right"), len(lengths) - 1)
    return picked, np.clip(1 - (ends[picked] - points) / lengths[picked], 0, 1 - 1e-9)


def _firsts(values: Numbers) -> np.ndarray:
    """Whether each value differs from the one before it."""
    firsts = np.ones(len(values), bool)
    firsts[1:] = values[1:] != values[:-1]
    return firsts


def _runs(values: Numbers) -> tuple[Numbers, Numbers]:
    """Return where each run of equal values starts, and its length."""
    starts = np.flatnonzero(_firsts(values))
    return starts, np.diff(starts, append=len(values))
