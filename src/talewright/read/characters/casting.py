"""Which of those mentioned are the story's characters, how much they matter, and what they are called."""

from collections import Counter
from collections.abc import Mapping

from talewright.read import cues
from talewright.read.characters.entities import Entity
from talewright.read.syntax import nouns
from talewright.read.syntax.clauses import Clause, clause_around, is_denied
from talewright.read.syntax.words import SUBJECT, Word
from talewright.story import character_id


def choose_cast(entities: list[Entity], clauses: Mapping[Word, Clause]) -> list[Entity]:
    """Return the characters, the most important first, each with an id."""
    cast = [entity for entity in entities if not entity.members and _is_character(entity, clauses)]
    shared = Counter(
        member
        for group in {word.entity: None for verb in clauses for word in clauses[verb].topics}
        if group and group.members
        for member in group.individuals()
        for _ in group.mentions
    )
    opening = min((entity for entity in cast if entity.mentions), key=_entrance, default=None)
    cast.sort(
        key=lambda entity: -(_weight(entity) + 0.5 * shared[entity]) * (1.3 if entity is opening else 1)
    )
    taken = {entity.given.id for entity in cast if entity.given}
    repeats: Counter[str] = Counter()
    for entity in cast:
        if entity.given:
            entity.id = entity.given.id
            continue
        stem = _id_stem(entity)
        repeats[stem] += 1
        entity.id = character_id(stem if repeats[stem] == 1 else f"{stem} {repeats[stem]}", taken)
        taken.add(entity.id)
    return cast


def _is_character(entity: Entity, clauses: Mapping[Word, Clause]) -> bool:
    if entity.given or entity.names or entity.speaks:
        return True
    told = [word for word in entity.mentions if _is_real(word, clauses)]
    if entity.is_narrator or not told:
        return entity.is_narrator
    acts = sum(word.first_conjunct().dep in SUBJECT or word.head.child("expl") is not None for word in told)
    if entity.kind in cues.RELATIONS - {"friend", "neighbour", "neighbor", "stranger", "visitor"}:
        return acts > 1
    if entity.count not in (1, 2, 3):
        return acts > 1 or (entity.human and acts > 0 and any(map(nouns.is_definite, told)))
    if entity.human:
        return acts > 0 or len(told) > 1 or entity.count == 1
    return acts > 0 or len(told) > 1 and entity.pronoun in ("he", "she") or len(told) > 2


def _is_real(word: Word, clauses: Mapping[Word, Clause]) -> bool:
    """Whether the narration puts someone in the story, and does not deny them or compare with them."""
    if (
        word.speech
        or is_denied(word)
        or word.first_conjunct().head.lower in ("like", "as", "than")
        and word.dep == "pobj"
    ):
        return False
    if not word.is_noun or nouns.is_definite(word):
        return True
    clause = clause_around(word, clauses)
    if word.dep == "attr" and not word.head.child("expl") and word.head.lemma != "be":
        return False
    return clause is None or (
        clause.mode == "happens" and not (clause.verb.lemma in cues.SEEKING and word in clause.objects)
    )


def _weight(entity: Entity) -> float:
    weight = sum(
        0.3 if word.speech else 1.0 if word.first_conjunct().dep in SUBJECT else 0.6
        for word in entity.mentions
    )
    return weight * (1.2 if entity.names or entity.given else 1 if entity.count == 1 else 0.7)


def _entrance(entity: Entity) -> tuple[int, int]:
    return min((word.line.index, word.index) for word in entity.mentions)


def _id_stem(entity: Entity) -> str:
    if entity.names:
        return proper_name(entity)
    return "narrator" if entity.is_narrator else _own_phrase(entity)


def proper_name(entity: Entity) -> str:
    return entity.names.most_common(1)[0][0]


def display_name(entity: Entity) -> str:
    """Return "Mia", "the crab" or "Mia's mother"."""
    if entity.given:
        return entity.given.name
    if entity.names:
        return proper_name(entity)
    if entity.is_narrator:
        return "the narrator"
    owners = entity.owner.individuals() if entity.owner else []
    if len(owners) == 1 and (owners[0].names or owners[0].given):
        return f"{display_name(owners[0])}'s {_own_phrase(entity)}"
    return f"the {_own_phrase(entity)}"


def _own_phrase(entity: Entity) -> str:
    """Return the noun that first brought them in, with any adjective that tells them from their like."""
    word = next((word for word in entity.mentions if word.is_noun), None)
    if word is None:
        return entity.kind or "character"
    telling = [
        adjective
        for adjective in nouns.adjectives_of(word)
        if any(adjective in row for rows in cues.CONTRASTS[1:] for row in rows)
    ]
    return " ".join([*telling[:1], *nouns.full_noun(word).split()[:-1], word.lower])
