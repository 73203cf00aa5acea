"""The Story Cloze Test (Mostafazadeh et al., NAACL 2016): four sentences, a right ending and a wrong one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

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

_VALIDATION = re.compile(r"(?<![a-z])(val|dev)", re.IGNORECASE)

Ratings = Mapping[tuple[str, int], list[int]]
"""The raters' scores, by story id and the index of the ending."""


def read_answered(path: Path) -> list[ClozeStory]:
    """Read a table in which every row is whole and names its right ending."""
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


def table_for(path: Path, splits: Iterable[str]) -> Path:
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


def read_ratings(path: Path) -> Ratings:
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
