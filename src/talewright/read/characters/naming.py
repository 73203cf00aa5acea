"""Which names are characters' names, and which of them belong to the same character."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from talewright.read import cues
from talewright.read.characters.entities import Entity
from talewright.read.syntax import nouns
from talewright.read.syntax.capitals import is_proper_name
from talewright.read.syntax.words import SUBJECT, Line, Word
from talewright.read.vocabulary import (
    frequency,
    is_common_word,
    is_first_name,
    may_be_place,
    uninflected,
    usual_pronoun,
)
from talewright.story import Character

_PLACE_ENDINGS = ("shire", "land", "ville", "burg", "borough", "bury", "pur", "abad", "stan", "moor")
_CALLING = ("name", "call", "christen", "nickname")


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
        is_plural = text.endswith("s") and text[:-1] in uses
        if bearer is None and name.words and not is_plural and _personhood(name, words) > 0:
            bearer = Entity(alive=True)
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


def _type_other_name(words: list[Word]) -> None:
    is_place = any(map(_is_placed, words)) or may_be_place(words[0].lemma)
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
        or (entity.given and other.shortens(name) and not entity.names and not _is_family(name))
    ]
    partners = {partner.entity for word in words for partner in word.first_conjunct().with_conjuncts()}
    # "Bear and Little Bear" are two.
    candidates = [entity for entity in candidates if entity not in partners]
    return max(candidates, key=lambda entity: (entity.pronoun != "she", entity.names.total()), default=None)


def _is_family(name: _Name) -> bool:
    return bool(name.titles & {"mother", "father", "mr", "mrs", "baby"})


def _learn_from_name(entity: Entity, name: _Name) -> None:
    entity.pronoun = entity.pronoun or name.pronoun
    entity.likely_pronoun = entity.likely_pronoun or name.likely_pronoun
    last = name.words[-1]
    titles = sorted(name.titles - cues.HONORIFICS - cues.NICKNAME_ADJECTIVES)
    is_noun = nouns.names_a_kind(last)
    if is_noun and nouns.is_person(last) and len(name.words) + len(name.titles & cues.HONORIFICS) > 1:
        is_noun = last in cues.ANYBODY or last in cues.KIN  # Mr. Baker need not bake.
    for noun in (*([cues.KIN.get(last, last)] if is_noun else []), *titles):
        entity.kind = entity.kind or noun
        if noun not in entity.nouns:
            entity.nouns.append(noun)
    entity.human = nouns.is_person(entity.kind) if entity.kind else bool(name.titles & cues.HONORIFICS)
    if is_noun:
        entity.adjectives.update([*sorted(name.titles & cues.NICKNAME_ADJECTIVES), *name.words[:-1]])


def _personhood(name: _Name, words: list[Word]) -> float:
    """Weigh the evidence that a name is a character's: above zero, it is."""
    if name.titles & cues.TITLES or name.words[0] in cues.KIN:
        return 1
    first = name.words[0]
    if words[0].name_type or len(first) == len(name.words) == 1:
        prior = -3.0
    elif may_be_place(words[0].lemma):
        prior = -0.5
    elif is_first_name(first.title()):
        prior = 1.5 if len(name.words) > 1 or not is_common_word(first) else 0.5
    elif all(map(is_common_word, name.words)):
        prior = 0.5 if nouns.is_alive(name.words[-1]) and not uninflected(name.words[-1], "noun") else -0.75
    elif name.words[-1].endswith(_PLACE_ENDINGS):
        prior = -0.75
    else:
        prior = 0.1 if len(name.words) > 1 else -0.1
    return prior + sum(map(_evidence, words))


def _evidence(word: Word) -> float:
    for noun in described_by(word):
        if noun.lemma in cues.PLACE_NOUNS:
            return -3
        if nouns.is_alive(noun.lemma):
            return 3
    if word.dep in ("oprd", "attr", "dobj") and _is_introduced(word.head):
        return 2
    role = word.first_conjunct()
    if word.child("det", "nummod") or word.dep in ("compound", "amod", "nmod"):
        return -1
    if role.dep == "nsubj" and role.head.lemma != "be":
        verb = role.head.lemma
        return 4 if verb in cues.THINKING or verb in cues.REPORTING else 2 if verb in cues.BODILY else 1
    if _is_placed(word) or (role.dep == "poss" and role.head.name_type == "LOC"):
        return -1.5
    if role.dep in ("poss", "dative") or role.head.dep in ("agent", "dative") or is_vocative(word):
        return 1
    partners = [other for other in role.with_conjuncts()[:6] if other.is_name and other is not word]
    if any(other.name_type == "LOC" for other in partners):
        return -1
    if any(other.entity or is_first_name(other.lemma) for other in partners):
        return 0.5
    is_company = role.dep == "pobj" and role.head.lower in ("with", "for", "to", "at")
    return 0.4 if role.dep in (*SUBJECT, "dobj") or is_company else 0


def _is_introduced(verb: Word) -> bool:
    """Whether the verb gives a name: "they named him", "her name is", "I am"."""
    subject = verb.child(*SUBJECT)
    is_given = verb.lemma == "be" and subject is not None and subject.lemma in ("name", "i", "he", "she")
    return is_given or verb.lemma == "name"


def _is_placed(word: Word) -> bool:
    role = word.first_conjunct()
    preposition, governor = role.head.lower, role.head.head.lemma
    if role.dep != "pobj":
        return False
    if preposition == "at":
        return governor not in cues.SPEAKING and governor not in ("look", "stare", "glance", "wave", "angry")
    if preposition == "of":
        return governor in cues.PLACE_NOUNS or governor.lower() in cues.RULERS
    return preposition in cues.PLACE_PREPOSITIONS or (
        (preposition in ("to", "from") and governor in cues.TRAVELLING)
        or (preposition == "on" and governor == "live")
    )


def is_vocative(word: Word) -> bool:
    """Whether someone is being called by this word, as in "Come here, Tom"."""
    if (
        not word.speech
        or word.dep in ("poss", "conj")
        or (word.dep == "pobj" and word.head.index == word.index - 1)
    ):
        return False
    step = -1
    while (
        (before := word.neighbour(step))
        and before.head is word
        and before.dep in ("amod", "poss", "compound")
    ):
        step -= 1
    set_off = word.beside(step) in ('"', ",", "!", ".", "?", "", "hello", "hi", "hey", "oh", "dear", "you")
    return set_off and word.beside(1) in ('"', ",", "!", ".", "?", ";", ":", "")


def described_by(name: Word) -> Iterator[Word]:
    """Yield the nouns that a name is tied to: "a crab named Coral", "Coral the crab", "her friend Coral"."""
    head = name.head
    if (
        head.lemma in _CALLING
        and name.dep not in SUBJECT
        and head.dep in ("acl", "relcl")
        and head.head.is_noun
    ):
        yield head.head
    elif name.beside(-1) in ("named", "called"):
        before = name.neighbour(-3 if name.beside(-2) == "," else -2)
        is_caller = before and before.dep == "nsubj" and name.beside(-1) == "called"
        if before and before.is_noun and not before.is_name and not is_caller:
            yield before
    apposed = [head] if name.dep == "appos" and not is_vocative(name) else []
    apposed += [child for child in name.children if child.dep == "appos" and not name.speech]
    apposed += [child for child in name.children_by("compound", "nmod") if child.index == name.index - 1]
    for noun in apposed:
        # The parser sees apposition in many lists, so the noun has to suit a name.
        if (
            noun.is_noun
            and not noun.is_name
            and (nouns.is_alive(noun.lemma) or noun.lemma in cues.PLACE_NOUNS)
        ):
            yield noun
    if name.beside(1) == "the" and name.dep not in ("dobj", "dative", "pobj"):
        phrase = takewhile(
            lambda word: word.is_noun or word.tag == "JJ", name.line.words[name.index + 2 : name.index + 5]
        )
        yield from [word for word in phrase if nouns.heads_phrase(word) and word.dep != "npadvmod"][:1]
