"""Questions about CLEVR's scenes: those that are published, and as many more as are wanted."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from talewright.papers.relation_network.clevr.dataset import ATTRIBUTES, MOST_OBJECTS, Clevr, Scene
from talewright.papers.relation_network.clevr.programs import IllPosed, World
from talewright.papers.relation_network.clevr.wording import ASKS, KINDS, USUAL_ASKS, Writer

ANSWERS = (
    "no",
    "yes",
    *map(str, range(MOST_OBJECTS + 1)),
    *(v for each in ATTRIBUTES.values() for v in each),
)

_TRIES = 30
_ABOVE_MEAN = 1.1


class Asked(NamedTuple):
    scene: Scene
    world: World
    text: str
    answer: str
    kind: str = ""


def published(clevr: Clevr, scenes: Sequence[Scene]) -> list[Asked]:
    return [
        Asked(scene, world, each.question, str(each.answer))
        for scene, world in zip(scenes, map(World.of, scenes), strict=True)
        for each in clevr.questions.get(scene.image_filename, ())
    ]


def generated(
    scenes: Sequence[Scene],
    chance: random.Random,
    *,
    redealt: bool = False,
    most: int = MOST_OBJECTS,
    kinds: Iterable[str] = KINDS,
) -> Iterator[Asked]:
    """Go on for ever. As in CLEVR, an answer that grows too common is refused, so guessing pays little.

    Args:
        redealt: Keep only the scenes' layouts, and draw the things anew, so that none can be learnt by heart.
        most: Keep no more of a scene's things than this.
    """
    worlds = [World.of(scene, most) for scene in scenes]
    given: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    lots = [kind for kind in kinds for _ in range(KINDS[kind])]
    while True:
        kind = chance.choice(lots)
        ask = chance.choice(ASKS.get(kind, USUAL_ASKS))
        counts = given[kind, ask]
        # Large counts are too rare to balance, so the first three share out what they can.
        choices = (
            3 if ask == "count" else len(ATTRIBUTES[ask]) if ask in ATTRIBUTES and kind != "comparison" else 2
        )
        for attempt in range(_TRIES):
            if not attempt % 10:
                number = chance.randrange(len(scenes))
                world = _redealt(worlds[number], chance) if redealt else worlds[number]
            with suppress(IllPosed):
                writer = Writer(world, chance)
                text = writer.write(kind, ask)
                if counts[writer.answer] <= _ABOVE_MEAN * counts.total() / choices + 1:
                    counts[writer.answer] += 1
                    yield Asked(scenes[number], world, text, writer.answer, kind)
                    break


_THINGS = [
    {"size": size, "color": color, "material": material, "shape": shape}
    for size in ATTRIBUTES["size"]
    for color in ATTRIBUTES["color"]
    for material in ATTRIBUTES["material"]
    for shape in ATTRIBUTES["shape"]
]


def _redealt(world: World, chance: random.Random) -> World:
    return World(chance.choices(_THINGS, k=len(world.things)), world.relationships)
