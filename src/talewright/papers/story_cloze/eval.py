"""The jobs `cloze`, which picks an ending, and `narrative-cloze`, the older test that it replaces."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from talewright.papers.story_cloze import baselines
from talewright.papers.story_cloze.baselines import ChainCounts, ChainLearner, narrative_chains
from talewright.papers.story_cloze.config import (
    ChainSettings,
    ClassifierConfig,
    ClassifierSettings,
    DSSMConfig,
    DSSMSettings,
)
from talewright.papers.story_cloze.data import EndingScores, context_key
from talewright.reading.corpus.formats import ClozeStory
from talewright.research.datasets.stories import (
    find_cloze_table,
    read_cloze,
    read_stories,
    story_key,
    story_sentences,
)
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Ratio, Scores, ratio_scores
from talewright.research.training.learners import Learner, NetworkLearner
from talewright.runtime.checkpoints import SHIPPED, read_checkpoint, read_config
from talewright.runtime.engines import open_scorer
from talewright.runtime.model_files import DEFAULT_WRITER
from talewright.runtime.progress import track

CLOZE = "cloze"

_TRAIN = f"{__package__}.train"
LEARNERS: list[Learner[Any, Any]] = [
    NetworkLearner("tuned", CLOZE, ClassifierSettings, _TRAIN, config=ClassifierConfig),
    NetworkLearner("ending-only", CLOZE, ClassifierSettings, _TRAIN, config=ClassifierConfig),
    NetworkLearner("dssm", CLOZE, DSSMSettings, _TRAIN, config=DSSMConfig),
    ChainLearner("chains-stories", CLOZE, ChainSettings),
    ChainLearner("chains-other", CLOZE, ChainSettings),
]
_PRETRAINED: dict[str, Callable[[Sequence[ClozeStory], str | None], EndingScores]] = {
    "nli": baselines.entailment,
    "sentiment-full": partial(baselines.sentiment, sentences=4),
    "sentiment-last": partial(baselines.sentiment, sentences=1),
    "sentence-vectors": baselines.sentence_vectors,
}
_LM_RULES = {"lm": "normalised", "lm-summed": "summed"}
_HEURISTICS: dict[str, Callable[[Sequence[ClozeStory]], EndingScores]] = {
    "first": baselines.always_first,
    "frequency": baselines.verb_frequency,
    "ngram": baselines.ngram_overlap,
    "word-vectors": baselines.word_vectors,
}
_TABLES_BY_SPLIT = {"test": ("test",), "validation": ("validation",), "held-out": ("validation", "test")}
_HIT_CUTOFFS = (10, 50)


def score_cloze(request: EvalRequest) -> Scores:
    """Accuracy, and the share of ties, which go to the first ending."""
    data = request.require_data("a Story Cloze table")
    table = find_cloze_table(data, _TABLES_BY_SPLIT.get(request.split or "", ("test", "validation")))
    stories, left_out = request.select(read_cloze(table), context_key)
    if not stories:
        return Scores(0, {}, left_out=left_out)
    scores = _score_endings(stories, request)
    ratios: dict[str, list[Ratio]] = {
        metric: [
            ((second > first) == story.right, 1) for story, (first, second) in zip(stories, rows, strict=True)
        ]
        for metric, rows in scores.items()
    }
    ratios["ties"] = [(first == second, 1) for first, second in scores["accuracy"]]
    return ratio_scores(len(stories), ratios, left_out)


def _score_endings(stories: Sequence[ClozeStory], request: EvalRequest) -> dict[str, EndingScores]:
    """Return the endings' scores for each accuracy that the method reports."""
    if request.method in _HEURISTICS:
        return {"accuracy": _HEURISTICS[request.method](stories)}
    if request.method in _PRETRAINED:
        return {"accuracy": _PRETRAINED[request.method](stories, request.model)}
    if request.method in _LM_RULES:
        with open_scorer(request.model or DEFAULT_WRITER) as scorer:
            by_rule = baselines.log_likelihood(stories, scorer)
        both = {f"accuracy_{rule}": scores for rule, scores in by_rule.items()}
        return {"accuracy": by_rule[_LM_RULES[request.method]], **both}
    learner = next(each for each in LEARNERS if each.name == request.method)
    return {"accuracy": learner.load(Path(str(request.model))).score_endings(stories)}


def score_narrative_cloze(request: EvalRequest) -> Scores:
    """Hide each event of each chain in turn, and rank every known event for its place."""
    folder = Path(request.model) if request.model else SHIPPED / CLOZE / "chains-other"
    counts, checkpoint = read_config(ChainCounts, folder), read_checkpoint(folder)
    request = replace(request, trained_on=frozenset(checkpoint.trained_on if checkpoint else ()))
    stories, left_out = request.select(read_stories(request.require_data("a corpus of stories")), story_key)
    by_story = [
        [
            event_rank(hidden, [event for event in chain if event != hidden], counts, request.method)
            for chain in narrative_chains(story_sentences(story))
            for hidden in chain
        ]
        for story in track("Ranking", stories)
    ]
    by_story = [ranks for ranks in by_story if ranks]
    ratios: dict[str, list[Ratio]] = {
        f"hit@{k}": [(sum(rank <= k for rank in ranks), len(ranks)) for ranks in by_story]
        for k in _HIT_CUTOFFS
    }
    ratios["mean_rank"] = [(sum(ranks), len(ranks)) for ranks in by_story]
    return ratio_scores(len(by_story), ratios, left_out)


def event_rank(hidden: str, known: list[str], counts: ChainCounts, method: str) -> float:
    """Return its rank among the events outside the chain. Ties are averaged; an unseen event is last."""
    scores = counts.summed_pmi(known) if method == "pmi" else Counter(counts.events)
    others = np.array([scores[event] for event in counts.events if event != hidden and event not in known])
    if hidden not in counts.events:
        return len(others) + 1
    return float(1 + (others > scores[hidden]).sum() + (others == scores[hidden]).sum() / 2)


_TAKE_MODEL = (*_PRETRAINED, *_LM_RULES)
_METHODS = (*_TAKE_MODEL, *_HEURISTICS, *(each.name for each in LEARNERS))
_RANKERS = ("frequency", "pmi")
JOBS = [
    Job(CLOZE, _METHODS, score_cloze, tuple(_TABLES_BY_SPLIT), _TAKE_MODEL),
    Job("narrative-cloze", _RANKERS, score_narrative_cloze, ("held-out", "all"), _RANKERS, models_of=CLOZE),
]
