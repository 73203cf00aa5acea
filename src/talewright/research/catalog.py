"""The table of jobs and methods, collected from the verbs, and the one way to train and to score them."""

import re
from collections.abc import Iterator, Mapping
from importlib import import_module
from os import fspath
from pathlib import Path
from typing import Any

from talewright.errors import StoryError
from talewright.files.reading import StrPath
from talewright.research.job import Job
from talewright.research.training.learners import Learner

# Each has a list called JOBS, and LEARNERS if it has methods to train. None may import torch as it loads.
_ROOT = Path(__file__).parents[2]  # TRANSITIONAL: found by scanning until the registry lists them.
_LISTS = [
    ".".join(file.relative_to(_ROOT).with_suffix("").parts).removesuffix(".__init__")
    for folder in ("research/jobs", "papers")
    for file in sorted((_ROOT / "talewright" / folder).rglob("*.py"))
    if re.search(r"^(JOBS|LEARNERS)\b", file.read_text(encoding="utf-8"), re.MULTILINE)
]
TUNING_JOB = "perplexity"


def all_jobs() -> Iterator[Job]:
    for module in _LISTS:
        yield from getattr(import_module(module), "JOBS", ())


def all_learners() -> Iterator[Learner[Any, Any]]:
    for module in _LISTS:
        yield from getattr(import_module(module), "LEARNERS", ())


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
