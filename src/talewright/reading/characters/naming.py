"""Which names are characters' names, and which of them belong to the same character."""

from collections import defaultdict
from collections.abc import Sequence

from talewright.reading import cues
from talewright.reading.characters.entities import Entity
from talewright.reading.characters.evidence import (
    is_borrowed,
    is_family,
    is_form_of_address,
    is_passing,
    is_placed,
    personhood,
)
from talewright.reading.characters.forms import Name
from talewright.reading.syntax import nouns
from talewright.reading.syntax.capitals import is_proper_name
from talewright.reading.syntax.words import Line, Word
from talewright.reading.vocabulary import frequency, may_be_place, uninflected, usual_pronoun
from talewright.story import Character

# In more words than this, a character is seldom named just once and in passing.
_LONG_TEXT = 800


def name_characters(lines: list[Line], cast: Sequence[Character]) -> list[Entity]:
    """Tie each name of a character to their entity, type the other names, and return the entities."""
    uses: defaultdict[str, list[Word]] = defaultdict(list)
    for line in lines:
        for word in line.words:
            if word.is_name:
                uses[word.lemma.title() if word.lemma.isupper() else word.lemma].append(word)
    entities = [_given_entity(character) for character in cast]
    by_word: defaultdict[str, list[tuple[Name, Entity]]] = defaultdict(list)
    for character, entity in zip(cast, entities, strict=True):
        for text in (character.name, *character.aliases):
            if is_proper_name(text):
                _index(by_word, Name.of(text), entity)
    # The fullest first, so that each shorter form finds the one that it shortens.
    is_long = sum(len(line.words) for line in lines) > _LONG_TEXT
    for text in sorted(uses, key=lambda text: _fullness(text, uses[text]), reverse=True):
        name, words = Name.of(text), uses[text]
        bearer = _bearer(name, words, by_word[name.words[-1]][-50:]) if name.words else None
        bearer = bearer or (_renamed(name, words, entities) if name.words else None)
        is_many = is_family(words[0])
        is_slip = text.endswith("s") and text[:-1] in uses and not is_many  # "Inyangs" for "Inyang's".
        if bearer is None and name.words and not is_slip and _is_character(name, words, is_long):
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


def _fullness(text: str, uses: list[Word]) -> tuple[int, int, bool]:
    return len(Name.of(text).words), len(text.split()), any(not word.speech for word in uses)


def _is_character(name: Name, words: list[Word], is_long: bool) -> bool:
    is_titled = bool(name.titles & cues.TITLES or name.words[0] in cues.KIN)
    if name.titles and all(map(is_borrowed, words)):
        return False
    if is_titled and not words[0].name_type:
        return True
    if is_form_of_address(name.words, words) or (is_long and is_passing(name.words, words)):
        return False
    return personhood(name.words, words) > (0.35 if is_long else 0)


def _renamed(name: Name, words: list[Word], entities: list[Entity]) -> Entity | None:
    """Return the bearer of a title set beside their name, or of a pet name such as "Georgy"."""
    for word in words:
        if (
            name.titles & {"lord", "lady"}
            and word.dep == "appos"
            and word.head.entity
            and not word.child("conj")
        ):
            return word.head.entity
    if name.titles:
        return None
    beside = {
        other.entity for word in words for other in word.line.words[max(word.index - 20, 0) : word.index + 20]
    }
    for entity in entities[-50:]:
        # Two names that the narration keeps using are two people: a story may have a Jack and a John.
        is_formal = entity.names.total() <= 2 and all(" " in text for text in entity.names)
        is_free = entity not in beside and (is_formal or all(word.speech for word in words))
        if is_free and any(name.is_pet_name_for(Name.of(text)) for text in entity.names):
            return entity
    return None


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


def _index(by_word: defaultdict[str, list[tuple[Name, Entity]]], name: Name, entity: Entity) -> None:
    kin = [
        word
        for word, kind in cues.KIN.items()
        if kind in name.titles or cues.KIN.get(" ".join(name.words)) == kind
    ]
    for word in dict.fromkeys((*name.words, *name.titles, *kin)):
        by_word[word].append((name, entity))


def _bearer(name: Name, words: list[Word], known: list[tuple[Name, Entity]]) -> Entity | None:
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


def _is_relative(name: Name) -> bool:
    return bool(name.titles & {"mother", "father", "mr", "mrs", "baby"})


def _learn_from_name(entity: Entity, name: Name) -> None:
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
