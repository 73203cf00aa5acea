"""Writes one question and its program together, in one of CLEVR's nine kinds."""

import random
from typing import NamedTuple

from talewright.papers.relation_network.clevr.dataset import ATTRIBUTES
from talewright.papers.relation_network.clevr.programs import Execution, IllPosed, World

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
ASKS = {
    "single_and": ("count", *ATTRIBUTES),
    "single_or": ("count",),
    "comparison": tuple(ATTRIBUTES),
    "compare_integer": ("equal_integer", "less_than", "greater_than"),
}
USUAL_ASKS = ("count", "exist", *ATTRIBUTES)

_NAMES = tuple(ATTRIBUTES)
_SYNONYMS = {
    "small": ("small", "tiny"),
    "large": ("large", "big"),
    "rubber": ("rubber", "matte"),
    "metal": ("metal", "metallic", "shiny"),
    "cube": ("cube", "block"),
    "sphere": ("sphere", "ball"),
    "thing": ("thing", "object"),
}
_WAYS = {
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
_NUMBERS = {
    "equal_integer": (
        "Are there the same number of {} and {}?",
        "Is the number of {} the same as the number of {}?",
    ),
    "less_than": ("Are there fewer {} than {}?", "Is the number of {} less than the number of {}?"),
    "greater_than": ("Are there more {} than {}?", "Is the number of {} greater than the number of {}?"),
}


class _Pool(NamedTuple):
    """Some of the things, and the words that say which."""

    step: int
    words: str = ""
    shared: str | None = None
    """An attribute that they are said to share with another."""


class Writer(Execution):
    """Raises IllPosed if its draws lead to a question with no answer, or with a needless relation."""

    def __init__(self, world: World, chance: random.Random) -> None:
        super().__init__(world)
        self._chance, self._pick = chance, chance.choice
        self._all = _Pool(self.add("scene"))

    def write(self, kind: str, ask: str) -> str:
        if kind == "comparison":
            (first, one), (second, other) = (self._one(self._hops(self._pick((0, 0, 1))), ask) for _ in "12")
            if self.values[first] == self.values[second]:
                raise IllPosed
            self.add(
                f"equal_{ask}", (self.add(f"query_{ask}", (first,)), self.add(f"query_{ask}", (second,)))
            )
            return self._pick(_COMPARISONS).format(ask, one, other)
        if kind in ("compare_integer", "single_or"):
            (first, one), (second, other) = (self._several(self._hops(self._pick((0, 0, 1)))) for _ in "12")
            if one == other:
                raise IllPosed
            if kind == "single_or":
                self.add("count", (self.add("union", (first, second)),))
                return self._pick(_COUNTS_WHERE).format(
                    "things", f"{self._pick(('', 'either '))}{one} or {other}"
                )
            self.add(ask, (self.add("count", (first,)), self.add("count", (second,))))
            return self._pick(_NUMBERS[ask]).format(one, other)
        return self._about(self._pool(kind, ask), ask)

    def _pool(self, kind: str, ask: str) -> _Pool:
        if kind == "same_relate":
            shared = self._pick([name for name in _NAMES if name != ask])
            step, words = self._one(self._all, shared)
            return _Pool(self.add(f"same_{shared}", (step,)), f"the same {shared} as the {words}", shared)
        if kind == "single_and":
            first, second = self._hops(1), self._hops(1)
            both = self.add("intersect", (first.step, second.step))
            if self.values[both] in (self.values[first.step], self.values[second.step]):
                raise IllPosed
            return _Pool(both, f"{self._pick(('', 'both '))}{first.words} and {second.words}")
        return self._hops(list(KINDS).index(kind))

    def _about(self, pool: _Pool, ask: str) -> str:
        if ask in ATTRIBUTES:
            step, words = self._one(pool, ask)
            self.add(f"query_{ask}", (step,))
            return self._pick(_QUERIES + _OTHER_QUERIES.get(ask, ())).format(ask, words)
        step, words = self._matching(pool)
        self.add(ask, (step,))
        if ask == "exist":
            form = self._pick(_EXISTS)
            return form.format(self._placed(words, pool, is_plural=form.startswith("Are")))
        if pool.words:
            return self._pick(_COUNTS_WHERE).format(f"{words}s", pool.words)
        return self._pick(_COUNTS).format(f"{words}s")

    def _hops(self, count: int) -> _Pool:
        pool = self._all
        for _ in range(count):
            (step, words), way = self._one(pool), self._pick(tuple(_WAYS))
            pool = _Pool(self.add("relate", (step,), (way,)), f"{self._pick(_WAYS[way])} the {words}")
        return pool

    def _one(self, pool: _Pool, untold: str | None = None) -> tuple[int, str]:
        """Single out a thing by any of the descriptions that pick it from the pool, and only from there."""
        things, members = self.world.things, self.values[pool.step]
        for _ in range(12 if members else 0):
            traits = self._traits(self._pick(members), 0.6, untold, pool.shared)
            fitting = [number for number, thing in enumerate(things) if traits.items() <= thing.items()]
            if sum(number in members for number in fitting) == 1 and (len(fitting) > 1 or not pool.words):
                step, words = self._filtered(pool, traits)
                return self.add("unique", (step,)), self._placed(words, pool, is_plural=False)
        raise IllPosed

    def _several(self, pool: _Pool) -> tuple[int, str]:
        step, words = self._matching(pool)
        if step == self._all.step:
            raise IllPosed
        return step, self._placed(words, pool, is_plural=True)

    def _matching(self, pool: _Pool) -> tuple[int, str]:
        traits = self._traits(self._chance.randrange(len(self.world.things)), 0.5, pool.shared)
        if traits and self._chance.random() < 0.25:
            changed = self._pick(tuple(traits))
            traits[changed] = self._pick(ATTRIBUTES[changed])
        words = self._filtered(pool, traits)
        return (words[0], f"other {words[1]}") if pool.shared and not traits else words

    def _traits(self, thing: int, share: float, *untold: str | None) -> dict[str, str]:
        own = self.world.things[thing]
        return {name: own[name] for name in _NAMES if name not in untold and self._chance.random() < share}

    def _filtered(self, pool: _Pool, traits: dict[str, str]) -> tuple[int, str]:
        step = pool.step
        for name, value in traits.items():
            step = self.add(f"filter_{name}", (step,), (value,))
        values = (traits | {"shape": traits.get("shape", "thing")}).values()
        return step, " ".join(
            [self._pick(_SYNONYMS[value]) if value in _SYNONYMS else value for value in values]
        )

    def _placed(self, words: str, pool: _Pool, *, is_plural: bool) -> str:
        words, be, have = (
            (f"{words}s", "that are ", "that have ") if is_plural else (words, "that is ", "that has ")
        )
        joins = (be, have, "of ") if pool.shared else (be,) if pool.words.startswith("both") else (be, "")
        return f"{words} {self._pick(joins)}{pool.words}" if pool.words else words
