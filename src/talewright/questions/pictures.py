"""Answers from a book's pictures, computed from the scenes' data with no model.

A question is rewritten to a standard wording, and matched against patterns that each have a method.
"""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from talewright.drawing.colours import COLOURS
from talewright.drawing.doll.figure import EXPRESSIONS
from talewright.files.books import Book
from talewright.questions.answers import Answer, make_answer
from talewright.questions.figures import (
    REGIONS,
    RELATIONS,
    SUPERLATIVES,
    FigureIndex,
    NotShown,
    PlacedFigure,
    describe_figures,
    distance,
    plain_colour,
)
from talewright.questions.scope import COVER, Scope
from talewright.reading.cues import NUMBERS
from talewright.story.phrases import fold_text, join_with_and

_LEFT_OR_RIGHT = "(left|right)"
_REWRITES = {
    r"(who|what|which|where)'s": r"\1 is",
    r"color": "colour",
    r"in (?:the|this) (?:book|story)|altogether|in total|in all": "",
    r"^count (?:all )?the": "how many",
    r"(?:can|do) (?:you|we|i) (?:see|count|find)": "are there",
    r"^(?:on )?(?:which|what) pages? (?:has|have|shows?|is|are)(?: there)?": "which page has",
    rf"(?:(?:to|on|at) the )?{_LEFT_OR_RIGHT}(?: hand)?(?: side)? (?:of|from)": r"\1 of",
    rf"(?:to|on) ((?:\w+ )?\w+)'s {_LEFT_OR_RIGHT}": r"\2 of \1",
    rf"(?:the )?(?:farthest|furthest) (?:(?:to|on) the )?{_LEFT_OR_RIGHT}"
    rf"|on the far {_LEFT_OR_RIGHT}": r"\1\2most",
    rf"(?:on|to|at) the {_LEFT_OR_RIGHT}(?: hand)?(?: side)?": r"on the \1",
    r"(?:the )?(?:nearest|closest|nearer|closer)(?: to)?": "nearest",
    r"(?:the )?f[au]rthe(?:st|r)(?: away)?(?: from)?": "farthest",
    r"larg(er|est)": r"bigg\1",
    r"beside|near|close to|(?<!held )by": "next to",
    r"underneath|beneath": "under",
    r"over|higher than": "above",
    r"lower than": "below",
    r"in the centre|in the center": "in the middle",
    r"at the top|up in the sky|in the air": "in the sky",
    r"on top of|inside|in(?! front| the middle| the sky)": "on",
    r"carrying|flying(?= (?:a|the) kite)": "holding",
    r"^who (?:has|holds)": "who is holding",
    r"(is|are) (?:standing|sitting|flying|lying)(?= \w)": r"\1",
}
_WHERE = rf"(?P<where>{'|'.join(REGIONS)}|(?:{'|'.join(RELATIONS)}|between) .+)"
_COMPARATIVE = "(?P<direction>tall|short|bigg|small|high|low)er"
_WHO = r"(?:(?P<who>who|what|which)(?: (?P<kind>.+?))? (?:is|are)(?: there)?)"
_SIDE = "(?:on )?(?:the )?(?:left|right)"
_CLOTHES = {
    "hair": "hair_colour",
    **dict.fromkeys(("shirt", "top", "dress", "jumper", "sweater", "coat", "t shirt"), "top_colour"),
    **dict.fromkeys(("trousers", "shorts", "skirt"), "bottom_colour"),
    "shoes": "shoes_colour",
}
_VISUAL_WORDS = re.compile(r"\b(left|right|above|below|between|middle|see|page)\b", re.IGNORECASE)


def _normalise_question(question: str) -> str:
    words = fold_text(question)
    for spelling, usual in _REWRITES.items():
        words = " ".join(re.sub(rf"\b(?:{spelling})\b", usual, words).split())
    return words


class SceneAnswer(NamedTuple):
    answer: str
    figures: Sequence[PlacedFigure]
    is_positive: bool = True
    """False for none, nobody or no, and for a colour that nobody chose."""


class SceneAnswerer(FigureIndex):
    """Answers questions about one scene."""

    def answer(self, question: str, *, is_explicit: bool = False) -> SceneAnswer | None:
        """Return None if this is no question about a picture, or names what this one does not show.

        Args:
            is_explicit: The question names a picture or page, so more forms count as about the picture.
        """
        forms: dict[str, Callable[..., SceneAnswer]] = {
            rf"how many (?P<kind>.+?)(?: (?:are|is))?(?: there)?(?: {_WHERE})?": self._count,
            r"(?:are|is) there (?P<direction>more|fewer) (?P<kind>.+) than (?P<other>.+)": self._compare,
            rf"(?:are there|is there|which page has) (?P<kind>.+?)(?: {_WHERE})?": self._exists,
            rf"{_WHO} (?P<direction>nearest|farthest) (?P<other>.+)": self._by_distance,
            rf"{_WHO}(?: the)? (?P<direction>{'|'.join(SUPERLATIVES)})(?: (?P<noun>.+))?": self._superlative,
            rf"(?:who|which) is {_COMPARATIVE} (?P<choice>.+ or .+)": self._comparative,
            rf"{_WHO} {_WHERE}": self._list,
            r"what (?:is|are) (?P<kind>.+) holding": self._held,
            rf"what colour (?:is|are) (?P<kind>.+)'s (?P<part>{'|'.join(_CLOTHES)})": self._clothes_colour,
            r"what (?:colour (?:is|are)|is the colour of) (?P<kind>.+)": self._colour,
            rf"is (?P<kind>.+?) {_SIDE} or {_SIDE}(?: of (?P<other>.+))?": self._side,
            rf"(?:is|are) (?P<kind>.+?) {_WHERE}": self._is_placed,
        }
        if is_explicit:
            forms |= {
                _WHO: self._list,
                rf"(?:is|are) (?P<kind>.+) (?P<state>{'|'.join([*COLOURS, *EXPRESSIONS])})": self._has_state,
                r"(?:is|are) (?P<kind>.+)": self._exists,
                r"where (?:is|are) (?P<kind>.+)": self._place,
                r"how (?:does|do|is) (?P<kind>.+) (?:look|feel|feeling)": self._expression,
            }
        words, is_photo = _normalise_question(question), self._scene.background.whole
        for form, method in forms.items():
            if not is_photo and (found := re.fullmatch(form, words)):
                with suppress(NotShown):
                    return method(**{key: value for key, value in found.groupdict().items() if value})
        return None

    def _for_each(self, names: Sequence[str], find: Callable[..., SceneAnswer]) -> SceneAnswer:
        """Answer for each figure that "the tree" might mean, and say so if it matters which."""
        choices = [self.require(name) for name in names]
        results = [find(*chosen) for chosen in product(*choices)]
        answers = dict.fromkeys(each.answer for each in results)
        shown = dict.fromkeys(each for some in [*(f.figures for f in results), *choices] for each in some)
        caveat = f", depending on which {max(choices, key=len)[0].noun}" if len(answers) > 1 else ""
        return SceneAnswer(
            " or ".join(answers) + caveat, list(shown), any(each.is_positive for each in results)
        )

    def _filter_by_place(
        self,
        figures: Sequence[PlacedFigure],
        where: str | None,
        describe: Callable[[list[PlacedFigure]], str],
    ) -> SceneAnswer:
        def select(fits: Callable[[PlacedFigure], bool], others: Sequence[PlacedFigure] = ()) -> SceneAnswer:
            found = [each for each in figures if each not in others and fits(each)]
            return SceneAnswer(describe(found), [*found, *others], bool(found))

        if where is None or where in REGIONS:
            return select(REGIONS[where] if where else lambda one: True)
        relation = next(each for each in (*RELATIONS, "between") if where.startswith(f"{each} "))
        names = where.removeprefix(f"{relation} ").split(" and ")
        if relation == "between" and len(names) == 2:
            return self._for_each(
                names,
                lambda a, b: select(lambda c: (a.figure.x - c.figure.x) * (c.figure.x - b.figure.x) > 0),
            )
        # A doll's own clothes are not figures.
        if relation == "between" or (relation == "wearing" and not self.find(names[0])):
            raise NotShown
        holds = RELATIONS[relation]
        if len(names) > 1 or re.match(r"(?:an?|any|some) |.*[^s]s$", names[0]):
            others = [each for name in names for each in self.find(name)]
            return select(lambda one: any(holds(one, other) for other in others), others)
        return self._for_each(names, lambda other: select(lambda one: holds(one, other), [other]))

    def _candidates(self, who: str, kind: str | None) -> list[PlacedFigure]:
        return self.find(kind or {"who": "character", "what": "thing", "which": "figure"}[who])

    def _count(self, kind: str, where: str | None = None) -> SceneAnswer:
        more = ", besides any in the background" if self.may_be_in_backdrop(kind) and not where else ""
        return self._filter_by_place(self.find(kind), where, lambda found: f"{len(found)}{more}")

    def _compare(self, direction: str, kind: str, other: str) -> SceneAnswer:
        first, second = self.find(kind), self.find(other)
        is_true = len(first) > len(second) if direction == "more" else len(first) < len(second)
        return SceneAnswer(_yes_no(is_true), first + second, bool(first and second))

    def _exists(self, kind: str, where: str | None = None) -> SceneAnswer:
        groups = [self.find(each) for each in kind.split(" and ")]
        figures = [each for group in groups for each in group] if all(groups) else []
        return self._filter_by_place(figures, where, lambda found: _yes_no(bool(found)))

    def _is_placed(self, kind: str, where: str) -> SceneAnswer:
        found = self._exists(kind, where)
        is_sure = found.is_positive or where.startswith(("left", "right"))
        return SceneAnswer(found.answer, list(dict.fromkeys([*self.require(kind), *found.figures])), is_sure)

    def _side(self, kind: str, other: str | None = None) -> SceneAnswer:
        def find(one: PlacedFigure, anchor: PlacedFigure | None = None) -> SceneAnswer:
            for side in ("left", "right"):
                if RELATIONS[f"{side} of"](one, anchor) if anchor else REGIONS[f"on the {side}"](one):
                    return SceneAnswer(f"{'to' if anchor else 'on'} the {side}", [])
            return SceneAnswer("neither", [])

        return self._for_each([kind, other] if other else [kind], find)

    def _list(self, who: str, kind: str | None = None, where: str | None = None) -> SceneAnswer:
        nothing = "nobody" if who == "who" else "nothing"
        found = self._filter_by_place(
            self._candidates(who, kind), where, lambda each: describe_figures(each) or nothing
        )
        if found.is_positive or kind:
            return found
        # A bird may be asked for by "who", and a dog of the cast by "what".
        others = [each for each in self.figures if who != "who" or each.is_a("animal")]
        return self._filter_by_place(others, where, lambda each: describe_figures(each) or nothing)

    def _held(self, kind: str) -> SceneAnswer:
        return self._list("what", where=f"held by {kind}")

    def _by_distance(self, who: str, direction: str, other: str, kind: str | None = None) -> SceneAnswer:
        def find(anchor: PlacedFigure) -> SceneAnswer:
            others = [each for each in figures if each is not anchor]
            return _argmax(
                others, lambda each: distance(each, anchor) * (-1 if direction == "nearest" else 1)
            )

        figures = self._candidates(who, kind)
        if " or " not in other:
            return self._for_each([other], find)
        # The commas are gone from "the old tree, Mia or Tom".
        for space in re.finditer(" ", other):
            with suppress(NotShown):
                figures = self._among(other[space.end() :])
                return self._for_each([other[: space.start()]], find)
        raise NotShown

    def _superlative(
        self, who: str, direction: str, kind: str | None = None, noun: str | None = None
    ) -> SceneAnswer:
        return _argmax(self._candidates(who, kind or noun), SUPERLATIVES[direction])

    def _comparative(self, direction: str, choice: str) -> SceneAnswer:
        return _argmax(self._among(choice), SUPERLATIVES[f"{direction}est"])

    def _among(self, choice: str) -> list[PlacedFigure]:
        return [each for name in choice.split(" or ") for each in self.require(name)]

    def _colour(self, kind: str) -> SceneAnswer:
        figures = self.require(kind)
        is_chosen = all(each.given_colour for each in figures)
        return SceneAnswer(_join_values(each.colour for each in figures), figures, is_chosen)

    def _clothes_colour(self, kind: str, part: str) -> SceneAnswer:
        figures = self.require(kind)
        looks = [each.character.look if each.character and not each.art else {} for each in figures]
        return SceneAnswer(_join_values(look.get(_CLOTHES[part]) for look in looks), figures)

    def _expression(self, kind: str) -> SceneAnswer:
        figures = self.require(kind)
        faces = ("asleep" if each.figure.pose == "sleep" else each.figure.expression for each in figures)
        return SceneAnswer(_join_values(faces), figures)

    def _has_state(self, kind: str, state: str) -> SceneAnswer:
        found = self._colour(kind) if state in COLOURS else self._expression(kind)
        alike = {"laughing": "happy", "crying": "sad", **{each: plain_colour(each) for each in COLOURS}}
        return found._replace(
            answer=_yes_no(alike.get(found.answer, found.answer) == alike.get(state, state))
        )

    def _place(self, kind: str) -> SceneAnswer:
        one, *alike = figures = self.require(kind)
        parts = _join_values(next(part for part, holds in REGIONS.items() if holds(each)) for each in figures)
        others = sorted(
            (each for each in self.figures if each not in figures), key=lambda e: distance(one, e)
        )
        for relation, other in product(("held by", "on", "under", "next to"), others):
            is_carried = other.figure.held_by == one.figure.id or RELATIONS["on"](other, one)
            if not is_carried and all(RELATIONS[relation](each, other) for each in figures):
                is_in = (
                    relation == "on" and other.art and other.art.opening and one.figure.y > other.box.top + 4
                )
                return SceneAnswer(
                    f"{parts}, {'in' if is_in else relation} {other.name}", [one, *alike, other]
                )
        return SceneAnswer(parts, figures)


def _yes_no(is_true: bool) -> str:
    return "yes" if is_true else "no"


def _join_values(values: Iterable[object]) -> str:
    different = list(dict.fromkeys(values))
    if not all(different):
        raise NotShown
    return join_with_and(list(map(str, different)))


def _argmax(figures: Sequence[PlacedFigure], key: Callable[[PlacedFigure], float]) -> SceneAnswer:
    if not figures:
        raise NotShown
    most = max(map(key, figures))
    best = [each for each in figures if key(each) == most]
    return SceneAnswer(describe_figures(best), best)


class PictureAnswer(NamedTuple):
    answer: Answer
    is_final: bool
    """If not, the text is asked first, since a picture need not show everything that the story says."""


def answer_from_pictures(book: Book, scope: Scope) -> PictureAnswer | None:
    """Combine the answers of the pages in scope. Return None if none of them can answer."""
    scenes = [book.story.cover, *(page.scene for page in book.story.pages)]
    is_explicit = scope.names_picture or bool(scope.pages)
    pictures = {
        number: SceneAnswerer(scenes[number], book) for number in scope.pages or range(1, len(scenes))
    }
    results = {
        number: result
        for number, picture in pictures.items()
        # Of a whole book, the pages that show none of the things are not what was asked about.
        if (result := picture.answer(scope.question, is_explicit=is_explicit))
        and (result.figures or is_explicit)
    }
    positive = {number: each for number, each in results.items() if each.is_positive}
    if not (found := results if scope.pages else positive or results):
        return None
    pages: dict[str, list[int]] = {}
    for number, result in found.items():
        pages.setdefault(result.answer, []).append(number)
    if _normalise_question(scope.question).startswith("which page has") and positive:
        pages = {_format_pages(list(positive)): []}
    is_alike = not any(pages.values()) or len({each.answer for each in results.values()}) == 1
    parts = [
        answer if is_alike else f"{answer} on {_format_pages(numbers)}" for answer, numbers in pages.items()
    ]
    evidence = [
        (number, text)
        for number, result in found.items()
        for text in [str(each) for each in result.figures or pictures[number].figures] or ["no figures"]
    ]
    is_sure = bool(positive) and not _text_gives_other_count(book, scope.question, pages)
    is_final = is_explicit or is_sure or bool(_VISUAL_WORDS.search(scope.question))
    return PictureAnswer(make_answer("; ".join(parts), evidence), is_final)


def _text_gives_other_count(book: Book, question: str, answers: Container[str]) -> bool:
    """Whether the text has another number for the thing: a picture of twenty ducks may show twelve."""
    if not (asked := re.match(r"how many (\w+)", _normalise_question(question))):
        return False
    text = fold_text(" ".join(page.text for page in book.story.pages))
    numbers = re.findall(rf"\b(\d+|{'|'.join(NUMBERS)}) (?:\w+ )?{asked[1]}\b", text)
    return bool(numbers) and not any(str(NUMBERS.get(word, word)) in answers for word in numbers)


def _format_pages(numbers: list[int]) -> str:
    names = [str(number) for number in numbers if number != COVER]
    pages = [f"page{'s' * (len(names) > 1)} {join_with_and(names)}"] if names else []
    return join_with_and(["the cover"] * (COVER in numbers) + pages)
