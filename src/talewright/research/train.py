"""`train` and `tune`: check the arguments, find the method's `Learner`, and fit it within a `Run`."""

import math
import time
from collections.abc import Mapping
from os import fspath
from pathlib import Path
from typing import Any

from talewright.errors import StoryError
from talewright.files.reading import StrPath
from talewright.research.catalog import TUNING_JOB, all_learners, check_takes_data, with_library
from talewright.research.training.learners import Learner
from talewright.runtime.checkpoints import Recipe, TrainResult
from talewright.runtime.extras import require_models

_SAMPLE_TOKENS = 70


def train(
    method: str,
    data: StrPath | None,
    output: StrPath,
    *,
    job: str | None = None,
    library: StrPath | None = None,
    minutes: float | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    resume: bool = False,
    force: bool = False,
) -> TrainResult:
    """Train one method, and save its checkpoint in `output`.

    The arguments are those of `talewright train`; `settings` holds what `--set` would. `data` is None for a
    job that generates its own.
    """
    started = time.monotonic()
    learner, source = _find_learner(method, job), Path(data or "")
    parsed = learner.settings.from_overrides(with_library(settings, library, learner.job))
    if minutes is not None and not 0 < minutes < math.inf:
        raise StoryError(f"Nothing can be learnt in {minutes:g} minutes. Give --minutes above 0.")
    if not 0 <= seed < 2**32:
        raise StoryError(f"The seed {seed} is out of range. Give --seed from 0 to {2**32 - 1}.")
    if data is None and not learner.generates_data:
        raise StoryError(f"{method} learns the {learner.job} job from a data set. Give --data PATH.")
    if data is not None:
        check_takes_data(learner.job)
    if not source.exists():
        raise StoryError(f"There is no file or folder at {source}. Check the path.")
    require_models("Training")
    from talewright.research.training.run import Run

    name = "" if learner.generates_data else source.resolve().name
    recipe = Recipe(job=learner.job, method=learner.name, data=name, seed=seed, settings=parsed.model_dump())
    run = Run(recipe, Path(output), minutes, started)
    return run.train(lambda: learner.fit(source, parsed, run), learner.save, resume=resume, force=force)


def tune(
    stories: StrPath,
    output: StrPath,
    *,
    method: str = "default",
    writer: StrPath | None = None,
    minutes: float | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    resume: bool = False,
    force: bool = False,
) -> TrainResult:
    """Fine-tune a writer on stories, for `tell(adapter=output)`. The result has samples before and after."""
    overrides = {
        "sample_tokens": _SAMPLE_TOKENS,
        "request": "outline",
        **({"writer": fspath(writer)} if writer else {}),
        **(settings or {}),
    }
    return train(
        "lora" if method == "default" else method,
        stories,
        output,
        job=TUNING_JOB,
        minutes=minutes,
        settings=overrides,
        seed=seed,
        resume=resume,
        force=force,
    )


def _find_learner(method: str, job: str | None) -> Learner[Any, Any]:
    """Without a job, a method's name stands for the first job that has it."""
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
