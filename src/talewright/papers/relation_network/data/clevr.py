"""CLEVR (Johnson et al. 2017), and CLOSURE (Bahdanau et al. 2019), which asks more of the same scenes."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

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
MAX_OBJECTS = 10

_FORMAT = "CLEVR's JSON"


class ClevrObject(BaseModel, frozen=True):
    size: Size
    color: Colour
    material: Material
    shape: Shape
    position: tuple[float, float, float] = Field(alias="3d_coords")


class Scene(BaseModel, frozen=True):
    image_filename: str
    split: str
    objects: list[ClevrObject] = Field(min_length=1, max_length=MAX_OBJECTS)
    relationships: dict[Literal["left", "right", "front", "behind"], list[list[int]]] = Field(min_length=4)
    """For each object, those that lie that way from it."""


class Step(NamedTuple):
    function: str
    inputs: tuple[int, ...] = ()
    value_inputs: tuple[str, ...] = ()


def format_answer(answer: object) -> str:
    """CLEVR's generator leaves answers as numbers and truth values; its release spells them."""
    return ("no", "yes")[answer] if isinstance(answer, bool) else str(answer)


class PublishedQuestion(BaseModel, frozen=True):
    image_filename: str
    question: str
    answer: Annotated[str, BeforeValidator(format_answer)] | None = None
    """The test split has none."""
    program: tuple[Step, ...] = ()


class _File(BaseModel):
    scenes: list[Scene] = []
    questions: list[PublishedQuestion] = []


class Clevr(NamedTuple):
    folder: Path
    scenes: list[Scene]
    questions: dict[str, list[PublishedQuestion]]
    """By the scene's image_filename."""

    def image(self, scene: Scene) -> Path:
        return self.folder / "images" / scene.split / scene.image_filename


def read_clevr(data: Path, *, programs: bool = False) -> Clevr:
    """Read the scenes and questions in a folder's folders. The full set's programs would fill the memory."""
    scenes: dict[str, Scene] = {}
    questions = defaultdict(list)
    for file in sorted(data.glob("*/[!.]*.json*")):
        found = read_records(file, _File, _FORMAT, ["_output" if programs else "program"])
        scenes |= {scene.image_filename: scene for scene in found.scenes}
        for question in found.questions:
            if question.answer is not None:
                questions[question.image_filename].append(question)
    if not scenes:
        raise StoryError(
            f"{data} holds no CLEVR scenes. Give the folder that has `scenes` and `questions` in it."
        )
    return Clevr(data, list(scenes.values()), dict(questions))


# MERGED The executor of CLEVR's functional programs.

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "count": len,
    "exist": bool,
    "union": lambda first, second: sorted({*first, *second}),
    "intersect": lambda first, second: [each for each in first if each in second],
    "less_than": operator.lt,
    "greater_than": operator.gt,
    **{f"equal_{what}": operator.eq for what in ("integer", *ATTRIBUTES)},
}


class IllPosed(ValueError):
    """The program speaks of "the" thing where there is none, or several."""


class SceneGraph(NamedTuple):
    """What a program can ask about a scene."""

    objects: Sequence[Mapping[str, str]]
    relationships: Mapping[Any, list[list[int]]]

    @classmethod
    def of(cls, scene: Scene, most: int = MAX_OBJECTS) -> Self:
        things = [{name: getattr(thing, name) for name in ATTRIBUTES} for thing in scene.objects[:most]]
        lying = {
            way: [[n for n in row if n < most] for row in rows] for way, rows in scene.relationships.items()
        }
        return cls(things, lying)


class Executor:
    """A program that is run as it is written. Things are numbers, and sets of them are lists."""

    def __init__(self, graph: SceneGraph) -> None:
        self.graph = graph
        self.steps: list[Step] = []
        self.values: list[Any] = []

    def add(self, function: str, inputs: tuple[int, ...] = (), given: tuple[str, ...] = ()) -> int:
        """Run one more step, and return its number."""
        self.values.append(self._value(function, [self.values[step] for step in inputs], given))
        self.steps.append(Step(function, inputs, given))
        return len(self.steps) - 1

    @property
    def answer(self) -> str:
        return format_answer(self.values[-1])

    def _value(self, function: str, inputs: list[Any], given: tuple[str, ...]) -> Any:
        things = self.graph.objects
        verb, _, attribute = function.partition("_")
        match verb:
            case "filter":
                return [each for each in inputs[0] if things[each][attribute] == given[0]]
            case "scene":
                return list(range(len(things)))
            case "unique":
                if len(inputs[0]) != 1:
                    raise IllPosed
                return inputs[0][0]
            case "relate":
                return self.graph.relationships[given[0]][inputs[0]]
            case "same":
                own = things[inputs[0]][attribute]
                return [n for n, thing in enumerate(things) if thing[attribute] == own and n != inputs[0]]
            case "query":
                return things[inputs[0]][attribute]
        return _FUNCTIONS[function](*inputs)


def execute(program: Iterable[Step], graph: SceneGraph) -> str:
    execution = Executor(graph)
    for step in program:
        execution.add(*step)
    return execution.answer
