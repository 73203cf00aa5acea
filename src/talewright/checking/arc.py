"""The parts of a plot that a story lacks: a want, an obstacle, a try, and an outcome that the hero causes.

It relies on what `read` finds, so it detects that a part is missing, not that one makes no sense.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from talewright.reading import cues
from talewright.reading.records import Reading, Sentence

Kind = Literal["want", "obstacle", "try", "act", "rescue", "speech", "body"]

_WANT_CUES = re.compile(
    r"\b(?:want|wish|hop[ei]|need|long(?:ed|ing)|miss|dream|lov|lik|afraid|scared|nervous|worried|had to)",
    re.I,
)
_OBSTACLE_CUES = re.compile(
    r"\b(?:but|not?|never|nothing|nobody|too|only|lost|stuck|gone|fell|broke|afraid|scared|sad)\b|n['’]t\b",
    re.I,
)
_NON_ACTION_VERBS = (
    cues.STATIVE_VERBS
    | cues.PERCEPTION_VERBS
    | cues.LINKING_VERBS
    | cues.ATTITUDE_VERBS
    | {"smile", "realize", "learn"}
)
_BIRDS = (
    "bird hen chick chicken rooster duck duckling goose swan owl penguin parrot crow robin sparrow pigeon"
)
_PEOPLE = "girl boy child baby man woman"
_LEGLESS = "fish whale dolphin shark octopus jellyfish snake worm snail"
_KINDS_WITHOUT_PART = {
    "paw hoof fur whisker": f"{_BIRDS} {_PEOPLE} {_LEGLESS} crab frog turtle bee ant spider robot",
    "leg foot toe knee hand finger": "fish whale dolphin shark snake worm snail",
    "wing beak feather": f"{_PEOPLE} dog puppy cat kitten bear fox rabbit mouse pig elephant lion frog",
    "tail": f"{_PEOPLE} crab",
    "ear": f"{_BIRDS} {_LEGLESS} crab frog turtle",
}


class Gap(NamedTuple):
    """A missing part of the plot, a rescue by a stranger, or a body part that its owner cannot have."""

    page: int
    """The first page that would have to change, from 0."""
    kind: Kind


def find_gaps(reading: Reading, pages: int) -> list[Gap]:
    """Return none for a story of under three pages, whose parts cannot be told apart."""
    if pages < 3 or not reading.cast:
        return []
    opening, ending = (pages + 1) // 2, pages - max(2, pages // 3)
    heroes = _heroes(reading)

    def text_before(page: int) -> str:
        return " ".join(each.text for each in reading.sentences if each.page < page)

    def acts(first: int, last: int) -> bool:
        return any(heroes & _agents(each) for each in reading.sentences if first <= each.page <= last)

    requirements: list[tuple[Gap, object]] = [
        (Gap(0, "want"), _WANT_CUES.search(text_before(opening))),
        (Gap(1, "obstacle"), _OBSTACLE_CUES.search(text_before(max(ending, 2)))),
        (Gap(1, "try"), acts(1, max(ending - 1, 1))),
        (Gap(ending, "act"), acts(ending, pages)),
        (Gap(1, "speech"), reading.quotes),
    ]
    return [
        *(gap for gap, met in requirements if not met),
        *_rescues(reading, ending),
        *_impossible_body_parts(reading),
    ]


def _heroes(reading: Reading) -> set[str]:
    """Return the ids of the main character and of those in the first sentence that has any."""
    first = next((each for each in reading.sentences if each.mentions), None)
    return {reading.cast[0].id} | {mention.character for mention in (first.mentions if first else ())}


def _agents(sentence: Sentence) -> set[str]:
    return {
        event.subject[1:]
        for event in sentence.events
        if event.subject
        and event.subject.startswith("@")
        and event.mode == "happens"
        and not event.negated
        and event.verb not in _NON_ACTION_VERBS
    }


def _rescues(reading: Reading, ending: int) -> Iterator[Gap]:
    """Yield a gap wherever a character who has not appeared before acts in the ending."""
    known = {each.character for sent in reading.sentences if sent.page < ending for each in sent.mentions}
    for sentence in reading.sentences:
        if sentence.page >= ending and (newcomers := _agents(sentence) - known):
            known |= newcomers
            yield Gap(sentence.page, "rescue")


def _impossible_body_parts(reading: Reading) -> Iterator[Gap]:
    kinds = {f"@{member.id}": member.kind for member in reading.cast}
    seen = set()  # A later "it" may be read as the same part.
    for sentence in reading.sentences:
        for thing in sentence.things:
            if thing.noun not in seen and _lacks(kinds.get(thing.owner or "") or "", thing.noun):
                seen.add(thing.noun)
                yield Gap(sentence.page, "body")


def _lacks(kind: str, part: str) -> bool:
    return any(
        part in parts.split() and kind in kinds.split() for parts, kinds in _KINDS_WITHOUT_PART.items()
    )
