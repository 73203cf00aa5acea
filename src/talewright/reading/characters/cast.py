"""Which of those mentioned are the story's characters, how much they matter, and what they are called."""

from collections import Counter
from collections.abc import Mapping

from talewright.reading import cues
from talewright.reading.document import SUBJECT_DEPS, Entity, Word
from talewright.reading.syntax import nouns
from talewright.reading.syntax.clauses import Clause, enclosing_clause, is_negated_noun
from talewright.story import character_id


def choose_cast(entities: list[Entity], clauses: Mapping[Word, Clause]) -> list[Entity]:
    """Return the characters, the most important first, each with an id."""
    cast = [entity for entity in entities if not entity.members and _is_character(entity, clauses)]
    shared = Counter(
        member
        for group in {word.entity: None for verb in clauses for word in clauses[verb].surface_subjects}
        if group and group.members
        for member in group.individuals()
        for _ in group.mentions
    )
    opening = min((entity for entity in cast if entity.mentions), key=_first_position, default=None)
    cast.sort(
        key=lambda entity: -(_importance(entity) + 0.5 * shared[entity]) * (1.3 if entity is opening else 1)
    )
    _assign_ids(cast)
    return cast


def _is_character(entity: Entity, clauses: Mapping[Word, Clause]) -> bool:
    if entity.given or entity.names or entity.speaks:
        return True
    told = [word for word in entity.mentions if _is_real(word, clauses)]
    if entity.is_narrator or not told:
        return entity.is_narrator
    acts = sum(
        word.first_conjunct().dep in SUBJECT_DEPS or word.head.child("expl") is not None for word in told
    )
    if entity.kind in cues.ROLE_NOUNS - {"friend", "neighbour", "neighbor", "stranger", "visitor"}:
        return acts > 1
    if entity.count not in (1, 2, 3):
        return acts > 1 or (entity.human and acts > 0 and any(map(nouns.is_definite, told)))
    if entity.human:
        is_met = told[0].dep in ("dobj", "dative") or nouns.is_definite(told[0])
        return acts > 0 or len(told) > 1 or is_met or entity.pronoun is not None
    return acts > 0 or (entity.count == 1 and (len(told) > 1 or entity.owner is not None))


def _is_real(word: Word, clauses: Mapping[Word, Clause]) -> bool:
    """Whether the narration puts someone in the story, and does not deny them or compare with them."""
    if (
        word.speech
        or is_negated_noun(word)
        or (word.first_conjunct().head.lower in ("like", "as", "than") and word.dep == "pobj")
    ):
        return False
    if not word.is_noun or nouns.is_definite(word):
        return True
    clause = enclosing_clause(word, clauses)
    if word.dep == "attr" and not word.head.child("expl") and word.head.lemma != "be":
        return False
    return clause is None or (
        clause.mode == "happens" and not (clause.verb.lemma in cues.SEEKING_VERBS and word in clause.objects)
    )


def _importance(entity: Entity) -> float:
    weight = sum(
        0.3 if word.speech else 1.0 if word.first_conjunct().dep in SUBJECT_DEPS else 0.6
        for word in entity.mentions
    )
    return weight * (1.2 if entity.names or entity.given else 1 if entity.count == 1 else 0.7)


def _first_position(entity: Entity) -> tuple[int, int]:
    return min((word.sent.index, word.index) for word in entity.mentions)


def _assign_ids(cast: list[Entity]) -> None:
    """Give each an id and a name to show: "Mia", "the crab", "Mia's mother", "the old man"."""
    taken = {entity.given.id for entity in cast if entity.given}
    nameless = [entity for entity in cast if not (entity.given or entity.names or entity.is_narrator)]
    alike = Counter(map(_introducing_noun, nameless))
    numbers: Counter[str] = Counter()
    for entity in sorted(cast, key=lambda entity: not (entity.given or entity.names)):
        if entity.given:
            entity.id, entity.name = entity.given.id, entity.given.name
            continue
        if entity.names:
            stem = entity.name = entity.names.most_common(1)[0][0]
        else:
            stem = "narrator" if entity.is_narrator else _introducing_noun(entity)
            if alike[stem] > 1 and entity.adjectives:
                stem = f"{next(iter(entity.adjectives))} {stem}"
            owners = entity.owner.individuals() if entity.owner else []
            is_owned = len(owners) == 1 and owners[0].names and owners[0].name
            entity.name = f"{owners[0].name}'s {stem}" if is_owned else f"the {stem}"
        numbers[stem] += 1
        entity.id = character_id(stem if numbers[stem] == 1 else f"{stem} {numbers[stem]}", taken)
        taken.add(entity.id)


def _introducing_noun(entity: Entity) -> str:
    """Return the noun that first brought them in."""
    word = next(
        (word for word in entity.mentions if word.is_noun and nouns.partitive_whole(word) is None), None
    )
    return " ".join([*nouns.full_noun(word).split()[:-1], word.lower]) if word else entity.kind or "character"
