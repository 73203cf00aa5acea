"""The narrative cloze: hide one event of a chain, and rank every known event for its place."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from talewright.papers.story_cloze.chains import ChainCounts, chains_in
from talewright.research.datasets.stories import read_stories, story_key, story_sentences
from talewright.research.job import EvalRequest
from talewright.research.metrics.scores import Ratio, Scores, ratio_scores
from talewright.runtime.checkpoints import SHIPPED, read_checkpoint, read_config
from talewright.runtime.progress import track

_NEAR_THE_TOP = (10, 50)


def rank_of(hidden: str, known: list[str], counts: ChainCounts, method: str) -> float:
    """Return its place, from 1, among events not in the chain. Equals share one; the unseen is last."""
    marks = counts.expected_with(known) if method == "pmi" else Counter(counts.events)
    others = np.array([marks[event] for event in counts.events if event != hidden and event not in known])
    if hidden not in counts.events:
        return len(others) + 1
    return float(1 + (others > marks[hidden]).sum() + (others == marks[hidden]).sum() / 2)


def score(trial: EvalRequest) -> Scores:
    folder = Path(trial.model) if trial.model else SHIPPED / "cloze" / "chains-other"
    counts, checkpoint = read_config(ChainCounts, folder), read_checkpoint(folder)
    trial = replace(trial, trained_on=frozenset(checkpoint.trained_on if checkpoint else ()))
    stories, left_out = trial.select(read_stories(trial.require_data("a corpus of stories")), story_key)
    by_story = [
        [
            rank_of(hidden, [event for event in chain if event != hidden], counts, trial.method)
            for chain in chains_in(story_sentences(story))
            for hidden in chain
        ]
        for story in track("Ranking", stories)
    ]
    by_story = [ranks for ranks in by_story if ranks]
    ratios: dict[str, list[Ratio]] = {
        f"hit@{top}": [(sum(rank <= top for rank in ranks), len(ranks)) for ranks in by_story]
        for top in _NEAR_THE_TOP
    }
    ratios["mean_rank"] = [(sum(ranks), len(ranks)) for ranks in by_story]
    return ratio_scores(len(by_story), ratios, left_out)
