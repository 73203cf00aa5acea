"""The Story Cloze Test (Mostafazadeh et al., NAACL 2016) and the narrative cloze: methods and scores."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from talewright.checking.endings import NliModel
from talewright.papers.story_cloze import baselines, narrative
from talewright.papers.story_cloze.chains import ChainCounter
from talewright.papers.story_cloze.examples import Marks, Stories, name_of, paired, with_endings
from talewright.papers.story_cloze.settings import ChainSettings, DssmSettings, TunedSettings
from talewright.reading.corpus.formats import ClozeStory as ClozeStory
from talewright.research.datasets.stories import find_cloze_table, read_cloze
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Ratio, Scores, ratio_scores
from talewright.research.metrics.scores import sum_by_document as totalled
from talewright.research.training.learners import Learner, NetworkLearner
from talewright.runtime.engines import open_scorer
from talewright.runtime.engines.scoring import Scorer
from talewright.runtime.model_files import DEFAULT_WRITER

_JOB = "cloze"
_SPLITS = {"test": ("test",), "validation": ("validation",), "held-out": ("validation", "test")}


def by_entailment(stories: Stories, model: str | None) -> Marks:
    return paired([verdict.margin for verdict in NliModel(model).predict(with_endings(stories))])


def by_likelihood(stories: Stories, scorer: Scorer) -> dict[str, Marks]:
    """One reading gives the marks by both rules."""
    surprises = scorer.nll([(context, f" {ending}") for context, ending in with_endings(stories)])
    return {
        "normalised": paired([-each.mean for each in surprises]),
        "summed": paired([-each.nats for each in surprises]),
    }


_LIKELIHOODS = {"lm": "normalised", "lm-summed": "summed"}
_PRETRAINED: dict[str, Callable[[Stories, str | None], Marks]] = {
    "nli": by_entailment,
    "sentiment-full": partial(baselines.sentiment, sentences=4),
    "sentiment-last": partial(baselines.sentiment, sentences=1),
    "sentence-vectors": baselines.sentence_vectors,
}
_RULES: dict[str, Callable[[Stories], Marks]] = {
    "first": baselines.first,
    "frequency": baselines.verb_frequency,
    "ngram": baselines.ngram_overlap,
    "word-vectors": baselines.word_vectors,
}
LEARNERS: list[Learner[Any, Any]] = [
    NetworkLearner("tuned", _JOB, TunedSettings, f"{__name__}.tuned"),
    NetworkLearner("ending-only", _JOB, TunedSettings, f"{__name__}.tuned"),
    NetworkLearner("dssm", _JOB, DssmSettings, f"{__name__}.dssm"),
    ChainCounter("chains-stories", _JOB, ChainSettings),
    ChainCounter("chains-other", _JOB, ChainSettings),
]


def _marks(stories: Stories, trial: EvalRequest) -> dict[str, Marks]:
    """Return the marks behind each accuracy that the method reports."""
    if trial.method in _RULES:
        return {"accuracy": _RULES[trial.method](stories)}
    if trial.method in _PRETRAINED:
        return {"accuracy": _PRETRAINED[trial.method](stories, trial.model)}
    if trial.method in _LIKELIHOODS:
        with open_scorer(trial.model or DEFAULT_WRITER) as scorer:
            marks = by_likelihood(stories, scorer)
        return {"accuracy": marks[_LIKELIHOODS[trial.method]]} | {
            f"accuracy_{rule}": marks[rule] for rule in marks
        }
    learner = next(each for each in LEARNERS if each.name == trial.method)
    return {"accuracy": learner.load(Path(str(trial.model))).marks(stories)}


def _score(trial: EvalRequest) -> Scores:
    data = trial.require_data("a Story Cloze table")
    table = find_cloze_table(data, _SPLITS.get(trial.split or "", ("test", "validation")))
    stories, left_out = trial.select(read_cloze(table), name_of)
    if not stories:
        return Scores(0, {}, left_out=left_out)
    marks = _marks(stories, trial)
    # In a tie the first ending is taken.
    ratios: dict[str, list[Ratio]] = {
        name: [
            ((second > first) == story.right, 1) for story, (first, second) in zip(stories, each, strict=True)
        ]
        for name, each in marks.items()
    }
    ratios["ties"] = [(first == second, 1) for first, second in marks["accuracy"]]
    return ratio_scores(len(stories), ratios, left_out)


_TAKE_MODEL = (*_PRETRAINED, *_LIKELIHOODS)
_RANKINGS = ("frequency", "pmi")
JOBS = [
    Job(
        _JOB, (*_TAKE_MODEL, *_RULES, *(each.name for each in LEARNERS)), _score, tuple(_SPLITS), _TAKE_MODEL
    ),
    Job("narrative-cloze", _RANKINGS, narrative.score, ("held-out", "all"), _RANKINGS, models_of=_JOB),
]
