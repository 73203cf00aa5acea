"""What a character's kind and title say about how to draw them."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cache

from talewright.drawing.art import Art, find_art
from talewright.drawing.looks.catalogue import table
from talewright.drawing.looks.vocabulary import listed, word_file, words_of
from talewright.reading.lexicon import hypernyms, noun_class

YOUNG_ANIMALS = ("cub", "pup", "puppy", "kitten", "lamb", "piglet", "calf", "foal")

_LONGEST_KIND = 4
# A sea lion is no lion, and a prairie dog no dog.
_CHANGES_THE_ANIMAL = ("sea", "guinea", "prairie", "flying", "ant", "mountain", "water")


@dataclass(frozen=True)
class Person:
    age: str | None = None
    pronouns: str | None = None
    relative: bool = False
    look: str = ""
    """A costume, said as in --cast."""


_PEOPLE = word_file("people")
_BY_WORD = {
    word: Person(entry.get("age"), entry.get("pronouns"), entry.get("relative", False), entry.get("look", ""))
    for entry in _PEOPLE["kinds"]
    for word in listed(entry["words"])
}

KINDS_OF_PEOPLE = frozenset(_BY_WORD)


def person_of(kind: str) -> Person | None:
    """Return what a kind such as "girl", "bus driver" or "beekeeper" implies, if it is a kind of person."""
    words = words_of(kind)[-_LONGEST_KIND:]
    if not words or species_of(kind):
        return None
    last = words[-1]
    known = _BY_WORD.get(" ".join(words[-2:])) or _BY_WORD.get(last) or _BY_WORD.get(last.removesuffix("s"))
    endings = _PEOPLE["endings"]
    pronouns = next((key for key in ("she", "he") if last.endswith(endings[key]) and last != "human"), None)
    if known:
        return Person(known.age, known.pronouns or pronouns, known.relative, known.look)
    if (pronouns or last.endswith(tuple(listed(endings["any"])))) and not find_art(" ".join(words)):
        return Person("adult", pronouns)
    return None


def unlisted_person(kind: str) -> Person | None:
    """Return what the dictionary says of a kind of person, such as "milliner", that has no costume here."""
    noun = "".join(words_of(kind)[-1:])
    kinds = hypernyms(noun)
    # The class alone would let in goblins.
    if noun_class(noun) != "person" or "person" not in kinds or species_of(kind) or art_of(kind):
        return None
    return Person("child" if {"juvenile", "child"} & set(kinds) else "adult")


def title_of(name: str) -> str | None:
    """Return the kind of person that a name begins with: "Grandpa Joe", "the queen", "Mia's mum"."""
    words = words_of(name)
    if words[:1] and words[0] in listed(_PEOPLE["names"]):
        return None
    words = [word for word in words if word not in ("the", "my", "little", "big") and "'" not in word]
    return next((title for title in (" ".join(words[:2]), *words[:1]) if title in KINDS_OF_PEOPLE), None)


def species_in_name(name: str) -> str | None:
    """Return the animal in a name such as "Bear" or "Mrs Rabbit", but not in "Virginia Wolf"."""
    *before, last = words_of(name) or [""]
    plain = all(word in KINDS_OF_PEOPLE or word in ("the", "little", "big", "old") for word in before)
    return last if last in table("animals") and (plain or before[-1] == "the") else None


def species_of(kind: str) -> str | None:
    """Return the animal of the doll's that plays a kind, such as "dog" for "poodle" or "guide dog"."""
    words = words_of(kind)[-_LONGEST_KIND:]
    whole = " ".join(words)
    if species := _species().get(whole):
        return species
    if art := find_art(whole):
        return _species().get(art.name.replace("-", " "))
    if species := next(filter(None, map(_species().get, _singulars(whole))), None):
        return species
    if len(words) > 1 and words[-2] not in _CHANGES_THE_ANIMAL:
        if words[-1] in ("cub", "pup", "kit", "calf"):
            return species_of(" ".join(words[:-1]))
        return species_of(" ".join(words[1:]))
    return None


def art_of(kind: str) -> Art | None:
    """Return the bundled picture that plays a kind for which a doll's body would be absurd."""
    words = words_of(kind)[-_LONGEST_KIND:]
    if not words or species_of(kind) or person_of(kind):
        return None
    whole = " ".join(words)
    if art := next(filter(None, map(find_art, (whole, *_singulars(whole)))), None):
        return art
    # A barn owl is an owl; but a compound of things is too often something else, as a paper clip is.
    art = find_art(words[-1]) if len(words) > 1 and words[-2] not in _CHANGES_THE_ANIMAL else None
    return art if art and art.face else None


def is_unpictured(kind: str, look: Container[str]) -> bool:
    """Say whether a kind is neither a person nor anything that we can draw. Skin or hair suggest a person."""
    is_human = (
        person_of(kind)
        or unlisted_person(kind)
        or any(key in look for key in ("skin", "hair", "hair_colour"))
    )
    return bool(kind) and not (is_human or species_of(kind) or art_of(kind))


def _singulars(noun: str) -> list[str]:
    """Return what a noun might be the plural of, since "the ducks" can be one of a cast."""
    endings = (("s", ""), ("es", ""), ("ies", "y"))
    return [noun.removesuffix(plural) + singular for plural, singular in endings if noun.endswith(plural)]


@cache
def _species() -> dict[str, str]:
    animals = table("animals")
    others = {word: name for name in animals for word in listed(animals[name].get("also", ""))}
    return others | {name: name for name in animals}
