"""One picture's answer to a question. Each form of question is a pattern and a method."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from talewright.ask.scenes.figures import (
    RELATIONS,
    Seen,
    distance,
    figures_in,
    folded,
    plain_colour,
    scenery_of,
)
from talewright.draw.art import find_art
from talewright.draw.colours import COLOURS
from talewright.files.books import Book
from talewright.read.vocabulary import lemma
from talewright.story import Scene
from talewright.story.phrases import counted, joined

_SPELLINGS = {
    r"(?:(?:to|on|at) the )?(left|right)(?: hand)?(?: side)? (?:of|from)": r"\1 of",
    r"(?:(?:to|on) )(\w+)'s (left|right)": r"\2 of \1",
    r"(?:the )?(?:nearest|closest)(?: to)?": "nearest",
    r"(?:the )?(?:farthest|furthest)(?: away)?(?: from)?": "farthest",
    r"farthest (?:(?:to|on) the )?(left|right)|(?:on|to|at) the (?:far )?(left|right)(?! of)": r"\1\2most",
    r"beside|near|close to|(?<!held )by": "next to",
    r"underneath|beneath": "under",
    r"over|higher than": "above",
    r"lower than": "below",
    r"on top of|inside|in(?! front)": "on",
    r"(?<=is )carrying|(?<=are )carrying|carrying$": "holding",
    r"^who (?:has|holds)": "who is holding",
    r"(who|what|which|where)'s": r"\1 is",
    r"color": "colour",
    r"(larg|bigg)(er|est)": r"bigg\2",
    r"(?:can|do) (?:you|we|i) (?:see|count|find)": "are there",
    r"(?<=is )(?:standing|sitting|flying|lying) (?=\w)|(?<=are )(?:standing|sitting|flying|lying) (?=\w)": "",
}
_WHERE = rf"(?P<where>(?:{'|'.join(RELATIONS)}|between) .+)"
_SIDE = "(?:left|right)"
_WHO = r"(?:(?P<who>who|what|which)(?: (?P<kind>.+?))? (?:is|are)(?: there)?)"
_EXTREMES: dict[str, Callable[[Seen], float]] = {
    "leftmost": lambda each: -each.figure.x,
    "rightmost": lambda each: each.figure.x,
    "highest": lambda each: -each.centre[1],
    "lowest": lambda each: each.centre[1],
    "tallest": lambda each: each.box.height,
    "shortest": lambda each: -each.box.height,
    "biggest": lambda each: each.box.overlap(each.box),
    "smallest": lambda each: -each.box.overlap(each.box),
}


class Finding(NamedTuple):
    answer: str
    figures: Sequence[Seen]
    is_positive: bool = True
    """False for none, nobody or no, and for a colour that nobody chose."""


class NotShown(Exception):
    """The scene's data cannot say."""


class Picture:
    def __init__(self, scene: Scene, book: Book) -> None:
        self.figures, self._scenery = figures_in(scene, book), scenery_of(scene)
        self._cast = [folded(name) for each in book.story.cast for name in (each.name, *each.aliases)]
        self._is_photo = scene.background.whole

    def answer(self, question: str, *, is_meant: bool = False) -> Finding | None:
        """Return None if this is no question about a picture, or names what this one does not show.

        Args:
            is_meant: The picture was asked for, so it may answer what the words would otherwise.
        """
        words = folded(question)
        for spelling, usual in _SPELLINGS.items():
            words = re.sub(rf"\b(?:{spelling})\b", usual, words)
        forms: dict[str, Callable[..., Finding]] = {
            rf"how many (?P<kind>.+?)(?: (?:are|is))?(?: there)?(?: {_WHERE})?": self._count,
            r"(?:are|is) there (?P<way>more|fewer) (?P<kind>.+) than (?P<other>.+)": self._compare,
            rf"(?:are|is) there (?P<kind>.+?)(?: {_WHERE})?": self._exists,
            rf"{_WHO} (?P<way>nearest|farthest) (?P<other>.+)": self._by_distance,
            rf"{_WHO}(?: the)? (?P<way>{'|'.join(_EXTREMES)})(?: (?P<noun>.+))?": self._extreme,
            rf"{_WHO} {_WHERE}": self._listed,
            r"what (?:is|are) (?P<other>.+) holding": lambda other: self._listed(
                "what", where=f"held by {other}"
            ),
            r"what colour (?:is|are) (?P<kind>.+)|what is the colour of (?P<also>.+)": self._colour,
            rf"is (?P<kind>.+?) {_SIDE}(?:most)? or (?:the )?{_SIDE} of (?P<other>.+)": self._side,
            rf"(?:is|are) (?P<kind>.+?) {_WHERE}": self._holds,
        }
        if is_meant:
            forms |= {
                _WHO: self._listed,
                r"(?:is|are) (?P<kind>.+)": self._exists,
                r"where (?:is|are) (?P<kind>.+)": self._place,
                r"how (?:does|do|is) (?P<kind>.+) (?:look|feel|feeling)": self._face,
            }
        for form, method in forms.items():
            if not self._is_photo and (found := re.fullmatch(form, words)):
                try:
                    return method(**{key: value for key, value in found.groupdict().items() if value})
                except NotShown:
                    continue
        return None

    def _called(self, words: str) -> list[Seen]:
        """Return the figures, which may be none, of a noun that Talewright could have drawn."""
        words = re.sub(r"^(?:the|a|an|any|some|other) |^\w+'s ", "", words)
        if found := [each for each in self.figures if each.is_called(words)]:
            return found
        first, _, rest = words.partition(" ")
        if first in COLOURS and rest:
            wanted = plain_colour(first)
            return [
                each for each in self._called(rest) if each.colour and plain_colour(each.colour) == wanted
            ]
        if words in ("anyone", "anybody", "someone", "anything", "something"):
            return self._called("thing" if words.endswith("thing") else "character")
        noun = lemma(words, "NNS")
        is_known = words in self._cast or noun in _ANY or (" " not in words and find_art(noun))
        if not is_known or noun in self._scenery:
            raise NotShown
        return []

    def _named(self, words: str) -> list[Seen]:
        if not (found := self._called(words)):
            raise NotShown
        return found

    def _for_each(self, names: Sequence[str], find: Callable[..., Finding]) -> Finding:
        """Answer for each figure that "the tree" might mean, and say so if it matters which."""
        choices = [self._named(name) for name in names]
        findings = [find(*chosen) for chosen in product(*choices)]
        answers = dict.fromkeys(each.answer for each in findings)
        shown = dict.fromkeys(
            figure for each in [*(f.figures for f in findings), *choices] for figure in each
        )
        doubt = f", depending on which {max(choices, key=len)[0].noun}" if len(answers) > 1 else ""
        return Finding(" or ".join(answers) + doubt, list(shown), any(each.is_positive for each in findings))

    def _where(self, figures: Sequence[Seen], where: str | None, say: Callable[[list[Seen]], str]) -> Finding:
        relation = next(
            (each for each in (*RELATIONS, "between") if where and where.startswith(f"{each} ")), ""
        )
        names = (where or "").removeprefix(f"{relation} ").split(" and ") if relation else []
        if len(names) > 2 or (relation == "between" and len(names) < 2):
            raise NotShown

        def find(*others: Seen) -> Finding:
            def fits(one: Seen) -> bool:
                if relation == "between":
                    return (others[0].figure.x - one.figure.x) * (one.figure.x - others[1].figure.x) > 0
                return all(RELATIONS[relation](one, other) for other in others)

            found = [each for each in figures if each not in others and fits(each)]
            return Finding(say(found), found, bool(found))

        return self._for_each(names, find)

    def _candidates(self, who: str, kind: str | None) -> list[Seen]:
        if kind or who == "which":
            return self._called(kind or "figure")
        return self._called("character" if who == "who" else "thing")

    def _count(self, kind: str, where: str | None = None) -> Finding:
        return self._where(self._called(kind), where, lambda found: str(len(found)))

    def _compare(self, way: str, kind: str, other: str) -> Finding:
        first, second = self._called(kind), self._called(other)
        is_so = len(first) > len(second) if way == "more" else len(first) < len(second)
        return Finding("yes" if is_so else "no", first + second, bool(first and second))

    def _exists(self, kind: str, where: str | None = None) -> Finding:
        return self._where(self._called(kind), where, lambda found: "yes" if found else "no")

    def _holds(self, kind: str, where: str) -> Finding:
        found = self._exists(kind, where)
        return Finding(found.answer, list(dict.fromkeys([*self._named(kind), *found.figures])))

    def _side(self, kind: str, other: str) -> Finding:
        def find(one: Seen, anchor: Seen) -> Finding:
            sides = [side for side in ("left", "right") if RELATIONS[f"{side} of"](one, anchor)]
            return Finding(f"to the {sides[0]}" if sides else "neither", [])

        return self._for_each([kind, other], find)

    def _listed(self, who: str, kind: str | None = None, where: str | None = None) -> Finding:
        nothing = "nobody" if who == "who" else "nothing"
        found = self._where(self._candidates(who, kind), where, lambda each: names_of(each) or nothing)
        if found.is_positive or kind:
            return found
        # A bird may be asked for by "who", and a dog of the cast by "what".
        others = self._called("animal") if who == "who" else self.figures
        return self._where(others, where, lambda each: names_of(each) or nothing)

    def _by_distance(self, who: str, way: str, other: str, kind: str | None = None) -> Finding:
        def find(anchor: Seen) -> Finding:
            figures = [each for each in self._candidates(who, kind) if each is not anchor]
            return _best(figures, lambda each: distance(each, anchor) * (-1 if way == "nearest" else 1))

        return self._for_each([other], find)

    def _extreme(self, who: str, way: str, kind: str | None = None, noun: str | None = None) -> Finding:
        return _best(self._candidates(who, kind or noun), _EXTREMES[way])

    def _colour(self, kind: str = "", also: str = "") -> Finding:
        figures = self._named(kind or also)
        if not all(each.colour for each in figures):
            raise NotShown
        return Finding(
            joined(list(dict.fromkeys(str(each.colour) for each in figures))),
            figures,
            all(each.given_colour for each in figures),
        )

    def _place(self, kind: str) -> Finding:
        def find(one: Seen) -> Finding:
            side = ("on the left", "in the middle", "on the right")[
                (one.figure.x > 233) + (one.figure.x > 467)
            ]
            others = sorted(
                (each for each in self.figures if each is not one), key=lambda each: distance(one, each)
            )
            for relation, other in product(("held by", "on", "under", "next to"), others):
                is_borne = RELATIONS["held by"](other, one) or RELATIONS["on"](other, one)
                if RELATIONS[relation](one, other) and not is_borne:
                    return Finding(f"{side}, {relation} {other.name}", [one, other])
            return Finding(side, [one])

        return self._for_each([kind], find)

    def _face(self, kind: str) -> Finding:
        figures = self._named(kind)
        faces = [
            "asleep" if each.figure.pose == "sleep" else each.figure.expression or "" for each in figures
        ]
        if not all(faces):
            raise NotShown
        return Finding(joined(list(dict.fromkeys(faces))), figures)


_ANY = ("thing", "object", "figure", "character", "person", "people", "child", "girl", "boy", "animal", "toy")


def _best(figures: Sequence[Seen], merit: Callable[[Seen], float]) -> Finding:
    if not figures:
        raise NotShown
    most = max(map(merit, figures))
    best = [each for each in figures if merit(each) == most]
    return Finding(names_of(best), best)


def names_of(figures: Sequence[Seen]) -> str:
    """Return "Mia, the kite and two birds"."""
    counts = Counter(each.name for each in figures)
    return joined([name if n == 1 else counted(name.removeprefix("the "), n) for name, n in counts.items()])
