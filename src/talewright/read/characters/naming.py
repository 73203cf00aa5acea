"""Which names are characters' names, and which of them belong to the same character."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from talewright.read import cues
from talewright.read.characters.entities import Entity
from talewright.read.characters.evidence import is_family, is_placed, personhood
from talewright.read.syntax import nouns
from talewright.read.syntax.capitals import is_proper_name
from talewright.read.syntax.words import Line, Word
from talewright.read.vocabulary import (
    frequency,
    is_common_word,
    may_be_place,
    uninflected,
    usual_pronoun,
)
from talewright.story import Character


@dataclass(frozen=True)
class _Name:
    """A name in its parts: "Mr. Sherlock Holmes" has the title "mr" and two words."""

    titles: frozenset[str]
    words: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "_Name":
        words = [word for word in text.casefold().replace(".", " ").split() if word != "the"]
        titles = []
        while len(words) > 1 and (words[0] in cues.TITLES or words[0] in cues.NICKNAME_ADJECTIVES):
            titles.append(words.pop(0))
        if not all(map(is_common_word, words)):  # "Old Daniel" is Daniel, but "Little Bear" is not any bear.
            titles = [title for title in titles if title not in cues.NICKNAME_ADJECTIVES]
        return cls(frozenset(cues.KIN.get(title, title) for title in titles), tuple(words))

    @property
    def pronoun(self) -> str | None:
        """The pronoun that its title or its noun demands."""
        last = [word for word in self.words[-1:] if len(self.words) == 1 or word in cues.KIN]
        words = (*sorted(self.titles), *last)
        return next(filter(None, map(nouns.pronoun_of, words)), None)

    @property
    def likely_pronoun(self) -> str | None:
        return usual_pronoun(self.words[0].title()) if self.words else None

    def shortens(self, fuller: "_Name") -> bool:
        if len(self.words) == 1 and cues.KIN.get(self.words[0], self.words[0]) in fuller.titles:
            return not self.titles  # "Mama" for "Mama Bear".
        if not set(self.words) <= set(fuller.words):
            return False
        if not self.titles or self.titles <= fuller.titles:
            return True
        if fuller.titles or self.titles & {"mrs", "madame", "lady"} or len(fuller.words) == 1:
            return False
        return self.pronoun is None or fuller.likely_pronoun in (None, self.pronoun)


def name_characters(lines: list[Line], cast: Sequence[Character]) -> list[Entity]:
    """Tie each name of a character to their entity, type the other names, and return the entities."""
    uses: defaultdict[str, list[Word]] = defaultdict(list)
    for line in lines:
        for word in line.words:
            if word.is_name:
                uses[word.lemma.title() if word.lemma.isupper() else word.lemma].append(word)
    entities = [_given_entity(character) for character in cast]
    by_word: defaultdict[str, list[tuple[_Name, Entity]]] = defaultdict(list)
    for character, entity in zip(cast, entities, strict=True):
        for text in (character.name, *character.aliases):
            if is_proper_name(text):
                _index(by_word, _Name.of(text), entity)
    # The fullest first, so that each shorter form finds the one that it shortens.
    for text in sorted(uses, key=lambda text: (-len(_Name.of(text).words), -len(text.split()))):
        name, words = _Name.of(text), uses[text]
        bearer = _bearer(name, words, by_word[name.words[-1]][-50:]) if name.words else None
        bearer = bearer or _renamed(name, words, entities)
        is_many = is_family(words[0])
        is_slip = text.endswith("s") and text[:-1] in uses and not is_many  # "Inyangs" for "Inyang's".
        if bearer is None and name.words and not is_slip and _is_character(name, words):
            bearer = Entity(alive=True, count=None if is_many else 1)
            entities.append(bearer)
        if bearer is None:
            _type_other_name(words)
            continue
        _learn_from_name(bearer, name)
        _index(by_word, name, bearer)
        bearer.names[text] += len(words)
        for word in words:
            word.entity, word.name_type = bearer, "PERSON"
    return entities


def _is_character(name: _Name, words: list[Word]) -> bool:
    is_titled = bool(name.titles & cues.TITLES or name.words[0] in cues.KIN)
    return (is_titled and not words[0].name_type) or personhood(name.words, words) > 0


def _renamed(name: _Name, words: list[Word], entities: list[Entity]) -> Entity | None:
    """Return the bearer of a title set beside their name, or of a pet name such as "Georgy"."""
    for word in words:
        if (
            name.titles & {"lord", "lady"}
            and word.dep == "appos"
            and word.head.entity
            and not word.child("conj")
        ):
            return word.head.entity
    pet_name = re.fullmatch(r"(\w{2,}?(\w))\2?(?:y|ie)", " ".join(name.words))
    if not pet_name or name.titles or not all(word.speech for word in words):
        return None
    alike = (
        entity for entity in entities[-50:] for text in entity.names if pet_name[1] in text.lower().split()[0]
    )
    return next((entity for entity in alike if name.likely_pronoun in (None, entity.likely_pronoun)), None)


def _type_other_name(words: list[Word]) -> None:
    is_place = any(map(is_placed, words)) or may_be_place(words[0].lemma)
    for word in words:
        if word.name_type or is_place or not frequency(word.lower, "noun"):
            word.name_type = word.name_type or ("LOC" if is_place else "MISC")
        else:  # The capital in a fable's "bunches of Grapes" was only a flourish.
            word.is_name = False
            word.retag("NNS" if uninflected(word.lower, "noun") else "NN")


def _given_entity(character: Character) -> Entity:
    last_word = "".join(character.name.lower().split()[-1:])
    kind = character.kind or (last_word if nouns.names_a_kind(last_word) else "")
    noun = "".join(kind.lower().split()[-1:])
    return Entity(
        kind=kind or None,
        alive=True,
        human=nouns.is_person(noun),
        pronoun=character.pronouns or nouns.pronoun_of(noun),
        likely_pronoun=usual_pronoun(character.name),
        nouns=[cues.KIN.get(noun, noun)] if noun else [],
        given=character,
        is_narrator=last_word == "narrator",
    )


def _index(by_word: defaultdict[str, list[tuple[_Name, Entity]]], name: _Name, entity: Entity) -> None:
    kin = [
        word
        for word, kind in cues.KIN.items()
        if kind in name.titles or cues.KIN.get(" ".join(name.words)) == kind
    ]
    for word in dict.fromkeys((*name.words, *name.titles, *kin)):
        by_word[word].append((name, entity))


def _bearer(name: _Name, words: list[Word], known: list[tuple[_Name, Entity]]) -> Entity | None:
    """Return the character whom this is another name for."""
    kin = cues.KIN.get(" ".join(name.words))
    for other, entity in known:
        if other == name or (kin and kin == cues.KIN.get(" ".join(other.words))):
            return entity
    candidates = [
        entity
        for other, entity in known
        if name.shortens(other)
        or (entity.given and other.shortens(name) and not entity.names and not _is_relative(name))
    ]
    partners = {partner.entity for word in words for partner in word.first_conjunct().with_conjuncts()}
    # "Bear and Little Bear" are two.
    candidates = [entity for entity in candidates if entity not in partners]
    return max(candidates, key=lambda entity: (entity.pronoun != "she", entity.names.total()), default=None)


def _is_relative(name: _Name) -> bool:
    return bool(name.titles & {"mother", "father", "mr", "mrs", "baby"})


def _learn_from_name(entity: Entity, name: _Name) -> None:
    entity.pronoun = entity.pronoun or name.pronoun
    entity.likely_pronoun = entity.likely_pronoun or name.likely_pronoun
    last = name.words[-1]
    titles = sorted(name.titles - cues.HONORIFICS - cues.NICKNAME_ADJECTIVES)
    is_noun = nouns.names_a_kind(last)
    if is_noun and nouns.is_person(last) and len(name.words) + len(name.titles & cues.HONORIFICS) > 1:
        is_noun = last in cues.ANYBODY or last in cues.KIN  # Mr. Baker need not bake.
    if entity.given and entity.given.kind and last not in cues.KIN:
        is_noun = is_noun and last in entity.nouns
    for noun in (*([cues.KIN.get(last, last)] if is_noun else []), *titles):
        if entity.kind is None:
            entity.kind, entity.kind_is_guessed = noun, noun not in cues.KIN
        if noun not in entity.nouns:
            entity.nouns.append(noun)
    entity.human = nouns.is_person(entity.kind) if entity.kind else bool(name.titles & cues.HONORIFICS)
    if is_noun:
        entity.adjectives.update([*sorted(name.titles & cues.NICKNAME_ADJECTIVES), *name.words[:-1]])
