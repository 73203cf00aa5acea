"""FairytaleQA (Xu et al., ACL 2022): for each tale a table of sections and one of questions, by split."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.files.tables import read_table

STORIES = "section-stories"
"""The folder of the tales. Those beside it hold questions, and the same tales again."""
LAYOUT = ("section", "text")

_SPLITS = {"train": "train", "val": "validation", "test": "test"}


class Tale(NamedTuple):
    title: str
    sections: tuple[str, ...]
    split: str | None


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
    folders = {_SPLITS.get(each.name): each for each in sorted(data.glob("**/questions/*")) if each.is_dir()}
    for name in [split] if split else ["test", "validation"]:
        if name in folders:
            files = sorted(folders[name].glob("[!.]*-questions.csv*"))
            return [question for file in files for question in _questions(file)]
    raise StoryError(
        f"{data} holds no {split or 'test or validation'} questions of FairytaleQA. "
        f"Give the folder that has `questions` and `{STORIES}` in it."
    )


def _questions(file: Path) -> Iterator[Question]:
    source = file.parents[2] / STORIES / file.parent.name / file.name.replace("-questions.", "-story.")
    rows = read_table(source, LAYOUT)
    tale, sections = parse_tale(source, rows), {row["section"]: _unwrapped(row["text"]) for row in rows}
    for row in read_table(file, ("cor_section", "question", "answer1")):
        numbers = re.findall(r"\d+", row["cor_section"].removesuffix(".0"))
        if not numbers or not sections.keys() >= set(numbers):
            raise StoryError(f"Row {row.row} of {file} names no section of its tale. Get the set again.")
        answers = tuple(filter(None, [row["answer1"], row.get("answer4")]))
        marked = tuple(sections[number] for number in numbers)
        if row["question"] and answers:
            yield Question(tale, marked, row["question"], answers, row.get("ex-or-im1") != "implicit")


def parse_tale(path: Path, rows: Iterable[Mapping[str, str]]) -> Tale:
    title = path.name.partition(".")[0].removesuffix("-story").replace("-", " ").capitalize()
    sections = tuple(_unwrapped(row["text"]) for row in rows if row["text"])
    return Tale(title, sections, _SPLITS.get(path.resolve().parent.name))


def _unwrapped(text: str) -> str:
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph.strip())
