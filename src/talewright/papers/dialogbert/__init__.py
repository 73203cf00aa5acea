"""A character's next line: DialogBERT, its baselines, and the job that scores them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from talewright.papers.dialogbert.counts import BigramCounter, Bigrams, Counts
from talewright.papers.dialogbert.data import read_lessons
from talewright.papers.dialogbert.evaluation import score, unseen_dialogues
from talewright.papers.dialogbert.prompted import Prompted
from talewright.papers.dialogbert.settings import CountSettings, DialogBertSettings
from talewright.papers.dialogbert.speaker import Speaker
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Scores
from talewright.research.metrics.text import TEXT_METRIC_LIBRARIES
from talewright.research.training.learners import Learner, NetworkLearner
from talewright.runtime.extras import require_models
from talewright.runtime.model_files import DEFAULT_WRITER

JOB = "dialogue"
METHODS = ("lm", "dialogbert", "counts")
"""The first is the default."""

LEARNERS: list[Learner[Any, Any]] = [
    NetworkLearner("dialogbert", JOB, DialogBertSettings, f"{__name__}.dialogbert"),
    BigramCounter("counts", JOB, CountSettings),
]


def _score(trial: EvalRequest) -> Scores:
    data = trial.require_data("DailyDialog's folder, or one of its files")
    require_models("Scoring dialogue", TEXT_METRIC_LIBRARIES)
    speaker: Speaker
    if trial.method == "lm":
        speaker = Prompted(trial.model or DEFAULT_WRITER)
    elif trial.model:
        speaker = next(each for each in LEARNERS if each.name == trial.method).load(Path(trial.model))
    else:
        lessons = read_lessons(data, CountSettings())
        speaker, trial = (
            Bigrams(Counts.of(lessons)),
            replace(trial, trained_on=frozenset(lessons.fingerprints)),
        )
    dialogues, left_out = unseen_dialogues(data, trial)
    return replace(score(speaker, dialogues) if dialogues else Scores(0, {}), left_out=left_out)


JOBS = [
    Job(
        JOB,
        METHODS,
        _score,
        ("test", "validation", "held-out"),
        takes_model=("lm",),
        model_optional=("counts",),
    )
]
