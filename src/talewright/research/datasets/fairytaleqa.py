"""FairytaleQA (Xu et al., ACL 2022): for each tale a table of sections and one of questions, by split."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.files.tables import read_table
from talewright.reading.corpus.formats import (
    FAIRYTALEQA_FOLDER,
    FAIRYTALEQA_LAYOUT,
    FAIRYTALEQA_SPLITS,
    Tale,
    parse_tale,
    unwrap_lines,
)


class Question(NamedTuple):
    tale: Tale
    marked: tuple[str, ...]
    """The sections that hold the answer."""
    text: str
    answers: tuple[str, ...]
    """One from each person who answered."""
    is_explicit: bool


def read_questions(data: Path, split: str | None) -> list[Question]:
    """Read a split, or else the test questions, or else those for validation."""
    folders = {
        FAIRYTALEQA_SPLITS.get(each.name): each
        for each in sorted(data.glob("**/questions/*"))
        if each.is_dir()
    }
    for name in [split] if split else ["test", "validation"]:
        if name in folders:
            files = sorted(folders[name].glob("[!.]*-questions.csv*"))
            return [question for file in files for question in _questions(file)]
    raise StoryError(
        f"{data} holds no {split or 'test or validation'} questions of FairytaleQA. "
        f"Give the folder that has `questions` and `{FAIRYTALEQA_FOLDER}` in it."
    )


def _questions(file: Path) -> Iterator[Question]:
    source = (
        file.parents[2] / FAIRYTALEQA_FOLDER / file.parent.name / file.name.replace("-questions.", "-story.")
    )
    rows = read_table(source, FAIRYTALEQA_LAYOUT)
    tale, sections = parse_tale(source, rows), {row["section"]: unwrap_lines(row["text"]) for row in rows}
    for row in read_table(file, ("cor_section", "question", "answer1")):
        numbers = re.findall(r"\d+", row["cor_section"].removesuffix(".0"))
        if not numbers or not sections.keys() >= set(numbers):
            raise StoryError(f"Row {row.row} of {file} names no section of its tale. Get the set again.")
        answers = tuple(filter(None, [row["answer1"], row.get("answer4")]))
        marked = tuple(sections[number] for number in numbers)
        if row["question"] and answers:
            yield Question(tale, marked, row["question"], answers, row.get("ex-or-im1") != "implicit")
