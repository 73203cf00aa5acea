"""Every job and learner, and the checks on arguments that `train` and `eval` share."""

from collections.abc import Iterator, Mapping
from os import fspath
from typing import Any

from talewright import registry
from talewright.errors import StoryError
from talewright.files.reading import StrPath
from talewright.research.job import Job
from talewright.research.training.learners import Learner

TUNING_JOB = "perplexity"


def all_jobs() -> Iterator[Job]:
    return registry.collect("JOBS")


def all_learners() -> Iterator[Learner[Any, Any]]:
    return registry.collect("LEARNERS")


def with_library(
    settings: Mapping[str, object] | None, library: StrPath | None, job: str
) -> dict[str, object]:
    """Return the settings with --library among them, which only the recommend job takes."""
    if library and job != "recommend":
        raise StoryError(f"The {job} job has no use for a library. Leave --library out.")
    return {**(settings or {}), **({"library": fspath(library)} if library else {})}


def check_takes_data(job: str) -> None:
    """Refuse --data for a job that generates its own."""
    if any(each.generates_data for each in all_learners() if each.job == job):
        raise StoryError(f"The {job} job makes its own scenes. Leave --data out.")
