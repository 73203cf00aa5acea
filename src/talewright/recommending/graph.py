"""Readers, items and facts as one knowledge graph, in which every edge has an inverse."""

from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array


IntArray = NDArray[np.int64]
FloatArray = NDArray[np.float64]

ITEM, READER = "item", "reader"
READ, READ_BY = 0, 1
"""The relation codes from a reader to an item, and back."""

Entity = tuple[str, str]
"""A type and a name."""

Read = tuple[str, str]
"""The names of a reader and an item."""


class Fact(NamedTuple):
    head: Entity
    relation: str
    tail: Entity
    strength: float = 1.0
    """The edge's weight in a random walk."""


class Graph:
    """Entities are numbered in the order of their names, the items first, whatever order they came in.

    Edges are sorted by source, and `sources`, `targets`, `relations` and `inverses` are indexed by edge.
    Relation code 2n is `relation_names[n]`, and 2n + 1 is its inverse.
    """

    def __init__(self, items: Iterable[str], reads: Collection[Read], facts: Collection[Fact]) -> None:
        readers, read = (list(map(itemgetter(column), reads)) for column in range(2))
        heads, relations, tails, strengths = (list(map(itemgetter(column), facts)) for column in range(4))
        self.entities: list[Entity] = [(ITEM, name) for name in sorted(items)]
        self.num_items = len(self.entities)
        self.entities += sorted(
            {(READER, name) for name in set(readers)}.union(heads, tails) - {*self.entities}
        )
        self.ids = {entity: number for number, entity in enumerate(self.entities)}
        self.relation_names = ["reads", *sorted(set(relations))]

        def entity_ids(kind: str, names: Iterable[str], entities: Iterable[Entity]) -> IntArray:
            both = chain(((kind, name) for name in names), entities)
            return np.fromiter(map(self.ids.__getitem__, both), np.int64)

        codes = {name: 2 * number for number, name in enumerate(self.relation_names) if number}
        self._build_edges(
            entity_ids(READER, readers, heads),
            np.fromiter(chain([READ] * len(reads), map(codes.__getitem__, relations)), np.int64),
            entity_ids(ITEM, read, tails),
            np.concatenate([np.ones(len(reads)), strengths]),
        )

    def _build_edges(
        self, heads: IntArray, relations: IntArray, tails: IntArray, strengths: FloatArray
    ) -> None:
        count = len(self.entities)
        sources, targets = np.concatenate([heads, tails]), np.concatenate([tails, heads])
        relations, strengths = np.concatenate([relations, relations + 1]), np.tile(strengths, 2)
        # A fact that only one entity has leads nowhere, and would waste the walks that reach it.
        neighbours = np.bincount(np.unique(sources * count + targets) // max(count, 1), minlength=count)
        is_linking = (neighbours > 1) | (np.arange(count) < self.num_items)
        kept = np.flatnonzero(
            (relations <= READ_BY) | (is_linking[sources] & is_linking[targets] & (sources != targets))
        )
        kept = kept[np.lexsort((relations[kept], sources[kept] * count + targets[kept]))]
        self.sources, self.targets, self.relations = sources[kept], targets[kept], relations[kept]
        new_index = np.zeros(len(sources), np.int64)
        new_index[kept] = np.arange(len(kept))
        self.inverses: IntArray = new_index[(kept + len(heads)) % max(len(sources), 1)]
        self.degrees: IntArray = np.bincount(self.sources, minlength=count)
        self.starts: IntArray = np.cumsum(self.degrees) - self.degrees
        self.reads: IntArray = np.bincount(self.sources[self.relations <= READ_BY], minlength=count)
        """How many readers an item has, or items a reader."""
        totals = np.bincount(self.sources, strengths[kept], minlength=count)
        self.edge_probs: FloatArray = strengths[kept] / totals[self.sources]
        """The probability that a random walk at its source takes the edge."""

    def reader(self, name: str) -> int | None:
        """Return the reader's entity, or None if they have read nothing."""
        return self.ids.get((READER, name))

    def edges_from(self, entity: int) -> IntArray:
        return np.arange(self.starts[entity], self.starts[entity] + self.degrees[entity])

    def items_of(self, reader: int | None) -> IntArray:
        edges = np.zeros(0, np.int64) if reader is None else self.edges_from(reader)
        return self.targets[edges].compress(self.relations[edges] == READ)

    def readers_of(self, item: int) -> IntArray:
        edges = self.edges_from(item)
        return self.targets[edges].compress(self.relations[edges] == READ_BY)

    @cached_property
    def matrix(self) -> "csr_array":
        """(entities, items): 1 where a reader has read an item."""
        from scipy.sparse import csr_array

        read = self.relations == READ
        cells = (self.sources[read], self.targets[read])
        return csr_array((np.ones(read.sum(), np.float32), cells), shape=(len(self.entities), self.num_items))


def expand_counts(counts: IntArray) -> tuple[IntArray, IntArray]:
    """For counts [2, 3], return each element's group, [0, 0, 1, 1, 1], and its rank, [0, 1, 0, 1, 2]."""
    groups = np.arange(len(counts)).repeat(counts)
    return groups, np.arange(len(groups)) - (counts.cumsum() - counts)[groups]
