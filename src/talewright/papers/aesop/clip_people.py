"""AESOP's people as our dolls: who they are, and the pose that is nearest to their angles."""

import math
import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from pydantic import JsonValue

from talewright.drawing.doll.figure import draw_doll
from talewright.drawing.doll.poses import POSE_TABLE, Arm, ArmToHead
from talewright.drawing.geometry import Sprite
from talewright.drawing.looks.dressing import dress_cast
from talewright.papers.aesop.clip_table import Person, clip_table
from talewright.reading.corpus.aesop import JOINTS, AesopStory, Clip
from talewright.reading.lexicon import is_common_word, usual_pronoun
from talewright.story import Character

_AGES: dict[str, dict[str, JsonValue]] = {
    "old": {"age": "elder"},
    "young": {"age": "adult", "size": "small"},
    "boy": {"age": "child"},
    "girl": {"age": "child"},
    "baby": {"age": "baby"},
}
# The other poses need a prop or a partner, or are told by the torso and not by the limbs.
_UPRIGHT = ("stand", "walk", "run", "wave", "reach", "carry", "jump", "point", "talk", "think", "cheer")
# Few people are posed with care, so a pose that says much must be clearly the nearest.
_RELUCTANCE = {"run": 0.3, "jump": 0.3}
_HAND_TO_HEAD = (45, 160)

Limb = tuple[float, float]


class Limbs(NamedTuple):
    """In degrees, as our poses are: 0 hangs down and 90 points forward."""

    lean: float
    legs: tuple[Limb, Limb]
    arms: tuple[Limb, Limb]


def limbs_of(person: Clip) -> Limbs:
    # Unflipped they face left, where clockwise is forward.
    sign = -1 if person.flip else 1
    turns = (sign * math.degrees(math.remainder(angle, math.tau)) for angle in person.angles or [0] * 15)
    joint = dict(zip(JOINTS, turns, strict=True))

    def pair(limb: str) -> tuple[Limb, Limb]:
        right, left = (
            (joint[f"{side}{limb}Top"], joint[f"{side}{limb}Bottom"]) for side in ("Right", "Left")
        )
        return right, left

    return Limbs(-joint["Torso"], pair("Leg"), pair("Arm"))


def pose_of(limbs: Limbs, *, by_a_seat: bool = False, by_water: bool = False) -> str:
    thighs, shins = zip(*limbs.legs, strict=True)
    if abs(limbs.lean) > 115:
        return "jump"  # A cartwheel or a handstand.
    if abs(limbs.lean) > 55 and sum(math.cos(math.radians(thigh)) for thigh in thighs) < 1.2:
        return "sleep" if limbs.lean < 0 else "swim" if by_water else "fall"
    if min(thighs) > (20 if by_a_seat else 50) and min(shins) > -45:
        return "sit"
    if max(shins) < -60 and max(thighs) < 50:
        return "kneel"
    return min(_UPRIGHT, key=lambda name: _distance(limbs, name) + _RELUCTANCE.get(name, 0))


@cache
def posed(doll: str, pose: str) -> Sprite:
    return draw_doll(_dressed()[doll], pose)


def expression_of(person: Clip) -> str:
    names, number = clip_table().expressions, person.expression or 0
    return names[number] if number < len(names) else "neutral"


def cast_of(story: AesopStory) -> dict[str, Character]:
    """Return the story's people by the name of their clip art, those most often seen first."""
    people = clip_table().people
    seen = Counter(clip.name for panel in story.panels for clip in panel.clips if clip.name in people)
    dolls = [doll for doll, _ in seen.most_common()]
    names = _names_in(story, dolls)
    cast = {}
    for doll in dolls:
        kind = people[doll].kind
        if doll not in names:
            names[doll] = f"{'another' if f'the {kind}' in names.values() else 'the'} {kind}"
        cast[doll] = _dressed()[doll].replace(name=names[doll])
    return cast


def _names_in(story: AesopStory, dolls: list[str]) -> dict[str, str]:
    """A doll has its usual name if the text uses it, or else a spare one there that fits no other."""
    people = clip_table().people
    words = dict.fromkeys(re.findall(r"\b[A-Z][a-z]+", " ".join(panel.text for panel in story.panels)))
    names = {doll: name for doll in dolls for name in reversed(people[doll].names) if name in words}
    taken = {name for doll in names for name in people[doll].names}
    for pronoun in ("he", "she"):
        nameless = [doll for doll in dolls if doll not in names and people[doll].pronouns == pronoun]
        spare = [word for word in words if nameless and word not in taken and _is_name(word, pronoun, story)]
        if len(nameless) == len(spare) == 1:
            names[nameless[0]] = spare[0]
    return names


def _is_name(word: str, pronoun: str, story: AesopStory) -> bool:
    if usual_pronoun(word) != pronoun:
        return False
    # "Will" and "Hope" may only be opening a sentence.
    within = re.compile(rf"[a-z,] {word}\b")
    return not is_common_word(word.lower()) or any(within.search(panel.text) for panel in story.panels)


@cache
def _dressed() -> dict[str, Character]:
    """All twenty are dressed together, so that no two are alike and each is the same in every story."""
    people = clip_table().people
    cast = (
        Character(id=doll.lower(), name=doll, kind=person.kind, pronouns=person.pronouns, look=_look(person))
        for doll, person in people.items()
    )
    return dict(zip(people, dress_cast(cast, seed=0), strict=True))


def _look(person: Person) -> dict[str, JsonValue]:
    look = {"skin": person.skin, **_AGES.get(person.kind.split()[0], {"age": "adult"})}
    return look if person.skin == "light" or look["age"] == "elder" else look | {"hair_colour": "black"}


def _distance(limbs: Limbs, name: str) -> float:
    pose = POSE_TABLE[name]

    def bones(arm: Arm | ArmToHead) -> Limb:
        return _HAND_TO_HEAD if isinstance(arm, ArmToHead) else (arm.upper, arm.lower)

    def apart(theirs: tuple[Limb, Limb], near: Limb, far: Limb) -> float:
        # Either side may be the near one.
        return min(
            sum(1 - math.cos(math.radians(a - b)) for a, b in zip((*one, *other), (*near, *far), strict=True))
            for one, other in (theirs, theirs[::-1])
        )

    legs = apart(limbs.legs, pose.near_leg[:2], pose.far_leg[:2])
    return 2 * legs + apart(limbs.arms, bones(pose.near_arm), bones(pose.far_arm))
