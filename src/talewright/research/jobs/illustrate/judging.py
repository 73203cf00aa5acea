"""Whether a picture shows what its label asks for, judged by what is drawn and not by what it is called."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from talewright.drawing.art import BUILTIN_PREFIX, get_art
from talewright.drawing.backgrounds import backdrop_of
from talewright.drawing.looks.kinds import person_of, species_of
from talewright.reading.lexicon import hypernyms, noun_class
from talewright.research.jobs.illustrate.storybooks import Label, Names
from talewright.story import Character, Figure, Scene

_NARRATOR = {"i", "we", "narrator"}
_NOT_A_NAME = {"the", "mr", "mrs", "miss", "dr", "little", "big", "old"}
_BY_AGE: dict[str, dict[str | None, str]] = {
    "baby": {None: "baby child"},
    "child": {None: "child", "she": "child girl", "he": "child boy"},
    "adult": {None: "adult", "she": "adult woman", "he": "adult man"},
    "elder": {None: "adult elder", "she": "adult elder woman", "he": "adult elder man"},
}
# A sparrow may be drawn as a bird, but nothing is rightly drawn as an "animal" or a "container".
_NEAR = 3


class Verdict(NamedTuple):
    missing_characters: list[Names]
    missing_things: list[Names]
    wrong_figures: list[Figure]


def judge(scene: Scene, cast: Sequence[Character], label: Label) -> Verdict:
    by_id = {character.id: character for character in cast}

    def shows(figure: Figure, names: Names) -> bool:
        if figure.cast:
            # If the cast has someone of that name, nobody else will do.
            namesakes = [each.id for each in cast if _proper(names) & _words(each.name)]
            return (not namesakes or figure.cast in namesakes) and _is_character(by_id[figure.cast], names)
        return _is_art(figure.art or "", names)

    # One figure cannot stand for two characters.
    options = [[figure.id for figure in scene.figures if shows(figure, names)] for names in label.characters]
    matched = _matched(options)
    backdrop = backdrop_of(scene.background)
    otherwise_seen = set(backdrop.shows if backdrop else ()).union(
        *(_worn(by_id[figure.cast]) for figure in scene.figures if figure.cast)
    )
    everything = label.characters + label.things + label.allowed
    return Verdict(
        [names for index, names in enumerate(label.characters) if index not in matched],
        [
            names
            for names in label.things
            if otherwise_seen.isdisjoint(names) and not any(shows(figure, names) for figure in scene.figures)
        ],
        [figure for figure in scene.figures if not any(shows(figure, names) for names in everything)],
    )


def _is_art(art: str, names: Names) -> bool:
    if not art.startswith(BUILTIN_PREFIX):
        return False
    words = get_art(art.removeprefix(BUILTIN_PREFIX)).words
    nouns = [name.lower() for name in names]
    return any(word in words for noun in nouns for word in (noun, *hypernyms(noun)[:_NEAR]))


def _is_character(character: Character, names: Names) -> bool:
    """It must be the right one of the cast, and have the right body: a spider drawn as a boy is wrong."""
    kinds = [name for name in names if name.islower()]
    proper = _proper(names)
    own = {word for name in (character.name, *character.aliases) for word in _words(name)}
    is_named = bool(proper & own) or bool(_NARRATOR & own and _NARRATOR & {name.lower() for name in names})
    is_someone_else = (
        bool(proper) and character.name[0].isupper() and character.name.lower() != character.kind
    )
    if not is_named and is_someone_else and not own & set(kinds):
        return False

    species = character.look.get("species")
    beasts = [kind for kind in kinds if species_of(kind) or noun_class(kind) == "animal"]
    is_human = character.art == "doll" and not species
    if beasts and (not is_human or not any(map(person_of, kinds))):
        if character.art != "doll":
            return _is_art(character.art, beasts)
        return bool(species) and any(species_of(kind) == species or kind == "animal" for kind in beasts)
    is_called = is_named or bool({character.kind, *own} & set(kinds))
    if not is_human:
        # A bear's mother may be labelled only "mother".
        is_said_human = not {"girl", "boy", "man", "woman"}.isdisjoint(kinds)
        return _is_art(character.art, names) or (is_called and not is_said_human)
    sexes = {person.pronouns for kind in kinds if (person := person_of(kind))} - {None}
    if character.pronouns in ("he", "she") and sexes and character.pronouns not in sexes:
        return False
    by_pronouns = _BY_AGE[str(character.look["age"])]
    seen_as = {"person", "people", *by_pronouns.get(character.pronouns, by_pronouns[None]).split()}
    return is_called or not seen_as.isdisjoint(kinds)


def _worn(character: Character) -> set[str]:
    look = character.look
    extras = {key.replace("_", " ") for key, value in look.items() if value not in (False, None, "none")}
    return {str(look[key]) for key in ("top", "bottom", "hat") if key in look} | extras & {
        "glasses", "hat", "scarf", "wheelchair", "backpack", "necklace", "apron", "cape", "walking stick",
    }  # fmt: skip


def _proper(names: Names) -> set[str]:
    return {word for name in names if not name.islower() for word in _words(name)} - _NARRATOR


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"\w+['’]s ", "", name.lower()))) - _NOT_A_NAME


def _matched(options: Sequence[Sequence[str]]) -> set[int]:
    """Return the largest set of labels that can each be given a figure of their own."""
    owner: dict[str, int] = {}

    def seat(index: int, tried: set[str]) -> bool:
        for figure in options[index]:
            if figure not in tried:
                tried.add(figure)
                if figure not in owner or seat(owner[figure], tried):
                    owner[figure] = index
                    return True
        return False

    return {index for index in range(len(options)) if seat(index, set())}
