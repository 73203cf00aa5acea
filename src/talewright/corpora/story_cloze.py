"""The Story Cloze Test (Mostafazadeh et al., NAACL 2016): four sentences, a right ending and a wrong one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from talewright.errors import StoryError
from talewright.files.tables import read_table, read_table_as

_ID, _ANSWER = "InputStoryid", "AnswerRightEnding"
_CONTEXT = tuple(f"InputSentence{number}" for number in range(1, 5))
_ENDINGS = ("RandomFifthSentenceQuiz1", "RandomFifthSentenceQuiz2")
# A test set is published without its answers.
LAYOUTS = (
    (_ID, *_CONTEXT, *_ENDINGS, _ANSWER),
    (*_CONTEXT, *_ENDINGS, _ANSWER),
    (_ID, *_CONTEXT, *_ENDINGS),
    (*_CONTEXT, *_ENDINGS),
)

Ratings = Mapping[tuple[str, int], list[int]]
"""The raters' scores, by story id and the index of the ending."""


@dataclass(frozen=True)
class ClozeStory:
    id: str
    context: tuple[str, ...]
    endings: tuple[str, str]
    answer: str | None
    """The `AnswerRightEnding` cell, or None if the table has no such column."""

    @property
    def right(self) -> int | None:
        """The index of the right ending, if the answer names one."""
        number = _whole_number(self.answer or "")
        return number - 1 if number in (1, 2) else None


def read_story_cloze(path: Path) -> list[ClozeStory]:
    return parse_story_cloze(read_table_as(path, LAYOUTS)[1])


def parse_story_cloze(rows: Iterable[Mapping[str, str]]) -> list[ClozeStory]:
    return [
        ClozeStory(
            row.get(_ID) or f"story {number}",
            tuple(row[column] for column in _CONTEXT),
            (row[_ENDINGS[0]], row[_ENDINGS[1]]),
            row.get(_ANSWER),
        )
        for number, row in enumerate(rows, 1)
    ]


def read_ratings(path: Path) -> Ratings:
    """Read a table with one row for each rater's score of an ending."""
    ratings = defaultdict(list)
    for row in read_table(path, (_ID, "ending", "score")):
        ending, score = _whole_number(row["ending"]), _whole_number(row["score"])
        if ending not in (1, 2) or score not in (-1, 0, 1):
            raise StoryError(
                f'In {path}, a row for {row[_ID]} has the ending "{row["ending"]}" and the score '
                f'"{row["score"]}". An ending must be 1 or 2, and a score -1, 0 or 1.'
            )
        ratings[row[_ID], ending - 1].append(score)
    return dict(ratings)


def _whole_number(cell: str) -> int | None:
    try:
        number = float(cell.replace("−", "-").replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None
