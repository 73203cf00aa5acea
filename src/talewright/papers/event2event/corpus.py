"""The stories that these models learn from, and those that they are scored on."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from talewright.errors import StoryError
from talewright.reading.corpus.loading import CorpusStory
from talewright.reading.event_stories import EventStory, to_event_stories
from talewright.reading.representations import Granularity
from talewright.research.datasets.stories import read_stories, story_key
from talewright.research.job import EvalRequest
from talewright.research.splits import HELD_OUT_SHARE, is_held_out, split_for_training
from talewright.story.fingerprints import fingerprint

if TYPE_CHECKING:
    from talewright.research.training.run import Run

DATA = "a table of stories or plots, or a folder of drafts"
SPLITS = ("test", "validation", "held-out")

_MOST_FOR_VALIDATION = 300


class Stories(NamedTuple):
    training: list[EventStory]
    validation: list[EventStory]
    fingerprints: list[str]


def stories_to_learn(path: Path, cut: Granularity, held_out: float, run: "Run | None" = None) -> Stories:
    stories = read_stories(path)
    kept_back = {story_key(story) for story in stories if _is_kept_back(story, held_out)}
    usable = (story for story in stories if story_key(story) not in kept_back)
    training, validation = split_for_training(usable, story_key, 0, _MOST_FOR_VALIDATION)
    names = [fingerprint(story_key(story)) for story in (*training, *validation)]
    if run:
        run.register_data(len(training), names, repr([story.pages for story in (*training, *validation)]))
    outlines = to_event_stories([*training, *validation], cut)
    return Stories(outlines[: len(training)], outlines[len(training) :], names)


def require_examples(*parts: Sequence[object]) -> None:
    if not all(parts):
        raise StoryError(
            "These stories have too few events to learn from. Give more stories in English, "
            "in which characters do things."
        )


def stories_to_score(trial: EvalRequest, cut: Granularity) -> tuple[list[EventStory], int]:
    """Return them, and how many were left out because the model has seen them."""
    stories = read_stories(trial.require_data(DATA))
    named = {story.split for story in stories}
    split = trial.split or (None if None in named else next((s for s in SPLITS if s in named), None))
    if split == "held-out":
        stories = [story for story in stories if _is_kept_back(story, HELD_OUT_SHARE)]
    elif split:
        stories = [story for story in stories if story.split == split]
    # By their hash, so that --limit takes from all over the corpus.
    by_hash = dict(sorted({fingerprint(story_key(story)): story for story in stories}.items()))
    unseen = [story for key, story in by_hash.items() if key not in trial.trained_on]
    return to_event_stories(unseen[: trial.limit], cut), len(by_hash) - len(unseen)


def _is_kept_back(story: CorpusStory, share: float) -> bool:
    return story.split != "train" if story.split else is_held_out(story_key(story), share)
