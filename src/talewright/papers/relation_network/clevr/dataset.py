"""CLEVR (Johnson et al. 2017), and CLOSURE (Bahdanau et al. 2019), which asks more of the same scenes."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import BaseModel, BeforeValidator, Field

from talewright.errors import StoryError
from talewright.files.data_files import read_records

Size = Literal["small", "large"]
Colour = Literal["gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow"]
Material = Literal["rubber", "metal"]
Shape = Literal["cube", "sphere", "cylinder"]
ATTRIBUTES: dict[str, tuple[str, ...]] = {
    "size": get_args(Size),
    "color": get_args(Colour),
    "material": get_args(Material),
    "shape": get_args(Shape),
}
MOST_OBJECTS = 10

_FORM = "CLEVR's JSON"


class Thing(BaseModel, frozen=True):
    size: Size
    color: Colour
    material: Material
    shape: Shape
    place: tuple[float, float, float] = Field(alias="3d_coords")


class Scene(BaseModel, frozen=True):
    image_filename: str
    split: str
    objects: list[Thing] = Field(min_length=1, max_length=MOST_OBJECTS)
    relationships: dict[Literal["left", "right", "front", "behind"], list[list[int]]] = Field(min_length=4)
    """For each object, those that lie that way from it."""


class Step(NamedTuple):
    function: str
    inputs: tuple[int, ...] = ()
    value_inputs: tuple[str, ...] = ()


def spelt(answer: object) -> str:
    """CLEVR's generator leaves answers as numbers and truth values; its release spells them."""
    return ("no", "yes")[answer] if isinstance(answer, bool) else str(answer)


class Question(BaseModel, frozen=True):
    image_filename: str
    question: str
    answer: Annotated[str, BeforeValidator(spelt)] | None = None
    """The test split has none."""
    program: tuple[Step, ...] = ()


class _File(BaseModel):
    scenes: list[Scene] = []
    questions: list[Question] = []


class Clevr(NamedTuple):
    folder: Path
    scenes: list[Scene]
    questions: dict[str, list[Question]]
    """By the scene's image_filename."""

    def image(self, scene: Scene) -> Path:
        return self.folder / "images" / scene.split / scene.image_filename


def read_clevr(data: Path, *, programs: bool = False) -> Clevr:
    """Read the scenes and questions in a folder's folders. The full set's programs would fill the memory."""
    scenes: dict[str, Scene] = {}
    questions = defaultdict(list)
    for file in sorted(data.glob("*/[!.]*.json*")):
        found = read_records(file, _File, _FORM, ["_output" if programs else "program"])
        scenes |= {scene.image_filename: scene for scene in found.scenes}
        for question in found.questions:
            if question.answer is not None:
                questions[question.image_filename].append(question)
    if not scenes:
        raise StoryError(
            f"{data} holds no CLEVR scenes. Give the folder that has `scenes` and `questions` in it."
        )
    return Clevr(data, list(scenes.values()), dict(questions))
