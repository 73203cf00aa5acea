"""Writes one question and its program together, in one of CLEVR's nine kinds."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from talewright.papers.relation_network.data.clevr import (
    ATTRIBUTES,
    MAX_OBJECTS,
    Clevr,
    Executor,
    IllPosed,
    Scene,
    SceneGraph,
)

KINDS = {
    "zero_hop": 6,
    "one_hop": 6,
    "two_hop": 6,
    "three_hop": 6,
    "same_relate": 28,
    "single_and": 5,
    "single_or": 8,
    "comparison": 16,
    "compare_integer": 9,
}
"""How many of CLEVR's 90 question families are of each kind. They are drawn in these shares."""
OUTPUTS = {
    "single_and": ("count", *ATTRIBUTES),
    "single_or": ("count",),
    "comparison": tuple(ATTRIBUTES),
    "compare_integer": ("equal_integer", "less_than", "greater_than"),
}
DEFAULT_OUTPUTS = ("count", "exist", *ATTRIBUTES)

_ATTRIBUTE_NAMES = tuple(ATTRIBUTES)
_SYNONYMS = {
    "small": ("small", "tiny"),
    "large": ("large", "big"),
    "rubber": ("rubber", "matte"),
    "metal": ("metal", "metallic", "shiny"),
    "cube": ("cube", "block"),
    "sphere": ("sphere", "ball"),
    "thing": ("thing", "object"),
}
_RELATION_PHRASES = {
    "left": ("left of", "to the left of", "on the left side of"),
    "right": ("right of", "to the right of", "on the right side of"),
    "front": ("in front of",),
    "behind": ("behind",),
}
_COUNTS = ("How many {} are there?", "What number of {} are there?")
_COUNTS_WHERE = ("How many {} are {}?", "What number of {} are {}?")
_EXISTS = ("Are there any {}?", "Is there a {}?")
_QUERIES = (
    "What {0} is the {1}?",
    "What is the {0} of the {1}?",
    "The {1} is what {0}?",
    "There is a {1}; what is its {0}?",
    "There is a {1}; what {0} is it?",
)
_OTHER_QUERIES = {"size": ("How big is the {1}?",), "material": ("What is the {1} made of?",)}
_COMPARISONS = (
    "Is the {1} the same {0} as the {2}?",
    "Does the {1} have the same {0} as the {2}?",
    "Is the {0} of the {1} the same as the {2}?",
    "Do the {1} and the {2} have the same {0}?",
    "There is a {1}; does it have the same {0} as the {2}?",
)
_INTEGER_COMPARISONS = {
    "equal_integer": (
        "Are there the same number of {} and {}?",
        "Is the number of {} the same as the number of {}?",
    ),
    "less_than": ("Are there fewer {} than {}?", "Is the number of {} less than the number of {}?"),
    "greater_than": ("Are there more {} than {}?", "Is the number of {} greater than the number of {}?"),
}


class _ObjectSet(NamedTuple):
    """Some of the things, and the words that say which."""

    step: int
    words: str = ""
    shared: str | None = None
    """An attribute that they are said to share with another."""


class QuestionGenerator(Executor):
    """Raises IllPosed if its draws lead to a question with no answer, or with a needless relation."""

    def __init__(self, graph: SceneGraph, rng: random.Random) -> None:
        super().__init__(graph)
        self._rng, self._choice = rng, rng.choice
        self._all = _ObjectSet(self.add("scene"))

    def write(self, kind: str, ask: str) -> str:
        if kind == "comparison":
            (first, one), (second, other) = (
                self._refer_to_one(self._hops(self._choice((0, 0, 1))), ask) for _ in "12"
            )
            if self.values[first] == self.values[second]:
                raise IllPosed
            self.add(
                f"equal_{ask}", (self.add(f"query_{ask}", (first,)), self.add(f"query_{ask}", (second,)))
            )
            return self._choice(_COMPARISONS).format(ask, one, other)
        if kind in ("compare_integer", "single_or"):
            (first, one), (second, other) = (
                self._refer_to_several(self._hops(self._choice((0, 0, 1)))) for _ in "12"
            )
            if one == other:
                raise IllPosed
            if kind == "single_or":
                self.add("count", (self.add("union", (first, second)),))
                return self._choice(_COUNTS_WHERE).format(
                    "things", f"{self._choice(('', 'either '))}{one} or {other}"
                )
            self.add(ask, (self.add("count", (first,)), self.add("count", (second,))))
            return self._choice(_INTEGER_COMPARISONS[ask]).format(one, other)
        return self._ask_about(self._make_set(kind, ask), ask)

    def _make_set(self, kind: str, ask: str) -> _ObjectSet:
        if kind == "same_relate":
            shared = self._choice([name for name in _ATTRIBUTE_NAMES if name != ask])
            step, words = self._refer_to_one(self._all, shared)
            return _ObjectSet(
                self.add(f"same_{shared}", (step,)), f"the same {shared} as the {words}", shared
            )
        if kind == "single_and":
            first, second = self._hops(1), self._hops(1)
            both = self.add("intersect", (first.step, second.step))
            if self.values[both] in (self.values[first.step], self.values[second.step]):
                raise IllPosed
            return _ObjectSet(both, f"{self._choice(('', 'both '))}{first.words} and {second.words}")
        return self._hops(list(KINDS).index(kind))

    def _ask_about(self, pool: _ObjectSet, ask: str) -> str:
        if ask in ATTRIBUTES:
            step, words = self._refer_to_one(pool, ask)
            self.add(f"query_{ask}", (step,))
            return self._choice(_QUERIES + _OTHER_QUERIES.get(ask, ())).format(ask, words)
        step, words = self._random_filter(pool)
        self.add(ask, (step,))
        if ask == "exist":
            form = self._choice(_EXISTS)
            return form.format(self._add_clause(words, pool, is_plural=form.startswith("Are")))
        if pool.words:
            return self._choice(_COUNTS_WHERE).format(f"{words}s", pool.words)
        return self._choice(_COUNTS).format(f"{words}s")

    def _hops(self, count: int) -> _ObjectSet:
        pool = self._all
        for _ in range(count):
            (step, words), way = self._refer_to_one(pool), self._choice(tuple(_RELATION_PHRASES))
            pool = _ObjectSet(
                self.add("relate", (step,), (way,)), f"{self._choice(_RELATION_PHRASES[way])} the {words}"
            )
        return pool

    def _refer_to_one(self, pool: _ObjectSet, untold: str | None = None) -> tuple[int, str]:
        """Single out a thing by any of the descriptions that pick it from the pool, and only from there."""
        things, members = self.graph.objects, self.values[pool.step]
        for _ in range(12 if members else 0):
            traits = self._sample_attributes(self._choice(members), 0.6, untold, pool.shared)
            fitting = [number for number, thing in enumerate(things) if traits.items() <= thing.items()]
            if sum(number in members for number in fitting) == 1 and (len(fitting) > 1 or not pool.words):
                step, words = self._add_filters(pool, traits)
                return self.add("unique", (step,)), self._add_clause(words, pool, is_plural=False)
        raise IllPosed

    def _refer_to_several(self, pool: _ObjectSet) -> tuple[int, str]:
        step, words = self._random_filter(pool)
        if step == self._all.step:
            raise IllPosed
        return step, self._add_clause(words, pool, is_plural=True)

    def _random_filter(self, pool: _ObjectSet) -> tuple[int, str]:
        traits = self._sample_attributes(self._rng.randrange(len(self.graph.objects)), 0.5, pool.shared)
        if traits and self._rng.random() < 0.25:
            changed = self._choice(tuple(traits))
            traits[changed] = self._choice(ATTRIBUTES[changed])
        words = self._add_filters(pool, traits)
        return (words[0], f"other {words[1]}") if pool.shared and not traits else words

    def _sample_attributes(self, thing: int, share: float, *untold: str | None) -> dict[str, str]:
        own = self.graph.objects[thing]
        return {
            name: own[name] for name in _ATTRIBUTE_NAMES if name not in untold and self._rng.random() < share
        }

    def _add_filters(self, pool: _ObjectSet, traits: dict[str, str]) -> tuple[int, str]:
        step = pool.step
        for name, value in traits.items():
            step = self.add(f"filter_{name}", (step,), (value,))
        values = (traits | {"shape": traits.get("shape", "thing")}).values()
        return step, " ".join(
            [self._choice(_SYNONYMS[value]) if value in _SYNONYMS else value for value in values]
        )

    def _add_clause(self, words: str, pool: _ObjectSet, *, is_plural: bool) -> str:
        words, be, have = (
            (f"{words}s", "that are ", "that have ") if is_plural else (words, "that is ", "that has ")
        )
        joins = (be, have, "of ") if pool.shared else (be,) if pool.words.startswith("both") else (be, "")
        return f"{words} {self._choice(joins)}{pool.words}" if pool.words else words


# MERGED Questions about CLEVR's scenes: those that are published, and as many more as are wanted.

ANSWERS = (
    "no",
    "yes",
    *map(str, range(MAX_OBJECTS + 1)),
    *(v for each in ATTRIBUTES.values() for v in each),
)

_MAX_ATTEMPTS = 30
_MAX_ANSWER_RATIO = 1.1


class ClevrQuestion(NamedTuple):
    scene: Scene
    graph: SceneGraph
    text: str
    answer: str
    kind: str = ""


def published_questions(clevr: Clevr, scenes: Sequence[Scene]) -> list[ClevrQuestion]:
    return [
        ClevrQuestion(scene, graph, each.question, str(each.answer))
        for scene, graph in zip(scenes, map(SceneGraph.of, scenes), strict=True)
        for each in clevr.questions.get(scene.image_filename, ())
    ]


def generate_questions(
    scenes: Sequence[Scene],
    rng: random.Random,
    *,
    resample: bool = False,
    most: int = MAX_OBJECTS,
    kinds: Iterable[str] = KINDS,
) -> Iterator[ClevrQuestion]:
    """Go on for ever. As in CLEVR, an answer that grows too common is refused, so guessing pays little.

    Args:
        redealt: Keep only the scenes' layouts, and draw the things anew, so that none can be learnt by heart.
        most: Keep no more of a scene's things than this.
    """
    worlds = [SceneGraph.of(scene, most) for scene in scenes]
    given: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    lots = [kind for kind in kinds for _ in range(KINDS[kind])]
    while True:
        kind = rng.choice(lots)
        ask = rng.choice(OUTPUTS.get(kind, DEFAULT_OUTPUTS))
        counts = given[kind, ask]
        # Large counts are too rare to balance, so the first three share out what they can.
        choices = (
            3 if ask == "count" else len(ATTRIBUTES[ask]) if ask in ATTRIBUTES and kind != "comparison" else 2
        )
        for attempt in range(_MAX_ATTEMPTS):
            if not attempt % 10:
                number = rng.randrange(len(scenes))
                graph = _resample_objects(worlds[number], rng) if resample else worlds[number]
            with suppress(IllPosed):
                writer = QuestionGenerator(graph, rng)
                text = writer.write(kind, ask)
                if counts[writer.answer] <= _MAX_ANSWER_RATIO * counts.total() / choices + 1:
                    counts[writer.answer] += 1
                    yield ClevrQuestion(scenes[number], graph, text, writer.answer, kind)
                    break


_ALL_OBJECTS = [
    {"size": size, "color": color, "material": material, "shape": shape}
    for size in ATTRIBUTES["size"]
    for color in ATTRIBUTES["color"]
    for material in ATTRIBUTES["material"]
    for shape in ATTRIBUTES["shape"]
]


def _resample_objects(graph: SceneGraph, rng: random.Random) -> SceneGraph:
    return SceneGraph(rng.choices(_ALL_OBJECTS, k=len(graph.objects)), graph.relationships)
