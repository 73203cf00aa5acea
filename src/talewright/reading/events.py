"""Clauses as events: subject, verb, object and modifier."""

from collections.abc import Iterable, Iterator
from itertools import islice, product

from talewright.reading import cues
from talewright.reading.document import Entity, Word
from talewright.reading.lexicon import noun_class
from talewright.reading.syntax import nouns
from talewright.reading.syntax.clauses import Clause
from talewright.story import Event

# A list of subjects times a list of objects could otherwise give thousands.
_MAX_EVENTS_PER_CLAUSE = 60


def participants(words: Iterable[Word]) -> list[Entity]:
    """Return the characters that the words refer to."""
    entities = (word.entity or nouns.semantic_head(word).entity for word in words)
    return [one for entity in entities if entity for one in entity.individuals() if one.id]


def references(word: Word) -> list[str]:
    """Return "@id" for each character that the word stands for, or else its dictionary form."""
    word = word if word.entity else nouns.semantic_head(word)
    if word.entity:
        return [f"@{one.id}" if one.id else _noun_for(one, word) for one in word.entity.individuals()]
    if word.is_noun:
        return [nouns.full_noun(word)]
    return [word.lemma if word.is_verb and word.dep != "acomp" else nouns.full_adjective(word)]


def _noun_for(entity: Entity, word: Word) -> str:
    noun = word if word.is_noun else first_noun(entity)
    return nouns.full_noun(noun) if noun else entity.kind or word.lower


def first_noun(entity: Entity) -> Word | None:
    """Return the noun that introduced the entity."""
    return next((word for word in entity.mentions[:5] if word.is_noun), None)


def complements(clause: Clause) -> list[Word]:
    """Return what a linking verb says of its subject: "sad" and "tired" in "Mia was sad and tired"."""
    found = clause.verb.child("acomp", "attr", "oprd") if not clause.passive else None
    return found.with_conjuncts() if found else []


def events_of(clause: Clause) -> Iterator[Event]:
    """Yield an event for each combination of the clause's subjects, objects and modifiers."""
    verb = clause.verb
    if verb.lower == "going" and verb.child("xcomp"):
        return
    subjects = _all_references(clause.subjects)
    if clause.is_state:
        action, objects = "be", [verb.lower]
    else:
        action, objects = verb.lemma, _all_references(clause.objects) or _complement_words(clause)
    preposition, modifiers = modifier_of(clause)
    if clause.passive and (theme := verb.child("dobj")):  # "Tom was given a kite."
        objects, preposition, modifiers = _all_references(theme.with_conjuncts()), "to", clause.objects
    empty: list[str | None] = [None]
    combinations = product(subjects or empty, objects or empty, _all_references(modifiers) or empty)
    for subject, target, modifier in islice(combinations, _MAX_EVENTS_PER_CLAUSE):
        yield Event(
            subject=subject,
            verb=action,
            object=target,
            preposition=preposition,
            modifier=modifier,
            negated=clause.negated,
            mode=clause.mode,
        )


def _all_references(words: Iterable[Word]) -> list[str]:
    return list(dict.fromkeys(reference for word in words for reference in references(word)))


def _complement_words(clause: Clause) -> list[str]:
    subjects = {word.entity for word in clause.subjects}
    return [
        reference
        for word in complements(clause)
        # "Coral was a crab" says what she is, and not that she is herself.
        for reference in (
            [nouns.full_noun(word)]
            if word.entity and (word.entity in subjects or word.entity.members) and word.is_noun
            else references(word)
        )
    ]


def modifier_of(clause: Clause) -> tuple[str | None, list[Word]]:
    """Return the modifier's preposition and words: the recipient, else a place or thing, else a verb."""
    verb = clause.verb
    if recipient := verb.child("dative"):
        target = recipient.child("pobj")
        return (recipient.lower, target.with_conjuncts()) if target else ("to", recipient.with_conjuncts())
    phrases = [phrase for phrase in prepositional_phrases(verb) if phrase[1].lemma != "time"]
    for complement in verb.children_by("acomp"):
        phrases = [*prepositional_phrases(complement), *phrases]
    phrases.sort(key=lambda phrase: (noun_class(phrase[1].lemma) == "time", phrase[1].index < verb.index))
    if phrases:
        return phrases[0][0], phrases[0][1].with_conjuncts()
    particle = verb.child("prt")
    adverbs = verb.children_by("advmod", "npadvmod")
    direction = next((word for word in adverbs if word.lower in cues.DIRECTIONS), None)
    other = verb.child("xcomp", "ccomp") or direction
    return particle.lower if particle else None, [other] if other else []


def prepositional_phrases(head: Word) -> Iterator[tuple[str, Word]]:
    """Yield each preposition under the word, with its object. "On top of" and "out of" count as one."""
    for child in head.children:
        if child.dep not in ("prep", "advmod", "prt") and not (child.dep == "agent" and head.child("nsubj")):
            continue
        for word in child.with_conjuncts():
            preposition, target = word.lower, word.child("pobj")
            if target is None and (inner := word.child("prep")):
                is_compound = inner.lower == "of" or word.lower in ("next", "close")
                preposition = f"{word.lower} {inner.lower}" if is_compound else inner.lower
                target = inner.child("pobj")
            of = target.child("prep") if target and target.lower in ("top", "front") else None
            if target and of and of.lower == "of":
                preposition, target = "on" if target.lower == "top" else "in front of", of.child("pobj")
            if target:
                yield preposition, target
