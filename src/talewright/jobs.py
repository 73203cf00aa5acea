"""The table of jobs and methods, collected from the verbs, and the one way to score them."""

import time
from collections.abc import Iterator
from importlib import import_module
from os import PathLike, fspath
from pathlib import Path

from pydantic import BaseModel

from talewright.errors import StoryError
from talewright.metrics.trials import Job, Trial

# Each has a list called JOBS, and is imported only if those before it lack the job that is wanted.
_LISTS = [
    "talewright.read.evaluation",
    "talewright.draw.evaluation",
    "talewright.write.evaluation",
]


class Evaluation(BaseModel, frozen=True):
    """The result of `eval`."""

    job: str
    method: str
    split: str | None
    examples: int
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    """95% confidence intervals, for the metrics that have one."""
    seconds: float


def all_jobs() -> Iterator[Job]:
    for module in _LISTS:
        yield from import_module(module).JOBS


def evaluate(
    job: str,
    method: str = "default",
    data: str | PathLike[str] | None = None,
    *,
    split: str | None = None,
    limit: int | None = None,
    model: str | PathLike[str] | None = None,
) -> Evaluation:
    """Score one method at one job.

    Args:
        job: Such as "triples" or "speakers".
        method: One of the job's methods. The result gives the real name of "default".
        data: A data set as its makers publish it.
        split: The part of it to score.
        limit: The most examples to score.
        model: For the tell job, the writer to score.
    """
    chosen = next((known for known in all_jobs() if known.name == job), None)
    if chosen is None:
        raise StoryError(
            f'There is no job called "{job}". Choose from: {", ".join(known.name for known in all_jobs())}.'
        )
    method = chosen.methods[0] if method == "default" else method
    trial = Trial(
        job,
        method,
        None if data is None else Path(data),
        split,
        limit,
        None if model is None else fspath(model),
    )
    _check(trial, chosen)
    started = time.perf_counter()
    scores = chosen.score(trial)
    if not scores.examples:
        raise StoryError(f"There is nothing for the {job} job to score. Check --data and --split.")
    return Evaluation(
        job=job,
        method=method,
        split=split,
        examples=scores.examples,
        metrics={name: round(value, 4) for name, value in scores.metrics.items()},
        intervals={name: (round(low, 4), round(high, 4)) for name, (low, high) in scores.intervals.items()},
        seconds=round(time.perf_counter() - started, 2),
    )


def _check(trial: Trial, job: Job) -> None:
    if trial.method not in job.methods:
        raise StoryError(
            f'The {job.name} job has no method "{trial.method}". '
            f"Choose from: default, {', '.join(job.methods)}."
        )
    if trial.split is not None and trial.split not in job.splits:
        remedy = f"Choose from: {', '.join(job.splits)}." if job.splits else "Leave --split out."
        raise StoryError(f'The {job.name} job has no split "{trial.split}". {remedy}')
    if trial.model is not None and not job.takes_model:
        raise StoryError(f"The {job.name} job has no choice of model. Leave --model out.")
    if trial.limit is not None and trial.limit < 1:
        raise StoryError(f"A limit of {trial.limit} leaves nothing to score. Give 1 or more.")
    if trial.data is not None and not trial.data.exists():
        raise StoryError(f"There is no file or folder at {trial.data}. Check the path given to --data.")
