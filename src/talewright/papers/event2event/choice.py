"""Finding and starting the planner and the realiser that a user has asked for."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.files.reading import StrPath
from talewright.papers.event2event import CONTINUE, LEARNERS, NEXT_EVENT, REALISE, load_model
from talewright.papers.event2event.prompted import Prompted
from talewright.papers.event2event.steps import Planner, Realiser
from talewright.runtime.checkpoints import SHIPPED, require_checkpoint
from talewright.runtime.engines import Engine

WRITER = "lm"

_JOBS = {"planner": (NEXT_EVENT, CONTINUE), "realiser": (REALISE,)}


class Choice(NamedTuple):
    method: str
    folder: Path | None = None
    """None for the writer."""


class Pair(NamedTuple):
    planner: Choice
    realiser: Choice | None
    """None where the planner writes its own sentences."""

    @property
    def uses_writer(self) -> bool:
        return Choice(WRITER) in self


def choose_pair(planner: StrPath, realiser: StrPath | None) -> Pair:
    """Each is a method's name or a trained model's folder. Nothing is loaded yet."""
    chosen = choose("planner", planner)
    needs_words = any((each.name, each.job) == (chosen.method, NEXT_EVENT) for each in LEARNERS)
    realiser = "default" if realiser is None and needs_words else realiser
    return Pair(chosen, None if realiser is None else choose("realiser", realiser))


def choose(part: str, wanted: StrPath) -> Choice:
    jobs = {each.name: each.job for each in LEARNERS if each.job in _JOBS[part]}
    name = next(iter(jobs)) if wanted == "default" else wanted
    if name == WRITER:
        return Choice(WRITER)
    if isinstance(name, str) and name in jobs:
        if not (shipped := SHIPPED / jobs[name] / name).is_dir():
            raise StoryError(
                f"Talewright ships no weights for {name}. Make some with `talewright train {name} "
                f"--job {jobs[name]} --data PATH -o DIR`, and give that folder."
            )
        return Choice(name, shipped)
    if not os.path.isdir(name):  # noqa: PTH112 (never raises)
        ready = [each for each in jobs if (SHIPPED / jobs[each] / each).is_dir()]
        raise StoryError(
            f'There is no {part} "{name}". Choose {", ".join(ready)}, {WRITER}, or a trained model\'s folder.'
        )
    refusal = f"{name} holds no trained {part}. Give a folder made by: {', '.join(jobs)}."
    return Choice(require_checkpoint(Path(name), _JOBS[part], refusal, jobs).recipe.method, Path(name))


@contextmanager
def started(pair: Pair, open_writer: Callable[[], Engine]) -> Iterator[tuple[Planner, Realiser | None]]:
    with ExitStack() as engines:
        writer = cache(lambda: Prompted(engines.enter_context(closing(open_writer()))))
        planner, realiser = (
            each and (load_model(each.method, each.folder) if each.folder else writer()) for each in pair
        )
        assert planner
        yield planner, realiser
