"""Planning by events and by character: the methods, and the jobs that score them."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from talewright.papers.event2event import evaluation, settings
from talewright.papers.event2event.corpus import DATA, SPLITS, stories_to_learn, stories_to_score
from talewright.papers.event2event.counts import EventCounter, EventCounts
from talewright.papers.event2event.variants import VARIANTS
from talewright.reading.event_stories import EventStory
from talewright.reading.representations import Granularity
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Scores
from talewright.research.metrics.text import TEXT_METRIC_LIBRARIES
from talewright.research.training.learners import Learner, NetworkLearner
from talewright.runtime.engines import open_engine
from talewright.runtime.extras import require_models
from talewright.suggesting.planners import Prompted

NEXT_EVENT, REALISE, CONTINUE = "next-event", "realise", "continue"

_BASELINES = ("conditional-lm", "seq2seq", "incremental", "plan-and-write", "events")

LEARNERS: list[Learner[Any, Any]] = [
    NetworkLearner("event2event", NEXT_EVENT, settings.Event2EventSettings, f"{__name__}.event2event"),
    EventCounter("counts", NEXT_EVENT, settings.EventCountSettings),
    NetworkLearner("event2sentence", REALISE, settings.Event2SentenceSettings, f"{__name__}.event2sentence"),
    *(
        NetworkLearner(name, CONTINUE, settings.CharacterSettings, "talewright.papers.character.model")
        for name in ("character", "no-character")
    ),
    *(
        NetworkLearner(name, CONTINUE, settings.ContinueSettings, "talewright.papers.character.baselines")
        for name in _BASELINES
    ),
]


def load_model(method: str, folder: Path) -> Any:
    return next(each for each in LEARNERS if each.name == method).load(folder)


def _score(trial: EvalRequest) -> Scores:
    data = trial.require_data(DATA)
    require_models(f"The {trial.job} job", TEXT_METRIC_LIBRARIES)
    if trial.method == "lm":
        return _scored(trial, "clauses", lambda stories: _score_writer(trial, stories))
    if trial.model:
        model = load_model(trial.method, Path(trial.model))
    else:
        chosen = settings.EventCountSettings()
        learnt = stories_to_learn(data, VARIANTS[chosen.variant].cut, chosen.held_out)
        model, trial = (
            EventCounts.learn(learnt, chosen),
            replace(trial, trained_on=frozenset(learnt.fingerprints)),
        )
    if trial.job == NEXT_EVENT:
        return _scored(trial, model.variant.cut, lambda stories: evaluation.score_next_events(model, stories))
    score = evaluation.score_realiser if trial.job == REALISE else evaluation.score_continuer
    return _scored(trial, model.config.cut, lambda stories: score(model, stories))


def _scored(trial: EvalRequest, cut: Granularity, score: Callable[[list[EventStory]], Scores]) -> Scores:
    stories, left_out = stories_to_score(trial, cut)
    return replace(score(stories), left_out=left_out)


def _score_writer(trial: EvalRequest, stories: list[EventStory]) -> Scores:
    with closing(open_engine(trial.model)) as engine:
        if trial.job == REALISE:
            return evaluation.score_realiser(Prompted(engine), stories)
        return evaluation.score_writer(Prompted(engine, candidates=1), stories, trial.job)


JOBS = [
    Job(
        job,
        (*(each.name for each in LEARNERS if each.job == job), "lm"),
        _score,
        SPLITS,
        takes_model=("lm",),
        model_optional=("counts",),
    )
    for job in (NEXT_EVENT, REALISE, CONTINUE)
]
