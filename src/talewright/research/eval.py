"""`evaluate`: check a request, resolve its method and model, and call the job's scoring function."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from os import fspath
from pathlib import Path

from pydantic import BaseModel

from talewright.errors import StoryError
from talewright.files.reading import StrPath
from talewright.research.catalog import TUNING_JOB, all_jobs, all_learners, check_takes_data, with_library
from talewright.research.job import EvalRequest, Job
from talewright.runtime.checkpoints import check_trained_by, read_checkpoint, shipped_folder


class EvalResult(BaseModel, frozen=True):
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


def evaluate(
    job: str,
    method: str = "default",
    data: StrPath | None = None,
    *,
    split: str | None = None,
    limit: int | None = None,
    model: StrPath | None = None,
    settings: Mapping[str, object] | None = None,
    plots: StrPath | None = None,
    library: StrPath | None = None,
) -> EvalResult:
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
    definition = next((each for each in all_jobs() if each.name == job), None)
    if definition is None:
        raise StoryError(
            f'There is no job called "{job}". Choose from: {", ".join(each.name for each in all_jobs())}.'
        )
    request = EvalRequest(
        job,
        method,
        None if data is None else Path(data),
        split,
        limit,
        None if model is None else fspath(model),
        settings=with_library(settings, library, job),
        plots=None if plots is None else Path(plots),
    )
    request = _resolve_model(request, definition)
    _check_request(request, definition)
    started = time.perf_counter()
    scores = definition.score(request)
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
    return EvalResult(
        job=job,
        method=request.method,
        split=split,
        examples=scores.examples,
        left_out=scores.left_out,
        metrics={name: round(value, 4) for name, value in scores.metrics.items()},
        intervals={name: (round(low, 4), round(high, 4)) for name, (low, high) in scores.intervals.items()},
        seconds=round(time.perf_counter() - started, 2),
    )


def _has_learner(request: EvalRequest) -> bool:
    return any((each.job, each.name) == (request.job, request.method) for each in all_learners())


def _resolve_model(request: EvalRequest, job: Job) -> EvalRequest:
    """Fill in the request's model, the real name of its method, and what the model was trained on."""
    if request.model is None and request.method == "default":
        request = replace(request, method=job.methods[0])
    if request.model is None and request.method not in job.model_optional and _has_learner(request):
        request = replace(request, model=str(shipped_folder(request.job, request.method)))
    checkpoint = None if request.model is None else read_checkpoint(Path(request.model))
    if checkpoint and checkpoint.recipe.job == request.job:
        check_trained_by(str(request.model), checkpoint.recipe.method, request.method)
        return replace(request, method=checkpoint.recipe.method, trained_on=frozenset(checkpoint.trained_on))
    if checkpoint and checkpoint.recipe.job not in (TUNING_JOB, job.models_of):
        raise StoryError(
            f"{request.model} was trained for the {checkpoint.recipe.job} job, not for {request.job}. "
            "Give another --model."
        )
    if checkpoint and checkpoint.recipe.job == job.models_of:
        request = replace(request, trained_on=frozenset(checkpoint.trained_on))
    if request.method != "default":
        return request
    return replace(request, method=(request.model and job.infer_method(request.model)) or job.methods[0])


def _check_request(request: EvalRequest, job: Job) -> None:
    if request.method not in job.methods:
        raise StoryError(
            f'The {job.name} job has no method "{request.method}". '
            f"Choose from: default, {', '.join(job.methods)}."
        )
    if request.split is not None and request.split not in job.splits:
        remedy = f"Choose from: {', '.join(job.splits)}." if job.splits else "Leave --split out."
        raise StoryError(f'The {job.name} job has no split "{request.split}". {remedy}')
    if request.model is not None and request.method not in job.takes_model and not _has_learner(request):
        raise StoryError(
            f"The {job.name} job's method {request.method} has no choice of model. Leave --model out."
        )
    if request.settings and not job.takes_settings:
        raise StoryError(f"The {job.name} job has no settings. Leave --set out.")
    if request.plots and not job.has_plots:
        raise StoryError(f"The {job.name} job draws nothing. Leave --plots out.")
    if request.limit is not None and request.limit < 1:
        raise StoryError(f"A limit of {request.limit} leaves nothing to score. Give 1 or more.")
    if request.data is not None and not request.data.exists():
        raise StoryError(f"There is no file or folder at {request.data}. Check the path given to --data.")
    if request.data is not None:
        check_takes_data(job.name)
