"""Story Cloze stories as (context, ending) pairs, and the scores that a method gives them."""

from collections.abc import Iterable, Sequence

from talewright.reading.corpus.formats import ClozeStory
from talewright.story.fingerprints import text_key

EndingScores = Sequence[Sequence[float]]
"""(stories, 2). The ending with the higher score is chosen."""


def context_text(story: ClozeStory) -> str:
    return " ".join(story.context)


def context_key(story: ClozeStory) -> str:
    """Return the text by which a story is split and recognised."""
    return text_key(context_text(story))


def ending_pairs(stories: Iterable[ClozeStory]) -> list[tuple[str, str]]:
    return [(context_text(story), ending) for story in stories for ending in story.endings]


def by_story(scores: Sequence[float]) -> EndingScores:
    """Regroup one score for each of `ending_pairs`."""
    return list(zip(scores[::2], scores[1::2], strict=True))
