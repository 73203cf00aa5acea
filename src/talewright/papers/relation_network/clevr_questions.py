"""Questions about CLEVR's scenes: the published ones, and a generator of CLEVR's nine kinds."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from talewright.papers.relation_network.clevr import (
    ATTRIBUTE_VALUES,
    ATTRIBUTES,
    MAX_OBJECTS,
    Clevr,
    Executor,
    IllPosedError,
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
"""How many of CLEVR's 90 question families are of each kind. Kinds are sampled in these proportions."""
OUTPUTS = {
    "single_and": ("count", *ATTRIBUTES),
    "single_or": ("count",),
    "comparison": tuple(ATTRIBUTES),
    "compare_integer": ("equal_integer", "less_than", "greater_than"),
}
DEFAULT_OUTPUTS = ("count", "exist", *ATTRIBUTES)
"""What a question may ask for, if its kind is not in OUTPUTS."""
ANSWERS = ("no", "yes", *map(str, range(MAX_OBJECTS + 1)), *ATTRIBUTE_VALUES)

_MAX_ATTEMPTS = 30
_MAX_ANSWER_RATIO = 1.1
_ALL_OBJECTS = [dict(zip(ATTRIBUTES, values, strict=True)) for values in product(*ATTRIBUTES.values())]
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
    """The program step that gives a set of objects, and the phrase that describes the set."""

    step: int
    phrase: str = ""
    shared: str | None = None
    """The attribute that they are said to share with another object."""


class QuestionGenerator(Executor):
    """Samples one question's text and program together."""

    def __init__(self, graph: SceneGraph, rng: random.Random) -> None:
        super().__init__(graph)
        self._rng, self._choice = rng, rng.choice
        self._all = _ObjectSet(self.add("scene"))

    def generate(self, kind: str, output: str) -> str:
        """Return the text. Raises IllPosedError if it would have no answer, or a redundant relation."""
        if kind == "comparison":
            (first, one), (second, other) = (
                self._refer_to_one(self._hops(self._choice((0, 0, 1))), output) for _ in "12"
            )
            if self.values[first] == self.values[second]:
                raise IllPosedError
            queries = tuple(self.add(f"query_{output}", (step,)) for step in (first, second))
            self.add(f"equal_{output}", queries)
            return self._choice(_COMPARISONS).format(output, one, other)
        if kind in ("compare_integer", "single_or"):
            (first, one), (second, other) = (
                self._refer_to_several(self._hops(self._choice((0, 0, 1)))) for _ in "12"
            )
            if one == other:
                raise IllPosedError
            if kind == "single_or":
                self.add("count", (self.add("union", (first, second)),))
                return self._choice(_COUNTS_WHERE).format(
                    "things", f"{self._choice(('', 'either '))}{one} or {other}"
                )
            self.add(output, (self.add("count", (first,)), self.add("count", (second,))))
            return self._choice(_INTEGER_COMPARISONS[output]).format(one, other)
        return self._ask_about(self._make_set(kind, output), output)

    def _make_set(self, kind: str, output: str) -> _ObjectSet:
        if kind == "same_relate":
            shared = self._choice([name for name in _ATTRIBUTE_NAMES if name != output])
            step, phrase = self._refer_to_one(self._all, shared)
            return _ObjectSet(
                self.add(f"same_{shared}", (step,)), f"the same {shared} as the {phrase}", shared
            )
        if kind == "single_and":
            first, second = self._hops(1), self._hops(1)
            both = self.add("intersect", (first.step, second.step))
            if self.values[both] in (self.values[first.step], self.values[second.step]):
                raise IllPosedError
            return _ObjectSet(both, f"{self._choice(('', 'both '))}{first.phrase} and {second.phrase}")
        return self._hops(list(KINDS).index(kind))

    def _ask_about(self, pool: _ObjectSet, output: str) -> str:
        if output in ATTRIBUTES:
            step, phrase = self._refer_to_one(pool, output)
            self.add(f"query_{output}", (step,))
            return self._choice(_QUERIES + _OTHER_QUERIES.get(output, ())).format(output, phrase)
        step, phrase = self._random_filter(pool)
        self.add(output, (step,))
        if output == "exist":
            form = self._choice(_EXISTS)
            return form.format(self._add_clause(phrase, pool, is_plural=form.startswith("Are")))
        if pool.phrase:
            return self._choice(_COUNTS_WHERE).format(f"{phrase}s", pool.phrase)
        return self._choice(_COUNTS).format(f"{phrase}s")

    def _hops(self, count: int) -> _ObjectSet:
        pool = self._all
        for _ in range(count):
            (step, phrase), direction = self._refer_to_one(pool), self._choice(tuple(_RELATION_PHRASES))
            pool = _ObjectSet(
                self.add("relate", (step,), (direction,)),
                f"{self._choice(_RELATION_PHRASES[direction])} the {phrase}",
            )
        return pool

    def _refer_to_one(self, pool: _ObjectSet, omit: str | None = None) -> tuple[int, str]:
        """Sample a description that is unique within the pool, but ambiguous without the pool's relation."""
        objects, members = self.graph.objects, self.values[pool.step]
        for _ in range(12 if members else 0):
            attributes = self._sample_attributes(self._choice(members), 0.6, omit, pool.shared)
            matches = [index for index, obj in enumerate(objects) if attributes.items() <= obj.items()]
            if sum(index in members for index in matches) == 1 and (len(matches) > 1 or not pool.phrase):
                step, phrase = self._add_filters(pool, attributes)
                return self.add("unique", (step,)), self._add_clause(phrase, pool, is_plural=False)
        raise IllPosedError

    def _refer_to_several(self, pool: _ObjectSet) -> tuple[int, str]:
        step, phrase = self._random_filter(pool)
        if step == self._all.step:
            raise IllPosedError
        return step, self._add_clause(phrase, pool, is_plural=True)

    def _random_filter(self, pool: _ObjectSet) -> tuple[int, str]:
        attributes = self._sample_attributes(self._rng.randrange(len(self.graph.objects)), 0.5, pool.shared)
        if attributes and self._rng.random() < 0.25:
            changed = self._choice(tuple(attributes))
            attributes[changed] = self._choice(ATTRIBUTES[changed])
        step, phrase = self._add_filters(pool, attributes)
        return step, f"other {phrase}" if pool.shared and not attributes else phrase

    def _sample_attributes(self, obj: int, probability: float, *omit: str | None) -> dict[str, str]:
        own = self.graph.objects[obj]
        return {
            name: own[name]
            for name in _ATTRIBUTE_NAMES
            if name not in omit and self._rng.random() < probability
        }

    def _add_filters(self, pool: _ObjectSet, attributes: dict[str, str]) -> tuple[int, str]:
        step = pool.step
        for name, value in attributes.items():
            step = self.add(f"filter_{name}", (step,), (value,))
        values = (attributes | {"shape": attributes.get("shape", "thing")}).values()
        return step, " ".join(
            [self._choice(_SYNONYMS[value]) if value in _SYNONYMS else value for value in values]
        )

    def _add_clause(self, phrase: str, pool: _ObjectSet, *, is_plural: bool) -> str:
        phrase, be, have = (
            (f"{phrase}s", "that are ", "that have ") if is_plural else (phrase, "that is ", "that has ")
        )
        joins = (be, have, "of ") if pool.shared else (be,) if pool.phrase.startswith("both") else (be, "")
        return f"{phrase} {self._choice(joins)}{pool.phrase}" if pool.phrase else phrase


class ClevrQuestion(NamedTuple):
    scene: Scene
    graph: SceneGraph
    text: str
    answer: str
    kind: str = ""


def published_questions(clevr: Clevr, scenes: Sequence[Scene]) -> list[ClevrQuestion]:
    return [
        ClevrQuestion(scene, graph, each.question, str(each.answer))
        for scene, graph in zip(scenes, map(SceneGraph.from_scene, scenes), strict=True)
        for each in clevr.questions.get(scene.image_filename, ())
    ]


def generate_questions(
    scenes: Sequence[Scene],
    rng: random.Random,
    *,
    resample: bool = False,
    max_objects: int = MAX_OBJECTS,
    kinds: Iterable[str] = KINDS,
) -> Iterator[ClevrQuestion]:
    """Yield questions without end. As in CLEVR, rejection sampling keeps the answers balanced.

    Args:
        resample: Keep only the scenes' layouts and sample new objects, so that no scene can be memorised.
        max_objects: Drop a scene's objects beyond this many.
    """
    graphs = [SceneGraph.from_scene(scene, max_objects) for scene in scenes]
    answer_counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    weighted_kinds = [kind for kind in kinds for _ in range(KINDS[kind])]
    while True:
        kind = rng.choice(weighted_kinds)
        output = rng.choice(OUTPUTS.get(kind, DEFAULT_OUTPUTS))
        counts = answer_counts[kind, output]
        # Large counts are too rare to balance, so a count is treated as having three answers.
        num_answers = (
            3
            if output == "count"
            else len(ATTRIBUTES[output])
            if output in ATTRIBUTES and kind != "comparison"
            else 2
        )
        for attempt in range(_MAX_ATTEMPTS):
            if not attempt % 10:
                index = rng.randrange(len(scenes))
                graph = _resample_objects(graphs[index], rng) if resample else graphs[index]
            with suppress(IllPosedError):
                generator = QuestionGenerator(graph, rng)
                text = generator.generate(kind, output)
                if counts[generator.answer] <= _MAX_ANSWER_RATIO * counts.total() / num_answers + 1:
                    counts[generator.answer] += 1
                    yield ClevrQuestion(scenes[index], graph, text, generator.answer, kind)
                    break


def _resample_objects(graph: SceneGraph, rng: random.Random) -> SceneGraph:
    return SceneGraph(rng.choices(_ALL_OBJECTS, k=len(graph.objects)), graph.relationships)
