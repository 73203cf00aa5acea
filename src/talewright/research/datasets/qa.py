"""Questions about pictures (VQA v2 and OK-VQA), and about stories (FairytaleQA)."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, RootModel

from talewright.errors import StoryError
from talewright.files.data_files import read_records
from talewright.files.tables import read_table
from talewright.reading.corpus.formats import (
    FAIRYTALEQA_FOLDER,
    FAIRYTALEQA_LAYOUT,
    FAIRYTALEQA_SPLITS,
    FairyTale,
    parse_fairy_tale,
    unwrap_lines,
)
from talewright.research.datasets.picture_sets import PictureIndex, split_from_name
from talewright.research.metrics.text import normalise_answer, vqa_accuracies
from talewright.vision.pictures import Picture

_FORMAT = "VQA's JSON"


class VqaQuestion(NamedTuple):
    picture: Picture
    text: str
    answer_scores: Mapping[str, float]
    """The VQA accuracy of each normalised answer."""
    answer_type: str | None = None
    """yes/no, number or other."""

    @property
    def best_answer(self) -> str:
        return max(self.answer_scores, key=self.answer_scores.__getitem__, default="")


class _Question(BaseModel):
    question_id: int
    image_id: int
    question: str


class _Questions(BaseModel):
    questions: list[_Question]


class _Answer(BaseModel):
    answer: str


class _Annotation(BaseModel):
    question_id: int
    answer_type: str | None = None
    answers: list[_Answer] = Field(min_length=1)


class _Annotations(BaseModel):
    annotations: list[_Annotation]


class _LxmertQuestion(BaseModel):
    """A question with soft scores, as in LXMERT's copies of the sets."""

    sent: str
    img_id: str
    label: dict[str, float]


def read_vqa(data: Path) -> dict[str, list[VqaQuestion]]:
    """Return the questions of each split that has answers. `data` is the set's folder or a file in it."""
    folder, index = data if data.is_dir() else data.parent, PictureIndex(data)
    found = sorted(folder.glob("*.json*")) or sorted(folder.glob("*/*.json*"))
    files = [file for file in found if not file.name.startswith(".")]
    splits: dict[str, list[VqaQuestion]] = {}
    for file in [file for file in files if "_questions" in file.name and "MultipleChoice" not in file.name]:
        name = file.name.replace("OpenEnded_", "").partition("_questions")[0] + "_annotations"
        answers = next((each for each in files if each.name.startswith(name)), None)
        if answers and data in (folder, file, answers):
            splits.setdefault(split_from_name(file.name), []).extend(_read_official(file, answers, index))
    if not splits:
        for file in files:
            if file.name.partition(".")[0] in ("train", "val", "valid", "minival", "test"):
                splits[split_from_name(file.name)] = list(_read_lxmert(file, index))
    if not splits:
        raise StoryError(
            f"{data} holds no questions with answers. Give a folder with VQA's or OK-VQA's files, such as "
            "OpenEnded_mscoco_val2014_questions.json and mscoco_val2014_annotations.json."
        )
    return splits


def _read_official(questions: Path, answers: Path, index: PictureIndex) -> Iterator[VqaQuestion]:
    annotated = {each.question_id: each for each in read_records(answers, _Annotations, _FORMAT).annotations}
    for question in read_records(questions, _Questions, _FORMAT).questions:
        if not (found := annotated.get(question.question_id)):
            raise StoryError(
                f"{answers} has no answer to question {question.question_id}. Get the set again."
            )
        answer_scores = vqa_accuracies([each.answer for each in found.answers])
        yield VqaQuestion(
            index.find(f"{question.image_id:012}.jpg"), question.question, answer_scores, found.answer_type
        )


def _read_lxmert(file: Path, index: PictureIndex) -> Iterator[VqaQuestion]:
    for each in read_records(file, RootModel[list[_LxmertQuestion]], _FORMAT).root:
        by_score = sorted(each.label.items(), key=lambda pair: pair[1])
        yield VqaQuestion(
            index.find(each.img_id), each.sent, {normalise_answer(text): n for text, n in by_score}
        )


class FairytaleQuestion(NamedTuple):
    tale: FairyTale
    evidence: tuple[str, ...]
    """The sections that hold the answer."""
    text: str
    answers: tuple[str, ...]
    """One from each person who answered."""
    is_explicit: bool


def read_fairytaleqa(data: Path, split: str | None) -> list[FairytaleQuestion]:
    """Return a split's questions: by default those of test, else of validation."""
    folders = {
        FAIRYTALEQA_SPLITS.get(each.name): each
        for each in sorted(data.glob("**/questions/*"))
        if each.is_dir()
    }
    for name in [split] if split else ["test", "validation"]:
        if name in folders:
            files = sorted(folders[name].glob("[!.]*-questions.csv*"))
            return [question for file in files for question in _read_tale_questions(file)]
    raise StoryError(
        f"{data} holds no {split or 'test or validation'} questions of FairytaleQA. "
        f"Give the folder that has `questions` and `{FAIRYTALEQA_FOLDER}` in it."
    )


def _read_tale_questions(file: Path) -> Iterator[FairytaleQuestion]:
    source = (
        file.parents[2] / FAIRYTALEQA_FOLDER / file.parent.name / file.name.replace("-questions.", "-story.")
    )
    rows = read_table(source, FAIRYTALEQA_LAYOUT)
    tale, sections = (
        parse_fairy_tale(source, rows),
        {row["section"]: unwrap_lines(row["text"]) for row in rows},
    )
    for row in read_table(file, ("cor_section", "question", "answer1")):
        numbers = re.findall(r"\d+", row["cor_section"].removesuffix(".0"))
        if not numbers or not sections.keys() >= set(numbers):
            raise StoryError(f"Row {row.row} of {file} names no section of its tale. Get the set again.")
        answers = tuple(filter(None, [row["answer1"], row.get("answer4")]))
        evidence = tuple(sections[number] for number in numbers)
        if row["question"] and answers:
            yield FairytaleQuestion(
                tale, evidence, row["question"], answers, row.get("ex-or-im1") != "implicit"
            )
