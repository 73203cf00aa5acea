"""The recommenders that learn in a moment, or not at all."""

from collections.abc import Callable

import numpy as np

from talewright.errors import StoryError
from talewright.papers.kprn.config import RankingSettings
from talewright.recommending.graph import FloatArray, Graph, IntArray
from talewright.recommending.paths import PathSampler

Ranker = Callable[[int | None, IntArray], FloatArray]
"""Scores items for a reader, who is None if they have read nothing."""

_MAX_EASE_ITEMS = 30_000
_ALS_ITERATIONS = 12
_TIE_BREAK = 1e-20


def popular(graph: Graph, settings: RankingSettings) -> Ranker:
    return lambda reader, items: graph.reads[items].astype(float)


def walk(graph: Graph, settings: RankingSettings) -> Ranker:
    """The chance that a random walk from the reader ends at the item: KPRN with every path scored alike."""
    sampler = PathSampler(graph, walks=settings.walks, longest=settings.longest, fading=settings.fading)
    return _break_ties_by_popularity(
        lambda reader, items: sampler.reach_probs(reader, items, np.random.default_rng(0)), graph
    )


def blend(graph: Graph, settings: RankingSettings) -> Ranker:
    """The walk, leaning to what MF favours. The walk is the better on a thin history, and MF on a thick."""
    chances, leanings = walk(graph, settings), mf_multiplier(graph, settings)
    return lambda reader, items: chances(reader, items) * leanings(reader, items)


def mf_multiplier(graph: Graph, settings: RankingSettings) -> Ranker:
    """What the blend multiplies the walk's chances by."""
    tastes = mf(graph, settings)
    return lambda reader, items: np.exp(settings.taste * tastes(reader, items))


def ease(graph: Graph, settings: RankingSettings) -> Ranker:
    """Steck (2019): each item by ridge regression on all the others, in closed form."""
    from scipy.linalg import lapack

    read = np.flatnonzero(graph.reads[: graph.items])
    if len(read) > _MAX_EASE_ITEMS:
        raise StoryError(
            f"EASE holds a number for every pair of items, and {len(read):,} are past its limit of "
            f"{_MAX_EASE_ITEMS:,}. Choose another --method."
        )
    matrix = graph.matrix[:, read]
    gram = (matrix.T @ matrix).toarray(order="F")
    gram[np.diag_indices(len(read))] += settings.ridge
    factor, _ = lapack.spotrf(gram, overwrite_a=True)
    upper, _ = lapack.spotri(factor, overwrite_c=True)
    diagonal = upper.diagonal().copy()
    np.fill_diagonal(upper, 0)

    def rank(reader: int | None, items: IntArray) -> FloatArray:
        own, scores = np.searchsorted(read, graph.read_by(reader)), np.zeros(graph.items)
        scores[read] = -(upper[own].sum(axis=0) + upper[:, own].sum(axis=1)) / diagonal
        return scores[items]

    return _break_ties_by_popularity(rank, graph)


def mf(graph: Graph, settings: RankingSettings) -> Ranker:
    """Matrix factorisation for implicit feedback, by alternating least squares (Hu et al. 2008)."""
    by_reader, by_item = graph.matrix, graph.matrix.T.tocsr()
    item_factors = np.random.default_rng(0).normal(0, 0.1, (graph.items, settings.factors))
    for _ in range(_ALS_ITERATIONS):
        reader_factors = _least_squares(by_reader.indptr, by_reader.indices, item_factors, settings)
        item_factors = _least_squares(by_item.indptr, by_item.indices, reader_factors, settings)
    return _break_ties_by_popularity(
        lambda reader, items: item_factors[items] @ reader_factors[reader], graph
    )


def _least_squares(
    starts: IntArray, columns: IntArray, fixed: FloatArray, settings: RankingSettings
) -> FloatArray:
    shared = fixed.T @ fixed + settings.penalty * np.eye(settings.factors)
    solved = np.zeros((len(starts) - 1, settings.factors))
    for row in np.flatnonzero(np.diff(starts)):
        seen = fixed[columns[starts[row] : starts[row + 1]]]
        solved[row] = np.linalg.solve(
            shared + settings.confidence * seen.T @ seen, (1 + settings.confidence) * seen.sum(axis=0)
        )
    return solved


def _break_ties_by_popularity(rank: Ranker, graph: Graph) -> Ranker:
    """Where a method cannot tell items apart, the more read come first."""

    def ranked(reader: int | None, items: IntArray) -> FloatArray:
        scores = np.zeros(len(items)) if reader is None else rank(reader, items)
        return scores + _TIE_BREAK * graph.reads[items]

    return ranked


RANKERS = {"blend": blend, "walk": walk, "ease": ease, "mf": mf, "popular": popular}
