"""The table of jobs and methods, collected from the verbs, and the one way to train and to score them."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from os import fspath
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from talewright.errors import StoryError
from talewright.files.reading import Place
from talewright.metrics.trials import Job, Trial
from talewright.runtime.checkpoints import (
    Recipe,
    Training,
    check_trained_by,
    read_checkpoint,
    shipped_folder,
)
from talewright.runtime.extras import require_models
from talewright.runtime.training.learners import Learner

# Each has a list called JOBS, and LEARNERS if it has methods to train. None may import torch as it loads.
_LISTS = [
    "talewright.read.evaluation",
    "talewright.see.evaluation",
    "talewright.draw.evaluation",
    "talewright.judge.cloze",
    "talewright.judge.order",
    "talewright.judge.coherence",
    "talewright.judge.continuity.evaluation",
    "talewright.write.evaluation",
    "talewright.write.tuning",
    "talewright.write.dialogue",
    "talewright.write.plot",
    "talewright.write.infill",
    "talewright.ask.text.evaluation",
    "talewright.ask.relation_network.jobs",
    "talewright.recommend.evaluation",
]
_TUNING = "perplexity"
_SAMPLE_TOKENS = 70


class Evaluation(BaseModel, frozen=True):
    """The result of `eval`."""

    job: str
    method: str
    split: str | None
    examples: int
    left_out: int = 0
    """Examples that were not scored because the model was trained on them."""
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    """95% confidence intervals, for the metrics that have one."""
    seconds: float


def all_jobs() -> Iterator[Job]:
    for module in _LISTS:
        yield from import_module(module).JOBS


def all_learners() -> Iterator[Learner[Any, Any]]:
    for module in _LISTS:
        yield from getattr(import_module(module), "LEARNERS", ())


def train(
    method: str,
    data: Place | None,
    output: Place,
    *,
    job: str | None = None,
    library: Place | None = None,
    minutes: float | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    resume: bool = False,
    force: bool = False,
) -> Training:
    """Train one method, and save its checkpoint in `output`.

    The arguments are those of `talewright train`; `settings` holds what `--set` would. `data` is None for a
    job that generates its own.
    """
    started = time.monotonic()
    learner, source = _learner(method, job), Path(data or "")
    chosen = learner.settings.choose(_with_library(settings, library, learner.job))
    if minutes is not None and not 0 < minutes < math.inf:
        raise StoryError(f"Nothing can be learnt in {minutes:g} minutes. Give --minutes above 0.")
    if not 0 <= seed < 2**32:
        raise StoryError(f"The seed {seed} is out of range. Give --seed from 0 to {2**32 - 1}.")
    if data is None and not learner.makes_data:
        raise StoryError(f"{method} learns the {learner.job} job from a data set. Give --data PATH.")
    if data is not None:
        _check_takes_data(learner.job)
    if not source.exists():
        raise StoryError(f"There is no file or folder at {source}. Check the path.")
    require_models("Training")
    from talewright.runtime.training.run import Run

    name = "" if learner.makes_data else source.resolve().name
    recipe = Recipe(job=learner.job, method=learner.name, data=name, seed=seed, settings=chosen.model_dump())
    run = Run(recipe, Path(output), minutes, started)
    return run.train(lambda: learner.fit(source, chosen, run), learner.save, resume=resume, force=force)


def tune(
    stories: Place,
    output: Place,
    *,
    method: str = "default",
    writer: Place | None = None,
    minutes: float | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    resume: bool = False,
    force: bool = False,
) -> Training:
    """Teach a writer the voice of some stories, for `tell(adapter=output)`. Samples show the change."""
    chosen = {
        "sample_tokens": _SAMPLE_TOKENS,
        **({"writer": fspath(writer)} if writer else {}),
        **(settings or {}),
    }
    return train(
        "lora" if method == "default" else method,
        stories,
        output,
        job=_TUNING,
        minutes=minutes,
        settings=chosen,
        seed=seed,
        resume=resume,
        force=force,
    )


def _with_library(
    settings: Mapping[str, object] | None, library: Place | None, job: str
) -> dict[str, object]:
    if library and job != "recommend":
        raise StoryError(f"The {job} job has no use for a library. Leave --library out.")
    return {**(settings or {}), **({"library": fspath(library)} if library else {})}


def _learner(method: str, job: str | None) -> Learner[Any, Any]:
    candidates = [each for each in all_learners() if job in (None, each.job)]
    if not candidates:
        jobs = dict.fromkeys(each.job for each in all_learners())
        raise StoryError(f'Nothing is trained for the job "{job}". Choose from: {", ".join(jobs)}.')
    for learner in candidates:
        if learner.name == method:
            return learner
    names = dict.fromkeys(each.name for each in candidates)
    for_job = f" for the {job} job" if job else ""
    raise StoryError(f'There is no method "{method}" to train{for_job}. Choose from: {", ".join(names)}.')


def evaluate(
    job: str,
    method: str = "default",
    data: Place | None = None,
    *,
    split: str | None = None,
    limit: int | None = None,
    model: Place | None = None,
    settings: Mapping[str, object] | None = None,
    plots: Place | None = None,
    library: Place | None = None,
) -> Evaluation:
    """Score one method at one job.

    Args:
        job: Such as "triples" or "speakers".
        method: One of the job's methods. The result gives the real name of "default".
        data: A data set as its makers publish it.
        split: The part of it to score.
        limit: The most examples to score.
        model: A trained model's folder, or the writer to score. Without it, the weights that are shipped.
        settings: What `--set` would hold, for a job that has any.
        plots: A folder for the detect job's curves and analyses.
        library: For the recommend job: the books that a history in `data` is about.
    """
    chosen = next((known for known in all_jobs() if known.name == job), None)
    if chosen is None:
        raise StoryError(
            f'There is no job called "{job}". Choose from: {", ".join(known.name for known in all_jobs())}.'
        )
    trial = Trial(
        job,
        method,
        None if data is None else Path(data),
        split,
        limit,
        None if model is None else fspath(model),
        settings=_with_library(settings, library, job),
        plots=None if plots is None else Path(plots),
    )
    trial = _with_checkpoint(trial, chosen)
    _check(trial, chosen)
    started = time.perf_counter()
    scores = chosen.score(trial)
    if scores.left_out and not scores.examples:
        raise StoryError(
            f"The model was trained on all {scores.left_out} examples. Give --data that it has not seen."
        )
    if not scores.examples:
        raise StoryError(f"There is nothing for the {job} job to score. Check --data and --split.")
    if not all(map(math.isfinite, scores.metrics.values())):
        raise StoryError(
            f"{model} gives scores that are not numbers, so it is damaged. Fetch or train it again."
        )
    return Evaluation(
        job=job,
        method=trial.method,
        split=split,
        examples=scores.examples,
        left_out=scores.left_out,
        metrics={name: round(value, 4) for name, value in scores.metrics.items()},
        intervals={name: (round(low, 4), round(high, 4)) for name, (low, high) in scores.intervals.items()},
        seconds=round(time.perf_counter() - started, 2),
    )


def _is_trained(trial: Trial) -> bool:
    return any((each.job, each.name) == (trial.job, trial.method) for each in all_learners())


def _with_checkpoint(trial: Trial, job: Job) -> Trial:
    """Find the trial's model, the real name of its method, and what it was trained on."""
    if trial.model is None and trial.method == "default":
        trial = replace(trial, method=job.methods[0])
    if trial.model is None and trial.method not in job.self_taught and _is_trained(trial):
        trial = replace(trial, model=str(shipped_folder(trial.job, trial.method)))
    checkpoint = None if trial.model is None else read_checkpoint(Path(trial.model))
    if checkpoint and checkpoint.recipe.job == trial.job:
        check_trained_by(str(trial.model), checkpoint.recipe.method, trial.method)
        return replace(trial, method=checkpoint.recipe.method, trained_on=frozenset(checkpoint.trained_on))
    if checkpoint and checkpoint.recipe.job not in (_TUNING, job.models_of):
        raise StoryError(
            f"{trial.model} was trained for the {checkpoint.recipe.job} job, not for {trial.job}. "
            "Give another --model."
        )
    if checkpoint and checkpoint.recipe.job == job.models_of:
        trial = replace(trial, trained_on=frozenset(checkpoint.trained_on))
    if trial.method != "default":
        return trial
    return replace(trial, method=(trial.model and job.method_of(trial.model)) or job.methods[0])


def _check(trial: Trial, job: Job) -> None:
    if trial.method not in job.methods:
        raise StoryError(
            f'The {job.name} job has no method "{trial.method}". '
            f"Choose from: default, {', '.join(job.methods)}."
        )
    if trial.split is not None and trial.split not in job.splits:
        remedy = f"Choose from: {', '.join(job.splits)}." if job.splits else "Leave --split out."
        raise StoryError(f'The {job.name} job has no split "{trial.split}". {remedy}')
    if trial.model is not None and trial.method not in job.takes_model and not _is_trained(trial):
        raise StoryError(
            f"The {job.name} job's method {trial.method} has no choice of model. Leave --model out."
        )
    if trial.settings and not job.takes_settings:
        raise StoryError(f"The {job.name} job has no settings. Leave --set out.")
    if trial.plots and not job.has_plots:
        raise StoryError(f"The {job.name} job draws nothing. Leave --plots out.")
    if trial.limit is not None and trial.limit < 1:
        raise StoryError(f"A limit of {trial.limit} leaves nothing to score. Give 1 or more.")
    if trial.data is not None and not trial.data.exists():
        raise StoryError(f"There is no file or folder at {trial.data}. Check the path given to --data.")
    if trial.data is not None:
        _check_takes_data(job.name)


def _check_takes_data(job: str) -> None:
    if any(each.makes_data for each in all_learners() if each.job == job):
        raise StoryError(f"The {job} job makes its own scenes. Leave --data out.")
