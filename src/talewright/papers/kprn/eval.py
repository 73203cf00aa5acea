"""The recommend job: rank each held-out read among items that its reader never took."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from talewright.papers.kprn import KPRN
from talewright.papers.kprn.config import RankingSettings
from talewright.papers.kprn.data import read_data, read_key, split_reads
from talewright.recommending.graph import ITEM, FloatArray, Graph, IntArray, Read
from talewright.recommending.rankers import RANKERS, Ranker
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.ranking import MAX_K, hit_and_ndcg
from talewright.research.metrics.scores import Scores, ratio_scores
from talewright.runtime.progress import progress
from talewright.story.fingerprints import fingerprint

NEGATIVES = 100
FEW_BOOKS = 3
"""The most that a reader with few books has in the graph."""

_REPORTED = 10


class Case(NamedTuple):
    """One reader's part of the test."""

    reader: int | None
    right: IntArray
    never_read: IntArray
    negatives: list[IntArray]
    """For each right item."""


def cases(graph: Graph, scored: list[Read], held_out: list[Read]) -> Iterator[Case]:
    """The negatives follow from the names of the reader and the item, so every method gets the same."""
    unseen = defaultdict(list)
    for name, item in held_out:
        unseen[name].append(graph.ids[ITEM, item])
    for name, group in groupby(sorted(scored), lambda read: read[0]):
        reads, reader = list(group), graph.reader(name)
        never_read = np.delete(np.arange(graph.items), [*graph.read_by(reader), *unseen[name]])
        randoms = (np.random.default_rng(int(fingerprint(read_key(read)), 16)) for read in reads)
        count = min(NEGATIVES, len(never_read))
        negatives = [random.choice(never_read, count, replace=False) for random in randoms]
        yield Case(reader, np.array([graph.ids[ITEM, item] for _, item in reads]), never_read, negatives)


def _score(trial: EvalRequest) -> Scores:
    settings = RankingSettings.from_overrides(trial.settings)
    data = read_data(trial.require_data("a data set, or a table of who read what"), settings.library)
    split = split_reads(data)
    if trial.split == "validation":
        known, held_out, trial = split.training, split.validation, replace(trial, trained_on=frozenset())
    else:
        known, held_out = split.training + split.validation, split.test
    # A reader at a time, in an order of no meaning, so that a limit gives a fair sample.
    scored, left_out = trial.select(sorted(held_out, key=lambda read: fingerprint(read[0])), read_key)
    if not scored:
        return Scores(0, {}, left_out=left_out)
    graph = Graph(data.items, known, data.facts)
    rank: Ranker
    rank_all: Ranker
    if trial.method == KPRN.name:
        reasoner = KPRN.load(Path(trial.model or "")).on(graph, settings.walks, settings.paths)
        rank, rank_all = reasoner.rank, reasoner.rank_many
    else:
        rank = rank_all = RANKERS[trial.method](graph, settings)
    marks: dict[str, list[FloatArray]] = defaultdict(list)
    with progress("Ranking", len(scored)) as advance:
        for case in cases(graph, scored, held_out):
            for part, rows in _marks(case, graph, rank, rank_all if settings.all_items else None).items():
                if rows:
                    marks[part].append(np.array(rows))
            advance(len(case.right))
    return replace(_totals(marks, len(scored)), left_out=left_out)


def _marks(case: Case, graph: Graph, rank: Ranker, rank_all: Ranker | None) -> dict[str, list[FloatArray]]:
    """Return hits and gains for each right item, under the ending of the names of their metrics."""
    wanted = np.unique(np.concatenate([case.right, *case.negatives]))
    scores = np.zeros(graph.items)
    scores[wanted] = rank(case.reader, wanted)
    sampled = [hit_and_ndcg(scores[i], scores[n]) for i, n in zip(case.right, case.negatives, strict=True)]
    if rank_all:
        wanted = np.union1d(case.right, case.never_read)
        scores[wanted] = rank_all(case.reader, wanted)
    others, books = scores[case.never_read], len(graph.read_by(case.reader))
    return {
        "": sampled,
        "_all": [hit_and_ndcg(scores[item], others) for item in case.right if rank_all],
        "_new_readers": sampled if not books else [],
        "_few_books": sampled if 0 < books <= FEW_BOOKS else [],
        "_many_books": sampled if books > FEW_BOOKS else [],
        "_unread_books": [mark for i, mark in zip(case.right, sampled, strict=True) if not graph.reads[i]],
    }


def _totals(marks: dict[str, list[FloatArray]], examples: int) -> Scores:
    """Intervals are over readers, and given at one cutoff."""
    metrics, ratios = {}, {}
    for part, readers in marks.items():
        every, is_whole = np.concatenate(readers), part in ("", "_all")
        for row, metric in enumerate(("hit", "ndcg")):
            for cutoff in range(1, MAX_K + 1) if is_whole else [_REPORTED]:
                metrics[f"{metric}@{cutoff}{part}"] = float(every[:, row, cutoff - 1].mean())
            ratios[f"{metric}@{_REPORTED}{part}"] = [
                (r[:, row, _REPORTED - 1].sum(), len(r)) for r in readers
            ]
        if not is_whole:
            metrics[f"share{part}"] = len(every) / examples
    return Scores(examples, metrics, ratio_scores(examples, ratios).intervals)


JOBS = [Job("recommend", (*RANKERS, KPRN.name), _score, ("test", "validation"), takes_settings=True)]
LEARNERS = [KPRN]
