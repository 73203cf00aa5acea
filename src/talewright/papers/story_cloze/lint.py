"""A corpus held against the writing rules."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from talewright.errors import StoryError, warn
from talewright.papers.story_cloze import rules
from talewright.reading.corpus.loading import Corpus, CorpusStory, load_corpus
from talewright.reading.records import Record
from talewright.research.datasets.stories import Ratings, read_cloze_ratings
from talewright.runtime.progress import progress

RULES = (
    *("title", "sentences", "length", "quotation", "informal", "duplicate"),
    *("character", "same-endings", "answer", "ratings", "unreadable"),
)


class Fault(Record):
    story: str
    """Its id in a table, or its file's path within the folder."""
    rule: str
    message: str


class CorpusLint(Record):
    stories: int
    findings: tuple[Fault, ...]
    by_rule: dict[str, int]
    kept: tuple[str, ...] | None = None
    """The ids of the pairs that pass the raters' filter, if ratings were given."""


def corpus_lint(
    path: str | os.PathLike[str],
    *,
    ratings: str | os.PathLike[str] | None = None,
    ignore: Collection[str] = (),
) -> CorpusLint:
    """Check a ROCStories or Story Cloze table, or a folder of drafts, against the paper's writing rules.

    Args:
        path: The corpus.
        ratings: A table of raters' scores for Story Cloze endings: InputStoryid, ending, score.
        ignore: The names of rules not to apply.
    """
    if unknown := [rule for rule in ignore if rule not in RULES]:
        raise StoryError(f'There is no rule called "{unknown[0]}". Choose from {", ".join(RULES)}.')
    corpus = load_corpus(Path(path))
    scores = _ratings_for(corpus, Path(ratings)) if ratings else None
    faults = [Fault(story=name, rule="unreadable", message=why) for name, why in corpus.unread.items()]
    first_with_text: dict[str, CorpusStory] = {}
    with progress("Checking the stories", len(corpus.stories)) as advance:
        for story in corpus.stories:
            first = first_with_text.setdefault(rules.fingerprint("".join(story.sentences)), story)
            for rule, message in _breaches(story, first, scores, ignore):
                faults.append(Fault(story=story.id, rule=rule, message=message))
            advance(1)
    findings = tuple(fault for fault in faults if fault.rule not in ignore)
    return CorpusLint(
        stories=len(corpus.stories),
        findings=findings,
        by_rule=dict(Counter(fault.rule for fault in findings).most_common()),
        kept=None if scores is None else _kept(corpus, scores),
    )


def _breaches(
    story: CorpusStory, first: CorpusStory, scores: Ratings | None, ignore: Collection[str]
) -> Iterator[rules.Breach]:
    yield from rules.check_story(story)
    if first is not story:
        yield "duplicate", f"The text is the same as that of {first.id}."
    if story.pair:
        yield from rules.check_endings(story.pair)
        if "character" not in ignore:  # The one rule that needs the parser.
            yield from rules.check_characters(story.pair)
        if scores is not None:
            yield from rules.check_ratings(story.pair, scores)


def _kept(corpus: Corpus, scores: Ratings) -> tuple[str, ...]:
    pairs = (story.pair for story in corpus.stories if story.pair)
    return tuple(pair.id for pair in pairs if not any(rules.check_ratings(pair, scores)))


def _ratings_for(corpus: Corpus, path: Path) -> Ratings:
    ids = {story.id for story in corpus.stories if story.pair}
    if not ids:
        raise StoryError(
            "Ratings are for Story Cloze pairs, and this corpus has none. Leave the ratings out."
        )
    ratings = read_cloze_ratings(path)
    if strangers := sorted({story for story, _ in ratings} - ids):
        warn(f"{path} scores {len(strangers)} stories that are not in the corpus, such as {strangers[0]}.")
    return ratings
