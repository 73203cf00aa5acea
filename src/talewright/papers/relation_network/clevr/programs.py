"""The executor of CLEVR's functional programs."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from talewright.papers.relation_network.clevr.dataset import ATTRIBUTES, MOST_OBJECTS, Scene, Step, spelt

_PLAIN: dict[str, Callable[..., Any]] = {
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


class World(NamedTuple):
    """What a program can ask about a scene."""

    things: Sequence[Mapping[str, str]]
    relationships: Mapping[Any, list[list[int]]]

    @classmethod
    def of(cls, scene: Scene, most: int = MOST_OBJECTS) -> Self:
        things = [{name: getattr(thing, name) for name in ATTRIBUTES} for thing in scene.objects[:most]]
        lying = {
            way: [[n for n in row if n < most] for row in rows] for way, rows in scene.relationships.items()
        }
        return cls(things, lying)


class Execution:
    """A program that is run as it is written. Things are numbers, and sets of them are lists."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.steps: list[Step] = []
        self.values: list[Any] = []

    def add(self, function: str, inputs: tuple[int, ...] = (), given: tuple[str, ...] = ()) -> int:
        """Run one more step, and return its number."""
        self.values.append(self._value(function, [self.values[step] for step in inputs], given))
        self.steps.append(Step(function, inputs, given))
        return len(self.steps) - 1

    @property
    def answer(self) -> str:
        return spelt(self.values[-1])

    def _value(self, function: str, inputs: list[Any], given: tuple[str, ...]) -> Any:
        things = self.world.things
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
                return self.world.relationships[given[0]][inputs[0]]
            case "same":
                own = things[inputs[0]][attribute]
                return [n for n, thing in enumerate(things) if thing[attribute] == own and n != inputs[0]]
            case "query":
                return things[inputs[0]][attribute]
        return _PLAIN[function](*inputs)


def execute(program: Iterable[Step], world: World) -> str:
    execution = Execution(world)
    for step in program:
        execution.add(*step)
    return execution.answer
