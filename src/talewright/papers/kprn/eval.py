"""The recommend job: rank each held-out read among items that its reader never read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import PositiveInt

from talewright.papers.kprn.config import KPRN_LEARNER
from talewright.papers.kprn.data import read_data, read_key, split_reads
from talewright.recommending.graph import ITEM, FloatArray, Graph, IntArray, Read
from talewright.recommending.rankers import RANKERS, Ranker, RankerSettings
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.ranking import MAX_K, hit_and_ndcg
from talewright.research.metrics.scores import Scores, ratio_scores
from talewright.runtime.progress import progress
from talewright.story.fingerprints import fingerprint

_NEGATIVES = 100
_FEW_BOOKS = 3
"""A reader with at most this many books in the graph counts under `_few_books`."""

_MAIN_CUTOFF = 10


class EvalSettings(RankerSettings, frozen=True):
    library: str = ""
    all_items: bool = True
    """Rank among all the items too, which for KPRN takes most of the time."""
    paths: PositiveInt = 32
    """Sampled for each pair, for KPRN."""


class ReaderCase(NamedTuple):
    """One reader's part of the test."""

    reader: int | None
    positives: IntArray
    never_read: IntArray
    negatives: list[IntArray]
    """For each positive."""


def make_cases(graph: Graph, scored: list[Read], held_out: list[Read]) -> Iterator[ReaderCase]:
    """Negatives are seeded by the names of the reader and the item, so every method gets the same."""
    unseen = defaultdict(list)
    for name, item in held_out:
        unseen[name].append(graph.ids[ITEM, item])
    for name, group in groupby(sorted(scored), lambda read: read[0]):
        reads, reader = list(group), graph.reader(name)
        never_read = np.delete(np.arange(graph.num_items), [*graph.items_of(reader), *unseen[name]])
        rngs = (np.random.default_rng(int(fingerprint(read_key(read)), 16)) for read in reads)
        count = min(_NEGATIVES, len(never_read))
        negatives = [rng.choice(never_read, count, replace=False) for rng in rngs]
        positives = np.array([graph.ids[ITEM, item] for _, item in reads])
        yield ReaderCase(reader, positives, never_read, negatives)


def _score(request: EvalRequest) -> Scores:
    settings = EvalSettings.from_overrides(request.settings)
    data = read_data(request.require_data("a data set, or a table of who read what"), settings.library)
    split = split_reads(data)
    if request.split == "validation":
        known, held_out, request = split.training, split.validation, replace(request, trained_on=frozenset())
    else:
        known, held_out = split.training + split.validation, split.test
    # Sorted by a hash of the reader, so that --limit gives a random sample of whole readers.
    scored, left_out = request.select(sorted(held_out, key=lambda read: fingerprint(read[0])), read_key)
    if not scored:
        return Scores(0, {}, left_out=left_out)
    graph = Graph(data.items, known, data.facts)
    rank: Ranker
    rank_all: Ranker
    if request.method == KPRN_LEARNER.name:
        model = KPRN_LEARNER.load(Path(request.model or ""))
        from talewright.papers.kprn.model import GraphScorer

        scorer = GraphScorer(model, graph, settings.walks, settings.paths)
        rank, rank_all = scorer.rank, scorer.rank_two_stage
    else:
        rank = rank_all = RANKERS[request.method](graph, settings)
    results: dict[str, list[FloatArray]] = defaultdict(list)
    with progress("Ranking", len(scored)) as advance:
        for case in make_cases(graph, scored, held_out):
            by_suffix = _score_reader(case, graph, rank, rank_all if settings.all_items else None)
            for suffix, rows in by_suffix.items():
                if rows:
                    results[suffix].append(np.array(rows))
            advance(len(case.positives))
    return replace(_aggregate(results, len(scored)), left_out=left_out)


def _score_reader(
    case: ReaderCase, graph: Graph, rank: Ranker, rank_all: Ranker | None
) -> dict[str, list[FloatArray]]:
    """Return (2, MAX_K) hits and NDCGs for each positive, by the suffix of their metrics' names."""
    reader, positives, never_read, negatives = case
    items = np.unique(np.concatenate([positives, *negatives]))
    scores = np.zeros(graph.num_items)
    scores[items] = rank(reader, items)
    sampled = [hit_and_ndcg(scores[i], scores[n]) for i, n in zip(positives, negatives, strict=True)]
    if rank_all:
        items = np.union1d(positives, never_read)
        scores[items] = rank_all(reader, items)
    others, books = scores[never_read], len(graph.items_of(reader))
    return {
        "": sampled,
        "_all": [hit_and_ndcg(scores[item], others) for item in positives if rank_all],
        "_new_readers": sampled if not books else [],
        "_few_books": sampled if 0 < books <= _FEW_BOOKS else [],
        "_many_books": sampled if books > _FEW_BOOKS else [],
        "_unread_books": [result for i, result in zip(positives, sampled, strict=True) if not graph.reads[i]],
    }


def _aggregate(results: dict[str, list[FloatArray]], examples: int) -> Scores:
    """Average over reads. Confidence intervals resample readers, and are given at one cutoff."""
    metrics, ratios = {}, {}
    for suffix, readers in results.items():
        all_reads, is_all_reads = np.concatenate(readers), suffix in ("", "_all")
        for row, metric in enumerate(("hit", "ndcg")):
            for cutoff in range(1, MAX_K + 1) if is_all_reads else [_MAIN_CUTOFF]:
                metrics[f"{metric}@{cutoff}{suffix}"] = float(all_reads[:, row, cutoff - 1].mean())
            sums = [(each[:, row, _MAIN_CUTOFF - 1].sum(), len(each)) for each in readers]
            ratios[f"{metric}@{_MAIN_CUTOFF}{suffix}"] = sums
        if not is_all_reads:
            metrics[f"share{suffix}"] = len(all_reads) / examples
    return Scores(examples, metrics, ratio_scores(examples, ratios).intervals)


JOBS = [Job("recommend", (*RANKERS, KPRN_LEARNER.name), _score, ("test", "validation"), takes_settings=True)]
