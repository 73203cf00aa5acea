"""What the cloze methods read and give."""

from collections.abc import Iterable, Sequence

from talewright.reading.corpus.formats import ClozeStory
from talewright.story.fingerprints import text_key

Stories = Sequence[ClozeStory]
Marks = Sequence[Sequence[float]]
"""For each story, a mark for each ending. The higher one is chosen."""


def name_of(story: ClozeStory) -> str:
    return text_key(context_of(story))


def context_of(story: ClozeStory) -> str:
    return " ".join(story.context)


def with_endings(stories: Iterable[ClozeStory]) -> list[tuple[str, str]]:
    return [(context_of(story), ending) for story in stories for ending in story.endings]


def paired(marks: Sequence[float]) -> Marks:
    """Regroup the marks of what `with_endings` gave."""
    return list(zip(marks[::2], marks[1::2], strict=True))
