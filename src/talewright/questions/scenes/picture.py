"""One picture's answer to a question. Each form of question is a pattern and a method."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from talewright.drawing.colours import COLOURS
from talewright.drawing.doll import EXPRESSIONS
from talewright.questions.scenes.figures import Seen, plain_colour
from talewright.questions.scenes.naming import Names, NotShown, names_of
from talewright.questions.scenes.phrasing import usual_words
from talewright.questions.scenes.relations import EXTREMES, PARTS, RELATIONS, distance
from talewright.story.phrases import joined

_WHERE = rf"(?P<where>{'|'.join(PARTS)}|(?:{'|'.join(RELATIONS)}|between) .+)"
_WHO = r"(?:(?P<who>who|what|which)(?: (?P<kind>.+?))? (?:is|are)(?: there)?)"
_SIDE = "(?:on )?(?:the )?(?:left|right)"
_CLOTHES = {
    "hair": "hair_colour",
    **dict.fromkeys(("shirt", "top", "dress", "jumper", "sweater", "coat", "t shirt"), "top_colour"),
    **dict.fromkeys(("trousers", "shorts", "skirt"), "bottom_colour"),
    "shoes": "shoes_colour",
}


class Finding(NamedTuple):
    answer: str
    figures: Sequence[Seen]
    is_positive: bool = True
    """False for none, nobody or no, and for a colour that nobody chose."""


class Picture(Names):
    def answer(self, question: str, *, is_meant: bool = False) -> Finding | None:
        """Return None if this is no question about a picture, or names what this one does not show.

        Args:
            is_meant: The picture was asked for, so it may answer what the words would otherwise.
        """
        forms: dict[str, Callable[..., Finding]] = {
            rf"how many (?P<kind>.+?)(?: (?:are|is))?(?: there)?(?: {_WHERE})?": self._count,
            r"(?:are|is) there (?P<way>more|fewer) (?P<kind>.+) than (?P<other>.+)": self._compare,
            rf"(?:are there|is there|which page has) (?P<kind>.+?)(?: {_WHERE})?": self._exists,
            rf"{_WHO} (?P<way>nearest|farthest) (?P<other>.+)": self._by_distance,
            rf"{_WHO}(?: the)? (?P<way>{'|'.join(EXTREMES)})(?: (?P<noun>.+))?": self._extreme,
            r"(?:who|which) is (?P<way>tall|short|bigg|small|high|low)er (?P<choice>.+ or .+)": self._either,
            rf"{_WHO} {_WHERE}": self._listed,
            r"what (?:is|are) (?P<kind>.+) holding": self._held,
            rf"what colour (?:is|are) (?P<kind>.+)'s (?P<part>{'|'.join(_CLOTHES)})": self._dress,
            r"what (?:colour (?:is|are)|is the colour of) (?P<kind>.+)": self._colour,
            rf"is (?P<kind>.+?) {_SIDE} or {_SIDE}(?: of (?P<other>.+))?": self._side,
            rf"(?:is|are) (?P<kind>.+?) {_WHERE}": self._is_placed,
        }
        if is_meant:
            forms |= {
                _WHO: self._listed,
                rf"(?:is|are) (?P<kind>.+) (?P<state>{'|'.join([*COLOURS, *EXPRESSIONS])})": self._is_so,
                r"(?:is|are) (?P<kind>.+)": self._exists,
                r"where (?:is|are) (?P<kind>.+)": self._place,
                r"how (?:does|do|is) (?P<kind>.+) (?:look|feel|feeling)": self._face,
            }
        words, is_photo = usual_words(question), self._scene.background.whole
        for form, method in forms.items():
            if not is_photo and (found := re.fullmatch(form, words)):
                with suppress(NotShown):
                    return method(**{key: value for key, value in found.groupdict().items() if value})
        return None

    def _for_each(self, names: Sequence[str], find: Callable[..., Finding]) -> Finding:
        """Answer for each figure that "the tree" might mean, and say so if it matters which."""
        choices = [self.named(name) for name in names]
        findings = [find(*chosen) for chosen in product(*choices)]
        answers = dict.fromkeys(each.answer for each in findings)
        shown = dict.fromkeys(each for some in [*(f.figures for f in findings), *choices] for each in some)
        doubt = f", depending on which {max(choices, key=len)[0].noun}" if len(answers) > 1 else ""
        return Finding(" or ".join(answers) + doubt, list(shown), any(each.is_positive for each in findings))

    def _where(self, figures: Sequence[Seen], where: str | None, say: Callable[[list[Seen]], str]) -> Finding:
        def those(fits: Callable[[Seen], bool], others: Sequence[Seen] = ()) -> Finding:
            found = [each for each in figures if each not in others and fits(each)]
            return Finding(say(found), [*found, *others], bool(found))

        if where is None or where in PARTS:
            return those(PARTS[where] if where else lambda one: True)
        relation = next(each for each in (*RELATIONS, "between") if where.startswith(f"{each} "))
        names = where.removeprefix(f"{relation} ").split(" and ")
        if relation == "between" and len(names) == 2:
            return self._for_each(
                names, lambda a, b: those(lambda c: (a.figure.x - c.figure.x) * (c.figure.x - b.figure.x) > 0)
            )
        # A doll's own clothes are no figures.
        if relation == "between" or (relation == "wearing" and not self.called(names[0])):
            raise NotShown
        holds = RELATIONS[relation]
        if len(names) > 1 or re.match(r"(?:an?|any|some) |.*[^s]s$", names[0]):
            others = [each for name in names for each in self.called(name)]
            return those(lambda one: any(holds(one, other) for other in others), others)
        return self._for_each(names, lambda other: those(lambda one: holds(one, other), [other]))

    def _candidates(self, who: str, kind: str | None) -> list[Seen]:
        return self.called(kind or {"who": "character", "what": "thing", "which": "figure"}[who])

    def _count(self, kind: str, where: str | None = None) -> Finding:
        more = ", besides any in the background" if self.may_be_painted(kind) and not where else ""
        return self._where(self.called(kind), where, lambda found: f"{len(found)}{more}")

    def _compare(self, way: str, kind: str, other: str) -> Finding:
        first, second = self.called(kind), self.called(other)
        is_so = len(first) > len(second) if way == "more" else len(first) < len(second)
        return Finding(_yes(is_so), first + second, bool(first and second))

    def _exists(self, kind: str, where: str | None = None) -> Finding:
        groups = [self.called(each) for each in kind.split(" and ")]
        figures = [each for group in groups for each in group] if all(groups) else []
        return self._where(figures, where, lambda found: _yes(bool(found)))

    def _is_placed(self, kind: str, where: str) -> Finding:
        found = self._exists(kind, where)
        is_sure = found.is_positive or where.startswith(("left", "right"))
        return Finding(found.answer, list(dict.fromkeys([*self.named(kind), *found.figures])), is_sure)

    def _side(self, kind: str, other: str | None = None) -> Finding:
        def find(one: Seen, anchor: Seen | None = None) -> Finding:
            for side in ("left", "right"):
                if RELATIONS[f"{side} of"](one, anchor) if anchor else PARTS[f"on the {side}"](one):
                    return Finding(f"{'to' if anchor else 'on'} the {side}", [])
            return Finding("neither", [])

        return self._for_each([kind, other] if other else [kind], find)

    def _listed(self, who: str, kind: str | None = None, where: str | None = None) -> Finding:
        nothing = "nobody" if who == "who" else "nothing"
        found = self._where(self._candidates(who, kind), where, lambda each: names_of(each) or nothing)
        if found.is_positive or kind:
            return found
        # A bird may be asked for by "who", and a dog of the cast by "what".
        others = [each for each in self.figures if who != "who" or each.is_a("animal")]
        return self._where(others, where, lambda each: names_of(each) or nothing)

    def _held(self, kind: str) -> Finding:
        return self._listed("what", where=f"held by {kind}")

    def _by_distance(self, who: str, way: str, other: str, kind: str | None = None) -> Finding:
        def find(anchor: Seen) -> Finding:
            others = [each for each in figures if each is not anchor]
            return _best(others, lambda each: distance(each, anchor) * (-1 if way == "nearest" else 1))

        figures = self._candidates(who, kind)
        if " or " not in other:
            return self._for_each([other], find)
        # The commas are gone from "the old tree, Mia or Tom".
        for space in re.finditer(" ", other):
            with suppress(NotShown):
                figures = self._among(other[space.end() :])
                return self._for_each([other[: space.start()]], find)
        raise NotShown

    def _extreme(self, who: str, way: str, kind: str | None = None, noun: str | None = None) -> Finding:
        return _best(self._candidates(who, kind or noun), EXTREMES[way])

    def _either(self, way: str, choice: str) -> Finding:
        return _best(self._among(choice), EXTREMES[f"{way}est"])

    def _among(self, choice: str) -> list[Seen]:
        return [each for name in choice.split(" or ") for each in self.named(name)]

    def _colour(self, kind: str) -> Finding:
        figures = self.named(kind)
        is_chosen = all(each.given_colour for each in figures)
        return Finding(_all_of(each.colour for each in figures), figures, is_chosen)

    def _dress(self, kind: str, part: str) -> Finding:
        figures = self.named(kind)
        looks = [each.character.look if each.character and not each.art else {} for each in figures]
        return Finding(_all_of(look.get(_CLOTHES[part]) for look in looks), figures)

    def _face(self, kind: str) -> Finding:
        figures = self.named(kind)
        faces = ("asleep" if each.figure.pose == "sleep" else each.figure.expression for each in figures)
        return Finding(_all_of(faces), figures)

    def _is_so(self, kind: str, state: str) -> Finding:
        found = self._colour(kind) if state in COLOURS else self._face(kind)
        alike = {"laughing": "happy", "crying": "sad", **{each: plain_colour(each) for each in COLOURS}}
        return found._replace(answer=_yes(alike.get(found.answer, found.answer) == alike.get(state, state)))

    def _place(self, kind: str) -> Finding:
        one, *alike = figures = self.named(kind)
        parts = _all_of(next(part for part, holds in PARTS.items() if holds(each)) for each in figures)
        others = sorted(
            (each for each in self.figures if each not in figures), key=lambda e: distance(one, e)
        )
        for relation, other in product(("held by", "on", "under", "next to"), others):
            is_borne = other.figure.held_by == one.figure.id or RELATIONS["on"](other, one)
            if not is_borne and all(RELATIONS[relation](each, other) for each in figures):
                is_in = (
                    relation == "on" and other.art and other.art.opening and one.figure.y > other.box.top + 4
                )
                return Finding(f"{parts}, {'in' if is_in else relation} {other.name}", [one, *alike, other])
        return Finding(parts, figures)


def _yes(is_so: bool) -> str:
    return "yes" if is_so else "no"


def _all_of(values: Iterable[object]) -> str:
    different = list(dict.fromkeys(values))
    if not all(different):
        raise NotShown
    return joined(list(map(str, different)))


def _best(figures: Sequence[Seen], merit: Callable[[Seen], float]) -> Finding:
    if not figures:
        raise NotShown
    most = max(map(merit, figures))
    best = [each for each in figures if merit(each) == most]
    return Finding(names_of(best), best)
