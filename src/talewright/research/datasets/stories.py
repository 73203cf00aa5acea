"""Story corpora as sequences of sentences, and the tables of the Story Cloze Test."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from talewright.errors import StoryError
from talewright.files.tables import is_table, read_table, read_table_as
from talewright.reading.corpus.formats import (
    CLOZE_ANSWER,
    CLOZE_ID,
    CLOZE_LAYOUTS,
    ClozeStory,
    parse_integer,
    parse_story_cloze,
)
from talewright.reading.corpus.loading import CorpusStory, load_corpus
from talewright.research.splits import split_for_training
from talewright.story.fingerprints import fingerprint, text_key

if TYPE_CHECKING:
    from talewright.research.training.run import Run

Sentences = tuple[str, ...]
Ratings = Mapping[tuple[str, int], list[int]]
"""The raters' scores, by story id and the index of the ending."""

_MAX_VALIDATION = 500
_VALIDATION = re.compile(r"(?<![a-z])(val|dev)", re.IGNORECASE)


def story_key(story: CorpusStory) -> str:
    """Return the text that is hashed to assign a story to a split.

    For a draft it is the title, since books come in versions. In a table, many stories share a title.
    """
    is_row = story.pages == (" ".join(story.sentences),) and len(story.sentences) in (4, 5)
    return text_key(" ".join(story.sentences[:4]) if is_row or not story.title else story.title)


def story_sentences(story: CorpusStory) -> Sentences:
    """Return the story's sentences. A Story Cloze row ends with its right ending."""
    pair = story.pair
    ending = (pair.endings[pair.right],) if pair and pair.right is not None else ()
    return (*filter(None, story.sentences), *ending)


def read_stories(path: Path) -> list[CorpusStory]:
    corpus = load_corpus(path)
    corpus.warn_of_unread()
    for story in corpus.stories:
        if story.pair and story.pair.answer is not None and story.pair.right is None:
            read_cloze(find_cloze_table(path, ("validation", "test")))  # Raises an error that names the row.
    if not (stories := [story for story in corpus.stories if len(story_sentences(story)) > 1]):
        raise StoryError(f"No story in {path} has two sentences. Give longer ones.")
    return stories


def prepare_stories(path: Path, held_out: float, run: "Run") -> tuple[list[Sentences], list[Sentences]]:
    """Return the training and validation stories, and register them with the run."""
    parts = split_for_training(read_stories(path), story_key, held_out, _MAX_VALIDATION)
    training, validation = ([story_sentences(story) for story in part] for part in parts)
    names = (fingerprint(story_key(story)) for part in parts for story in part)
    run.register_data(len(training), names, repr(training + validation))
    return training, validation


def read_cloze(path: Path) -> list[ClozeStory]:
    """Read a table in which every row is complete and names its right ending."""
    layout, rows = read_table_as(path, CLOZE_LAYOUTS[:2])
    stories = parse_story_cloze(rows)
    for row, story in zip(rows, stories, strict=True):
        if blank := [column for column in layout if column != CLOZE_ID and not row[column]]:
            raise StoryError(f"In {path}, row {row.row} has no {blank[0]}. Fill it in, or delete the row.")
        if story.right is None:
            raise StoryError(
                f'In {path}, row {row.row} has "{story.answer}" as its {CLOZE_ANSWER}. It must be 1 or 2.'
            )
    return stories


def find_cloze_table(path: Path, splits: Iterable[str]) -> Path:
    """Return the table itself, or in a folder that of the first split there is: "test" or "validation"."""
    if not path.is_dir():
        return path
    tables = sorted(file for file in path.iterdir() if is_table(file) and file.name[0] not in ".~")
    for split in splits:
        # Every published name starts with "cloze_test", so "test" in a name says nothing.
        named = [file for file in tables if bool(_VALIDATION.search(file.name)) == (split == "validation")]
        if len(named) > 1:
            raise StoryError(f"{path} holds {named[0].name} and {named[1].name}. Give --data one of them.")
        if named:
            return named[0]
    raise StoryError(f"{path} holds no Story Cloze table for that split. Give --data the table itself.")


def read_cloze_ratings(path: Path) -> Ratings:
    """Read a table with one row for each rater's score of an ending."""
    ratings = defaultdict(list)
    for row in read_table(path, (CLOZE_ID, "ending", "score")):
        ending, score = parse_integer(row["ending"]), parse_integer(row["score"])
        if ending not in (1, 2) or score not in (-1, 0, 1):
            raise StoryError(
                f'In {path}, row {row.row} ({row[CLOZE_ID]}) has the ending "{row["ending"]}" and the score '
                f'"{row["score"]}". An ending must be 1 or 2, and a score -1, 0 or 1.'
            )
        ratings[row[CLOZE_ID], ending - 1].append(score)
    return dict(ratings)
