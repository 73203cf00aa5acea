"""Filling the gaps in a cast's looks, so that each character is whole and no two are alike."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from talewright.drawing.art import BUILTIN_PREFIX, get_art
from talewright.drawing.colours import COLOURS, channels
from talewright.drawing.looks import wardrobe
from talewright.drawing.looks.catalogue import table
from talewright.drawing.looks.kinds import (
    YOUNG_ANIMALS,
    Person,
    art_of,
    is_unpictured,
    person_of,
    species_in_name,
    species_of,
    title_of,
    unlisted_person,
)
from talewright.drawing.looks.look import SKIN_TONES, read_look
from talewright.drawing.looks.phrases import look_from_words
from talewright.drawing.looks.vocabulary import words_of
from talewright.story import Character

Words = dict[str, JsonValue]

_OF_A_PERSON = {"age", "skin", "hair", "hair_colour", "top", "top_colour", "pattern", "bottom", "shoes"}
_OF_AN_ANIMAL = {"age", "species", "colour", "top"}
_TRIES = 50
# A distance between colours, where black to white is 1.7.
_CLEARLY_UNLIKE = 0.3


def dress_cast(cast: Iterable[Character], seed: int) -> tuple[Character, ...]:
    """Settle each character's art and complete their look, keeping whatever is set.

    The choices come from the seed and a character's place in the cast, never from the letters of a name.
    Someone already dressed is left exactly as they are.
    """
    dressed = list(cast)
    for place, character in enumerate(dressed):
        art = art_of(character.kind or "") if "species" not in character.look else None
        if character.art == "doll" and art:
            dressed[place] = _told_apart(character.replace(art=BUILTIN_PREFIX + art.name), dressed)
        elif character.art == "doll":
            dressed[place] = _dressed(dressed, place, seed)
        elif character.art.startswith(BUILTIN_PREFIX):
            dressed[place] = _told_apart(character, dressed[:place])
    return tuple(dressed)


def whole_look(character: Character) -> Words:
    """Return a look that the doll can wear, even for a character who was never dressed."""
    return _dressed([character], 0, seed=0).look


def _is_dressed(character: Character) -> bool:
    keys = {key for key, value in character.look.items() if value is not None}
    return keys >= _OF_A_PERSON or keys >= _OF_AN_ANIMAL


def _told_apart(character: Character, others: Sequence[Character]) -> Character:
    """Give a second crab a colour as unlike the first crab's as can be."""
    twins = [other for other in others if other.art == character.art]
    if not twins or character.look.get("colour"):
        return character
    natural = get_art(character.art.removeprefix(BUILTIN_PREFIX)).paint
    taken = [channels(COLOURS.get(str(twin.look.get("colour")), natural)) for twin in twins]

    def unlikeness(code: str) -> float:
        return min(math.dist(channels(code), other) for other in taken)

    if unlikeness(natural) > _CLEARLY_UNLIKE:
        return character
    colour = max(wardrobe.BRIGHT, key=lambda word: unlikeness(COLOURS[word]))
    return character.replace(look=character.look | {"colour": colour})


@dataclass
class _Fitting:
    """One character's look as it is being completed."""

    look: Words
    others: Sequence[Words]
    luck: str

    def choose(self, key: str, options: Sequence[JsonValue], *, unlike_others: bool = False) -> str:
        if key not in self.look:
            # A generator for each key: setting one part of a look does not reshuffle the rest.
            shuffled = random.Random(f"{self.luck}/{key}").sample(options, len(options))
            worn = Counter(str(other.get(key)) for other in self.others if unlike_others)
            self.look[key] = min(shuffled, key=lambda option: worn[str(option)])
        return str(self.look[key]).strip().lower()


def _dressed(cast: Sequence[Character], place: int, seed: int) -> Character:
    character = cast[place]
    read_look(character.name, character.look)
    if _is_dressed(character):
        return character
    others = [other.look for index, other in enumerate(cast) if index < place or _is_dressed(other)]
    person, species = _person(character), _species(character)
    given = {key: value for key, value in character.look.items() if value is not None}
    # A doctor in a dress of her own choosing need not have it white.
    costume = {
        k: v for k, v in look_from_words([person.look]).items() if k.removesuffix("_colour") not in given
    }
    start = _age_and_size(character, person) | costume | given
    pronouns = person.pronouns or character.pronouns
    for attempt in range(_TRIES):
        fitting = _Fitting(dict(start), others, f"{seed}/{place}/{character.kind}/{attempt}")
        if species:
            _dress_animal(fitting, species, pronouns)
        else:
            tone = random.Random(f"{seed}/{place}").choice(tuple(SKIN_TONES))
            fitting.choose("skin", _family_skin(cast, place) or [tone])
            _dress_person(fitting, pronouns)
        if all(_at_a_glance(fitting.look) != _at_a_glance(other) for other in others):
            break
    return character.replace(look=fitting.look)


def _at_a_glance(look: Words) -> list[JsonValue]:
    return [look.get(key) for key in ("age", "species", "colour", "hair", "top", "top_colour", "scarf")]


def _dress_person(fitting: _Fitting, pronouns: str | None) -> None:
    look = fitting.look
    age, covered = str(look["age"]), bool(look.get("head_scarf"))
    fair = look["skin"] in wardrobe.FAIR_SKIN
    styles = wardrobe.hair_styles(age, pronouns, fair=fair)
    fitting.choose(
        "hair", [style for style in styles if style != "afro" or "hat" not in look], unlike_others=True
    )
    fitting.choose("hair_colour", wardrobe.hair_colours(age, fair=fair))
    top = fitting.choose(
        "top", ("shirt", "jumper") if "bottom" in look else wardrobe.tops(age, pronouns, covered)
    )
    colour = fitting.choose("top_colour", wardrobe.BRIGHT, unlike_others=True)
    printed = age == "child" and top in ("shirt", "jumper")
    fitting.choose("pattern", ("plain", "stripes", "star") if printed else ("plain",), unlike_others=True)
    if fitting.choose("bottom", wardrobe.bottoms(age, pronouns, top, covered)) != "none":
        fitting.choose("bottom_colour", wardrobe.bottom_colours(colour))
    if fitting.choose("shoes", ("none",) if age == "baby" or top == "pyjamas" else ("shoes",)) != "none":
        fitting.choose("shoes_colour", ("red", "navy", "teal") if age == "child" else ("maroon", "black"))
    if look.get("head_scarf") is True:
        del look["head_scarf"]
        fitting.choose(
            "head_scarf", [other for other in wardrobe.BRIGHT if other != colour], unlike_others=True
        )
    if age == "adult" and pronouns == "she" and not covered:
        fitting.choose("earrings", (True,))
    if age == "elder" and "sunglasses" not in look:
        fitting.choose("glasses", (True, True, False))


def _dress_animal(fitting: _Fitting, species: str, pronouns: str | None) -> None:
    look, animal = fitting.look, table("animals")[species]
    look["species"] = species
    kin = [other.get("colour") for other in fitting.others if other.get("species") == species]
    described = [look[key] for key in ("skin", "hair_colour") if look.get(key) in tuple(COLOURS)]
    fitting.choose("colour", described[:1] or [min(animal["coats"], key=kin.count)])
    tops = ("dress", "dungarees") if pronouns == "she" else ("shirt", "jumper", "dungarees")
    colours = [
        colour
        for colour in wardrobe.BRIGHT
        if colour not in wardrobe.LOST_AGAINST.get(str(look["colour"]), ())
    ]
    if fitting.choose("top", ("none",) if animal.get("bare") else tops) != "none":
        fitting.choose("top_colour", colours, unlike_others=True)
    elif look["colour"] in kin:
        fitting.choose("scarf", colours, unlike_others=True)
    if "bottom" in look:
        fitting.choose("bottom_colour", wardrobe.bottom_colours(str(look.get("top_colour"))))
    if look["age"] == "elder":
        fitting.choose("glasses", (True,))


def _person(character: Character) -> Person:
    """Return what the kind says of someone's age, pronouns and costume, and else what their title says."""
    kind, title = character.kind or "", title_of(character.name) or ""
    by_kind = person_of(kind) or person_of(title_of(kind) or "") or unlisted_person(kind) or Person()
    by_title = person_of(title) or Person()
    # Prince and Nana are also plain names: the boy called Prince wears no crown.
    is_titled = not kind or len(words_of(character.name)) > 1
    return Person(
        by_kind.age or by_title.age,
        by_kind.pronouns or by_title.pronouns,
        by_kind.relative or by_title.relative,
        by_kind.look or (by_title.look if is_titled else ""),
    )


def _species(character: Character) -> str | None:
    if character.look.get("species"):
        return read_look(character.name, character.look).species
    if not character.kind:
        return species_in_name(character.name)
    if is_unpictured(character.kind, character.look) or art_of(character.kind):
        return "creature"
    return species_of(character.kind)


def _age_and_size(character: Character, person: Person) -> Words:
    if words_of(character.name)[:1] == ["old"]:
        return {"age": "elder"}
    young = any(word in YOUNG_ANIMALS for word in words_of(character.kind or ""))
    age = person.age or "child"
    return {"age": age, "size": "small"} if young else {"age": age}


def _family_skin(cast: Sequence[Character], place: int) -> Sequence[JsonValue]:
    """Return the skin tone of the hero's family, if this is one of them and any has a tone yet."""
    people = [
        (index, _person(other).relative)
        for index, other in enumerate(cast)
        if other.art == "doll" and not _species(other)
    ]
    hero = next((index for index, relative in people if not relative), None)
    family = [index for index, relative in people if relative or index == hero]
    tones = [cast[index].look.get("skin") for index in family if place in family]
    return [tone for tone in tones if tone in tuple(SKIN_TONES)][:1]
