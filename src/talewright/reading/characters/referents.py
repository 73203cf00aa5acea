"""Which character, already known, a noun phrase such as "the crab" or "her mother" refers to."""

from collections.abc import Collection

from talewright.reading import cues
from talewright.reading.characters import pronouns
from talewright.reading.characters.entities import Entity
from talewright.reading.characters.memory import Memory
from talewright.reading.lexicon import hypernyms
from talewright.reading.syntax import nouns
from talewright.reading.syntax.words import SUBJECT, Word


def referent(word: Word, noun: str, memory: Memory, given: list[Entity]) -> Entity | None:
    """Return whom the phrase headed by this word means, or None if it brings in someone new."""
    adjectives, count, article = nouns.adjectives_of(word), nouns.count_of(word), nouns.article_of(word)
    possessor = word.child("poss")
    taken = {other.entity for other in (*_others_in_clause(word), possessor) if other}

    def fits(entity: Entity) -> bool:
        agrees = (entity.count == 1) == (count == 1) and not contrast(adjectives, entity.adjectives)
        return agrees and entity not in taken and not _other_owner(entity, word)

    alike = list(filter(fits, memory.called(noun)))
    is_other = any(child.lower == "other" for child in word.children)
    if is_other and article != "another" and len(alike) > 1:
        return sorted(alike, key=memory.salience)[-2]
    if is_other or not (nouns.is_definite(word) or (not article and count in (1, None))):
        if word.speech or word.head.lower in ("like", "as") or article == "no":
            return None
        unmet = (entity for entity in alike if entity.given and not entity.mentions)
        return next(unmet, None) or _given_group(noun, count, given)
    if word.child("relcl") or not cues.ORDINALS.isdisjoint(adjectives):
        # Someone long known needs no singling out, so this is a newcomer.
        alike = [one for one in alike if memory.now - one.last_seen < 12 or not one.mentions]
    if alike:
        return max(alike, key=lambda one: (len(one.adjectives.keys() & adjectives), memory.salience(one)))
    if count != 1 and article:
        return _given_group(noun, count, given) or (None if possessor else _company(word, noun, memory))
    if possessor or article != "the":
        return None
    recent = (one for one in memory.beings if memory.now - one.last_seen <= 8)
    return memory.most_salient(one for one in recent if fits(one) and _could_be_called(one, noun))


def _given_group(noun: str, count: int | None, given: list[Entity]) -> Entity | None:
    """Return the given cast for "two sisters", if just so many of them fit."""
    if count in (1, None) or noun in cues.RELATIONS:
        return None
    fitting = [
        one
        for one in given
        if noun in one.nouns or (noun in cues.COMPANY and one.human and _suits(noun, one))
    ]
    return pronouns.group(fitting) if len(fitting) == count else None


def _company(word: Word, noun: str, memory: Memory) -> Entity | None:
    """Return Tom and Mia for "the children" or "the two friends"."""
    if noun not in cues.COMPANY or word.speech or word.child("prep", "relcl"):
        return None

    def belongs(member: Entity) -> bool:
        is_right_sort = bool(member.names) and (not member.kind or member.human != (noun == "animal"))
        is_peer = member.count == 1 and member.kind not in cues.KIN
        return is_peer and _suits(noun, member) and (noun == "friend" or is_right_sort)

    entity = pronouns.antecedent(word, "they", memory)
    members = entity.individuals() if entity else []
    return entity if len(members) > 1 and all(map(belongs, members)) else None


def _suits(noun: str, entity: Entity) -> bool:
    """False for "girl" and someone known to be "he"."""
    return len({nouns.pronoun_of(noun), entity.pronoun or entity.likely_pronoun} - {None}) < 2


def _could_be_called(entity: Entity, noun: str) -> bool:
    """Whether a noun not yet used for someone may be: "the bird" for a goose, "the girl" for Mia."""
    if entity.is_narrator or not _suits(noun, entity):
        return False
    is_young = noun in ("boy", "girl", "lad", "lass", "child", "kid")
    if entity.kind is None or entity.kind in cues.RELATIONS:
        # A title makes a grown-up, and a bare first name most likely a child.
        return bool(entity.names) and noun in cues.ANYBODY and (entity.human or is_young)
    if noun in cues.ANYBODY:
        return entity.human and is_young == (entity.kind in ("child", "boy", "girl", "son", "daughter"))
    is_wider = noun in cues.ANY_ANIMAL or noun in hypernyms(entity.kind)
    return not entity.human and (is_wider or {noun, entity.kind} in cues.SAME_ANIMAL)


def _others_in_clause(word: Word) -> list[Word]:
    """Return the words that cannot refer to the same one as this: its clause's subject and its conjuncts."""
    role = word.first_conjunct()
    verb = role.head.head if role.dep == "pobj" else role.head
    others = [*role.with_conjuncts(), *verb.children_by(*SUBJECT, "dobj")]
    return [other for other in others if other is not word]


def contrast(adjectives: Collection[str], others: Collection[str]) -> bool:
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
