"""People's ratings of generated stories: UNION, DeltaScore and HANNA, each as its makers publish it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError

from talewright.errors import StoryError
from talewright.files.data_files import line_error, read_lines
from talewright.files.tables import is_table, read_table

_NAMES = {"[MALE]": "Tom", "[FEMALE]": "Anna", "[NEUTRAL]": "Sam"}
_UNION_FILES = ("ant_data.txt", "*/ant_data.txt", "*/*/ant_data.txt", "*/*/*/ant_data.txt")


class RatedStory(NamedTuple):
    story: str
    rating: float
    """Higher is better. The scale is the data set's own."""


class _DeltaScoreLine(BaseModel):
    title: str
    story: str
    coherence: FiniteFloat


def read_rated_stories(path: Path) -> list[RatedStory]:
    """Read a file. In a folder, UNION's ratings of ROCStories are taken before any other's."""
    if path.is_dir():
        files = sorted(file for pattern in _UNION_FILES for file in path.glob(pattern))
        if not files:
            raise StoryError(f"{path} holds no ant_data.txt of UNION's. Give --data the file of ratings.")
        path = min(files, key=lambda file: "ROCStories" not in file.parts)
    if is_table(path):
        return _read_hanna(path)
    return list(_read_deltascore(path) if ".jsonl" in path.suffixes else _read_union(path))


def detokenise(tokenised: str) -> str:
    """Put back the names, capitals and spacing that the corpus took out."""
    text = re.sub(r"\[(?:MALE|FEMALE|NEUTRAL)\]", lambda match: _NAMES[match[0]], tokenised.strip())
    text = re.sub(r"`` ?| ?''", '"', re.sub(r"(?<=[!?])(?=\w)", " ", text))
    text = re.sub(r" (?=[,.!?;:]|n't\b|'(?:s|m|d|re|ve|ll)\b)", "", text)
    return re.sub(r"(?:^|(?<=[.!?] ))[a-z]|\bi\b", lambda match: match[0].upper(), text)


def _read_union(path: Path) -> Iterator[RatedStory]:
    # In ant_data_all.txt a vote is the number of an error type, and 0 means none.
    good, allowed = ("0", "012345") if "_all" in path.name else ("1", "01")
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        parts = line.split("|||")
        votes = parts[-1].split()
        if len(parts) != 3 or not parts[1].strip() or not votes or not set(votes) <= set(allowed):
            raise line_error(path, number, f'"id ||| story ||| scores" with scores from 0 to {allowed[-1]}')
        yield RatedStory(detokenise(parts[1]), votes.count(good) / len(votes))


def _read_deltascore(path: Path) -> Iterator[RatedStory]:
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            row = _DeltaScoreLine.model_validate_json(line)
        except ValidationError as error:
            raise line_error(path, number, "JSON with a title, a story and a number for coherence") from error
        yield RatedStory(detokenise(f"{row.title} {row.story}"), row.coherence)


def _read_hanna(path: Path) -> list[RatedStory]:
    """A story has a row for each rater, or one with their mean."""
    ratings = defaultdict(list)
    for row in read_table(path, ("Story", "Coherence")):
        try:
            ratings[row["Story"]].append(
                TypeAdapter(FiniteFloat).validate_python(row["Coherence"].replace(",", "."))
            )
        except ValidationError as error:
            raise StoryError(
                f'In {path}, row {row.row} has "{row["Coherence"]}" as its Coherence. It must be a number.'
            ) from error
        if not row["Story"]:
            raise StoryError(f"In {path}, row {row.row} has no Story. Fill it in, or delete the row.")
    return [RatedStory(story, fmean(each)) for story, each in ratings.items()]
