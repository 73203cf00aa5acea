"""Questions about pictures, as VQA v2 (Goyal et al. 2017) and OK-VQA (Marino et al. 2019) publish them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, RootModel

from talewright.errors import StoryError
from talewright.files.data_files import read_records
from talewright.research.datasets.picture_sets import PictureIndex, split_from_name
from talewright.research.metrics.text import normalise_answer, vqa_accuracies
from talewright.vision.pictures import Picture

_FORM = "VQA's JSON"


class Question(NamedTuple):
    picture: Picture
    text: str
    credits: Mapping[str, float]
    """What each answer scores, in its normal form."""
    kind: str | None = None
    """yes/no, number or other."""

    @property
    def best_answer(self) -> str:
        return max(self.credits, key=self.credits.__getitem__, default="")


class _Asked(BaseModel):
    question_id: int
    image_id: int
    question: str


class _Questions(BaseModel):
    questions: list[_Asked]


class _Answer(BaseModel):
    answer: str


class _Annotation(BaseModel):
    question_id: int
    answer_type: str | None = None
    answers: list[_Answer] = Field(min_length=1)


class _Annotations(BaseModel):
    annotations: list[_Annotation]


class _SoftlyScored(BaseModel):
    """As LXMERT's copies have them."""

    sent: str
    img_id: str
    label: dict[str, float]


def read_questions(data: Path) -> dict[str, list[Question]]:
    """Return the questions of each split that has answers. `data` is the set's folder or a file in it."""
    folder, album = data if data.is_dir() else data.parent, PictureIndex(data)
    found = sorted(folder.glob("*.json*")) or sorted(folder.glob("*/*.json*"))
    files = [file for file in found if not file.name.startswith(".")]
    splits: dict[str, list[Question]] = {}
    for file in [file for file in files if "_questions" in file.name and "MultipleChoice" not in file.name]:
        name = file.name.replace("OpenEnded_", "").partition("_questions")[0] + "_annotations"
        answers = next((each for each in files if each.name.startswith(name)), None)
        if answers and data in (folder, file, answers):
            splits.setdefault(split_from_name(file.name), []).extend(_official(file, answers, album))
    if not splits:
        for file in files:
            if file.name.partition(".")[0] in ("train", "val", "valid", "minival", "test"):
                splits[split_from_name(file.name)] = list(_softly_scored(file, album))
    if not splits:
        raise StoryError(
            f"{data} holds no questions with answers. Give a folder with VQA's or OK-VQA's files, such as "
            "OpenEnded_mscoco_val2014_questions.json and mscoco_val2014_annotations.json."
        )
    return splits


def _official(questions: Path, answers: Path, album: PictureIndex) -> Iterator[Question]:
    annotated = {each.question_id: each for each in read_records(answers, _Annotations, _FORM).annotations}
    for asked in read_records(questions, _Questions, _FORM).questions:
        if not (found := annotated.get(asked.question_id)):
            raise StoryError(f"{answers} has no answer to question {asked.question_id}. Get the set again.")
        credits = vqa_accuracies([each.answer for each in found.answers])
        yield Question(album.find(f"{asked.image_id:012}.jpg"), asked.question, credits, found.answer_type)


def _softly_scored(file: Path, album: PictureIndex) -> Iterator[Question]:
    for each in read_records(file, RootModel[list[_SoftlyScored]], _FORM).root:
        rising = sorted(each.label.items(), key=lambda pair: pair[1])
        yield Question(album.find(each.img_id), each.sent, {normalise_answer(text): n for text, n in rising})
