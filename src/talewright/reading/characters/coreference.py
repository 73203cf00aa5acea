"""One pass through the text that ties each noun and pronoun to the entity that it refers to."""

from collections.abc import Iterable

from talewright.reading import cues
from talewright.reading.characters import pronouns
from talewright.reading.characters.entities import Entity
from talewright.reading.characters.evidence import described_by, is_vocative
from talewright.reading.characters.memory import Memory
from talewright.reading.characters.referents import contrast, referent
from talewright.reading.lexicon import hypernyms, noun_class
from talewright.reading.syntax import nouns
from talewright.reading.syntax.words import SUBJECT, Line, Word


class Resolver:
    """Sets `word.entity`. "I" and "you" in speech are left until the speakers are known."""

    def __init__(self, named: list[Entity], personified: frozenset[str]) -> None:
        self.entities = list(named)
        self._personified = personified
        self._memory = Memory()
        self._narrator = next((entity for entity in named if entity.is_narrator), None)
        self._given = [entity for entity in named if entity.given]
        self._just_introduced: Entity | None = None
        for entity in named:
            for noun in entity.nouns:
                self._memory.call(entity, noun)

    def read(self, line: Line) -> None:
        self._memory.now += not all(word.speech for word in line.words)
        names = {
            noun: word.entity
            for word in line.words
            if word.is_name and word.entity
            for noun in described_by(word)
            if not nouns.is_plural(noun)
        }
        introduced = self._just_introduced
        self._just_introduced = None
        for word in line.words:
            if word.is_name and word.entity:
                self._meet_name(word, word.entity, introduced)
            elif word.lower in cues.PRONOUNS and (word.is_pronoun or word.lower not in ("mine", "i", "us")):
                self._meet_pronoun(word, cues.PRONOUNS[word.lower])
            elif word.lower in cues.RELATIVES and word.tag[0] == "W":
                self._meet_relative(word)
            elif (whole := nouns.one_of(word)) and nouns.is_alive(whole.lemma) and not word.speech:
                self._refer(word, self._predicated_of(word) or self._new(Entity(whole.lemma, alive=True)))
            elif (nouns.heads_phrase(word) or word in names) and nouns.substance(word) is word:
                self._meet_noun(word, names.get(word))
            if word.dep == "conj" and word.entity and not word.child("conj"):
                self._meet_conjunction(word.first_conjunct())

    def _refer(self, word: Word, entity: Entity) -> None:
        word.entity = entity
        entity.mentions.append(word)
        is_paired = word.dep == "conj" or word.child("conj") is not None
        self._memory.note(entity, word, 0.8 if is_paired else 1)
        for member in entity.members:
            self._memory.note(member, word, 0.4)

    def _meet_name(self, word: Word, entity: Entity, introduced: Entity | None) -> None:
        if not entity.mentions and (earlier := self._earlier_nameless(word, entity, introduced)):
            self._merge(entity, earlier)
        self._refer(word, entity)

    def _earlier_nameless(self, name: Word, entity: Entity, introduced: Entity | None) -> Entity | None:
        """Return the entity that a name, used for the first time, turns out to belong to."""
        verb = name.head
        subject = verb.child(*SUBJECT)
        bearer = None
        if subject and subject is not name and verb.lemma == "be" and subject.lemma == "name":
            bearer = subject.child("poss")  # "Her name was Coral."
        elif subject and name.dep in ("oprd", "attr") and verb.lemma in ("call", "name", "be"):
            # "She was called Coral", "they named him Rex", "I am Sam".
            bearer = verb.child("dobj") or subject
        if bearer:
            options: Iterable[Entity | None] = [bearer.entity]
        elif entity.nouns:
            options = self._memory.called(entity.nouns[0])[::-1]
            options = [one for one in options if one and not contrast(entity.adjectives, one.adjectives)]
        else:
            is_lone_subject = name.dep == "nsubj" and not name.speech and not name.child("conj", "appos")
            options = [introduced] if is_lone_subject else []
        for option in options:
            if option and option is not entity and _is_nameless_individual(option) and _agree(option, entity):
                return option
        return None

    def _merge(self, entity: Entity, other: Entity) -> None:
        if other.kind:
            self._correct_kind(entity, other.kind)
        entity.absorb(other)
        for noun in list(entity.nouns):
            self._memory.call(entity, noun)
        if other is self._narrator:
            self._narrator = entity

    def _meet_pronoun(self, word: Word, pronoun: str) -> None:
        if pronoun == "you" or (word.speech and pronoun in ("I", "we")):
            return
        if pronoun in ("I", "we"):
            if self._narrator is None:
                self._narrator = self._new(Entity(alive=True, is_narrator=True))
            self._refer(word, self._narrator if pronoun == "I" else self._narrator_and_company())
        elif entity := pronouns.antecedent(word, pronoun, self._memory):
            is_settled = entity.pronoun in ("he", "she") or (entity.given and entity.pronoun)
            if entity.count == 1 and entity.alive and pronoun != "they" and not (word.speech or is_settled):
                entity.pronoun = pronoun
            self._refer(word, entity)

    def _narrator_and_company(self) -> Entity:
        assert self._narrator
        groups = (entity for entity in self._memory.beings if self._narrator in entity.members)
        return self._memory.most_salient(groups) or pronouns.group([self._narrator])

    def _meet_relative(self, word: Word) -> None:
        clause = next((above for above in word.ancestors() if above.dep == "relcl"), None)
        if clause and clause.head.index < word.index and (entity := clause.head.entity):
            word.entity = entity
            entity.mentions.append(word)

    def _meet_conjunction(self, first: Word) -> None:
        members = list(dict.fromkeys(word.entity for word in first.with_conjuncts() if word.entity))
        if len(members) < 2:
            return
        together = pronouns.group(members)
        self._memory.note(together, first)
        # "Two sisters, Asha and Nila", "two sisters named ...", "their names were ...", "... were sisters".
        label = next(described_by(first), None) if first.is_name else None
        subject = first.head.child(*SUBJECT)
        if label is None and subject and subject.lemma == "name":
            label = subject.child("poss")
        if label and label.entity and label.entity.count != 1 and together.alive:
            self._list_members(label.entity, members)

    def _list_members(self, plural: Entity, members: list[Entity]) -> None:
        listed = pronouns.group(members).members
        if plural in listed or plural.members:
            return
        plural.members = listed
        for member in listed:
            if plural.kind:
                self._describe(member, plural.kind, [])

    def _meet_noun(self, word: Word, named: Entity | None) -> None:
        noun = cues.KIN.get(word.lemma, word.lemma)
        adjectives = nouns.adjectives_of(word)
        if named or (named := self._predicated_of(word)):
            if named.count == 1 and not named.members:
                if not word.speech:
                    self._correct_kind(named, noun)
                self._describe(named, noun, adjectives)
            word.entity = named
            if word.dep not in ("attr", "appos", "compound", "nmod"):
                self._refer(word, named)
            return
        if word.is_name or not (
            noun in self._personified or (nouns.is_alive(noun) and not nouns.is_toy(word))
        ):
            self._meet_thing(word, noun)
            return
        possessor = word.child("poss")
        owner = possessor.entity if possessor else None
        count = nouns.count_of(word)
        # "His momma bear" is also "his momma".
        kin = cues.KIN.get(word.beside(-1)) if count == 1 and noun not in cues.KIN else None
        entity = referent(word, kin, self._memory, self._given) if kin else None
        entity = entity or referent(word, noun, self._memory, self._given)
        if entity is None and word.speech and is_vocative(word):
            return
        if entity is None:
            entity = self._new(Entity(alive=True, count=count))
            if word.head.child("expl") and count == 1:
                self._just_introduced = entity
        entity.owner = entity.owner or owner
        if not (word.speech and entity.mentions):
            self._describe(entity, noun, adjectives)
            if kin and not entity.names:
                self._describe(entity, kin, [])
        self._refer(word, entity)

    def _predicated_of(self, word: Word) -> Entity | None:
        """Return whom the noun only describes: "Coral was a crab", "her grandpa, an old man"."""
        if word.dep == "appos" and not word.speech and nouns.is_alive(word.lemma) and not word.child("conj"):
            described = word.head.entity
            return described if described and described.alive and nouns.article_of(word) else None
        verb = word.first_conjunct().head
        if word.first_conjunct().dep != "attr" or verb.lemma != "be" or verb.child("neg") or word.is_name:
            return None
        subject = verb.child("nsubj")
        entity = subject.entity if subject else None
        if not subject or not entity or not entity.alive:
            return None
        if len(partners := subject.with_conjuncts()) > 1:
            plural = Entity(kind=word.lemma, alive=True, count=None)
            self._list_members(plural, [partner.entity for partner in partners if partner.entity])
            self._memory.call(plural, word.lemma)
            return plural
        return entity

    def _correct_kind(self, entity: Entity, noun: str) -> None:
        """Believe the text over the name: "a dog called Bear" is no bear."""
        if entity.kind and entity.kind_is_guessed and _contradicts_name(noun, entity):
            if not nouns.is_person(entity.kind):  # King Leo, a lion, is still "the king".
                self._memory.stop_calling(entity, entity.kind)
            entity.kind, entity.kind_is_guessed, entity.human = noun, False, nouns.is_person(noun)

    def _describe(self, entity: Entity, noun: str, adjectives: list[str]) -> None:
        if noun_class(noun) not in cues.ABSTRACT and _is_better_kind(noun, entity):
            entity.kind = noun
            entity.human = nouns.is_person(noun) and noun not in cues.RELATIONS
        entity.pronoun = entity.pronoun or (nouns.pronoun_of(noun) if entity.count == 1 else None)
        entity.adjectives.update(adjectives)
        self._memory.call(entity, noun)

    def _meet_thing(self, word: Word, noun: str) -> None:
        if word.dep == "npadvmod" or noun in cues.NOT_THINGS or noun_class(noun) in cues.ABSTRACT:
            return
        count = nouns.count_of(word)
        earlier = (
            entity for entity in self._memory.called(noun)[::-1] if (entity.count == 1) == (count == 1)
        )
        entity = next(earlier, None) if nouns.is_definite(word) else None
        if entity is None:
            entity = Entity(kind=noun, count=count)
            self._memory.call(entity, noun)
        self._refer(word, entity)

    def _new(self, entity: Entity) -> Entity:
        self.entities.append(entity)
        return entity


def _is_nameless_individual(entity: Entity) -> bool:
    return (
        not (entity.names or entity.given or entity.members) and entity.count == 1 and bool(entity.mentions)
    )


def _agree(one: Entity, other: Entity) -> bool:
    return len({one.pronoun, other.pronoun} - {None, "it"}) < 2


def _contradicts_name(noun: str, entity: Entity) -> bool:
    """Little Bear may be called "an animal", "a cub", "a doctor" or "a good boy" and still be a bear."""
    kind = entity.kind or ""
    if noun == kind or not nouns.is_alive(noun) or noun in cues.RELATIONS | cues.ANY_ANIMAL:
        return False
    if nouns.is_person(noun) and noun not in cues.MADE_ALIVE:
        is_introduction = len(entity.mentions) < 2 and all(" " not in name for name in entity.names)
        return noun in cues.ANYBODY and is_introduction and not nouns.is_person(kind)
    return noun not in ("cub", "baby", "chick", "calf", *hypernyms(kind))


def _is_better_kind(noun: str, entity: Entity) -> bool:
    """A kind such as "crab" or "girl" is kept; "friend" gives way to one."""
    if (entity.given and entity.given.kind) or noun == entity.kind:
        return False
    if entity.kind is None:
        return nouns.is_alive(noun) or noun_class(noun) in cues.CAN_COME_ALIVE
    return entity.kind in cues.RELATIONS and noun not in cues.RELATIONS and nouns.is_alive(noun)
