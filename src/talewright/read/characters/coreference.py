"""One pass through the text that ties each noun and pronoun to the entity that it refers to."""

from collections.abc import Collection, Iterable

from talewright.read import cues
from talewright.read.characters import pronouns
from talewright.read.characters.entities import Entity
from talewright.read.characters.memory import Memory
from talewright.read.characters.naming import described_by, is_vocative
from talewright.read.lexicon import hypernyms, noun_class
from talewright.read.syntax import nouns
from talewright.read.syntax.words import SUBJECT, Line, Word


class Resolver:
    """Sets `word.entity`. "I" and "you" in speech are left until the speakers are known."""

    def __init__(self, named: list[Entity], personified: frozenset[str]) -> None:
        self.entities = list(named)
        self._personified = personified
        self._memory = Memory()
        self._narrator = next((entity for entity in named if entity.is_narrator), None)
        self._awaited = [entity for entity in named if entity.given]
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
            bearer = (
                verb.child("dobj") or subject
            )  # "She was called Coral", "they named him Rex", "I am Sam".
        if bearer:
            options: Iterable[Entity | None] = [bearer.entity]
        elif entity.nouns:
            options = self._memory.called(entity.nouns[0])[::-1]
            options = [one for one in options if one and not _contrast(entity.adjectives, one.adjectives)]
        else:
            options = (
                [introduced]
                if name.dep == "nsubj" and not name.speech and not name.child("conj", "appos")
                else []
            )
        for option in options:
            if option and option is not entity and _is_nameless_individual(option) and _agree(option, entity):
                return option
        return None

    def _merge(self, entity: Entity, other: Entity) -> None:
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
            if entity.count == 1 and entity.alive and pronoun != "they" and not word.speech:
                entity.pronoun = (
                    entity.pronoun
                    if entity.pronoun in ("he", "she") or entity.given and entity.pronoun
                    else pronoun
                )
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
                self._describe(named, noun, adjectives)
            word.entity = named
            if word.dep not in ("attr", "appos", "compound", "nmod"):
                self._refer(word, named)
            return
        if word.is_name or not (nouns.is_alive(noun) or noun in self._personified):
            self._meet_thing(word, noun)
            return
        possessor = word.child("poss")
        owner = possessor.entity if possessor else None
        count = nouns.count_of(word)
        entity = self._find_being(word, noun, adjectives, owner, count)
        if entity is None and word.speech and is_vocative(word):
            return
        if entity is None:
            entity = self._new(Entity(alive=True, count=count))
            if word.head.child("expl") and count == 1:
                self._just_introduced = entity
        entity.owner = entity.owner or owner
        if not (word.speech and entity.mentions):
            self._describe(entity, noun, adjectives)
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

    def _find_being(
        self, word: Word, noun: str, adjectives: list[str], owner: Entity | None, count: int | None
    ) -> Entity | None:
        taken = {other.entity for other in _others_in_clause(word)} | {owner}
        same_noun = [
            entity
            for entity in self._memory.called(noun)
            if (entity.count == 1) == (count == 1)
            and entity not in taken
            and not _contrast(adjectives, entity.adjectives)
            and not _other_owner(entity, word)
        ]
        article = nouns.article_of(word)
        is_other = article == "another" or any(child.lower == "other" for child in word.children)
        is_bare = not article and count in (1, None)
        if not (nouns.is_definite(word) or is_bare) or is_other:
            if is_other and article != "another" and len(same_noun) > 1:
                return sorted(same_noun, key=self._memory.salience)[-2]
            unmet = (entity for entity in same_noun if entity.given and not entity.mentions)
            is_real = not word.speech and word.head.lower not in ("like", "as") and article != "no"
            return (next(unmet, None) or self._awaited_group(noun, count)) if is_real else None
        if word.child("relcl") or not cues.ORDINALS.isdisjoint(adjectives):
            # Words that single someone out are needless for someone long known, so this is a newcomer.
            same_noun = [
                one for one in same_noun if self._memory.now - one.last_seen < 12 or not one.mentions
            ]
        if same_noun:
            return max(
                same_noun,
                key=lambda one: (
                    sum(word in one.adjectives for word in adjectives),
                    self._memory.salience(one),
                ),
            )
        if count != 1 and article:
            return self._awaited_group(noun, count) or self._company(word, noun, owner)
        if owner or article != "the":
            return None
        recent = (
            one for one in self._memory.beings if self._memory.now - one.last_seen <= 8 and one.count == 1
        )
        return self._memory.most_salient(
            one
            for one in recent
            if one not in taken and _could_be_called(one, noun) and not _contrast(adjectives, one.adjectives)
        )

    def _awaited_group(self, noun: str, count: int | None) -> Entity | None:
        """Return the given cast for "two sisters", if just so many of them fit."""
        if count in (1, None) or noun in cues.RELATIONS:
            return None
        fitting = [
            entity
            for entity in self._awaited
            if noun in entity.nouns
            or (noun in cues.COMPANY and entity.human and nouns.pronoun_of(noun) in (None, entity.pronoun))
        ]
        return pronouns.group(fitting) if len(fitting) == count else None

    def _company(self, word: Word, noun: str, owner: Entity | None) -> Entity | None:
        """Return Tom and Mia for "the children" or "the two friends"."""
        if noun not in cues.COMPANY or owner or word.speech or word.child("prep", "relcl"):
            return None
        entity = pronouns.antecedent(word, "they", self._memory)
        members = entity.individuals() if entity else []
        fits = all(
            member.count == 1
            and (member.names or noun == "friend")
            and (noun == "friend" or member.human != (noun == "animal") or not member.kind)
            and nouns.pronoun_of(noun) in (None, member.pronoun or member.likely_pronoun)
            and member.kind not in cues.KIN
            for member in members
        )
        return entity if len(members) > 1 and fits else None

    def _new(self, entity: Entity) -> Entity:
        self.entities.append(entity)
        return entity


def _others_in_clause(word: Word) -> list[Word]:
    """Return the words that cannot refer to the same one as this: its clause's subject and its conjuncts."""
    role = word.first_conjunct()
    verb = role.head.head if role.dep == "pobj" else role.head
    others = [*role.with_conjuncts(), *verb.children_by(*SUBJECT, "dobj")]
    return [other for other in others if other is not word]


def _is_nameless_individual(entity: Entity) -> bool:
    return (
        not (entity.names or entity.given or entity.members) and entity.count == 1 and bool(entity.mentions)
    )


def _agree(one: Entity, other: Entity) -> bool:
    return len({one.pronoun, other.pronoun} - {None, "it"}) < 2


def _contrast(adjectives: Collection[str], others: Collection[str]) -> bool:
    if not adjectives or not others:
        return False
    for rows in cues.CONTRASTS:
        mine = [row for row in rows if not row.isdisjoint(adjectives)]
        theirs = [row for row in rows if any(word in others for word in row)]
        if mine and theirs and not any(row in theirs for row in mine):
            return True
    return False


def _other_owner(entity: Entity, noun: Word) -> bool:
    """Whether "Sam's mother" or "his mother" is someone else's than this one."""
    possessor = noun.child("poss")
    if not (possessor and possessor.entity and entity.owner):
        return False
    owners, others = possessor.entity.individuals(), entity.owner.individuals()
    if not set(owners).isdisjoint(others):
        return False
    # A pronoun with nobody near it is only a guess, and most stories have just one mother.
    is_sure = possessor.is_noun or any(
        word.is_noun and word.entity in owners
        for word in noun.line.words[max(noun.index - 30, 0) : noun.index]
    )
    return is_sure or noun.lemma not in cues.KIN


def _is_better_kind(noun: str, entity: Entity) -> bool:
    """A kind such as "crab" or "girl" is kept; "friend" gives way to one."""
    if entity.given and entity.given.kind or noun == entity.kind:
        return False
    if entity.kind is None:
        return nouns.is_alive(noun) or noun_class(noun) in (
            "artifact",
            "plant",
            "food",
            "object",
            "phenomenon",
        )
    return entity.kind in cues.RELATIONS and noun not in cues.RELATIONS and nouns.is_alive(noun)


def _could_be_called(entity: Entity, noun: str) -> bool:
    """Whether a noun not yet used for someone may be: "the bird" for a goose, "the girl" for Mia."""
    if entity.is_narrator or nouns.pronoun_of(noun) not in (
        None,
        entity.pronoun or entity.likely_pronoun or nouns.pronoun_of(noun),
    ):
        return False
    if entity.kind is None or entity.kind in cues.RELATIONS:
        is_child = noun in ("girl", "boy", "child", "kid", "lad")
        is_adult = noun in cues.ANYBODY and entity.human
        return bool(entity.names) and (is_adult or (is_child and not entity.human))
    if noun in cues.ANY_ANIMAL:
        return not entity.human
    if noun in ("child", "kid"):
        return entity.kind in ("boy", "girl", "baby", "son", "daughter")
    if noun in cues.ANYBODY:
        is_young = noun in ("boy", "girl", "lad", "lass")
        return entity.human and is_young == (entity.kind in ("child", "boy", "girl", "son", "daughter"))
    return not entity.human and (noun in hypernyms(entity.kind) or {noun, entity.kind} in cues.SAME_ANIMAL)
