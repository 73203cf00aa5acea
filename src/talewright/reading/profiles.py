"""Each character's entry in the cast: their names, what they do and undergo, and how they are described."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

from talewright.reading import cues
from talewright.reading.analysis import Analysis
from talewright.reading.characters.entities import Entity
from talewright.reading.events import complements, participants
from talewright.reading.lexicon import hypernyms, noun_class
from talewright.reading.records import CastMember, Profile
from talewright.reading.syntax import nouns
from talewright.reading.syntax.capitals import is_proper_name
from talewright.reading.syntax.clauses import Clause
from talewright.reading.syntax.words import Word

_WORN = frozenset(
    ["clothing", "footwear", "jewelry", "spectacles", "wheelchair", "body covering", "headdress"]
)
_ALSO_WORN = frozenset(
    ["glasses", "wheelchair", "hijab", "headscarf", "braid", "pigtail", "ponytail", "curl", "crown"]
)


def cast_members(analysis: Analysis) -> tuple[CastMember, ...]:
    does: defaultdict[Entity, Counter[str]] = defaultdict(Counter)
    undergoes: defaultdict[Entity, Counter[str]] = defaultdict(Counter)
    described = {entity: Counter(entity.adjectives) for entity in analysis.cast}
    for clause in analysis.clauses.values():
        if clause.mode != "happens" or clause.negated:
            continue
        qualities = list(_qualities(clause))
        for entity in participants(clause.subjects):
            described[entity].update(qualities)
            if not qualities and clause.verb.lemma != "be":
                does[entity][clause.verb.lemma] += 1
        for entity in participants(clause.objects):
            undergoes[entity][clause.verb.lemma] += 1
    for line in analysis.lines:
        for word in line.words:
            if nouns.heads_phrase(word) and not word.speech and _is_part_of_look(word.lemma):
                for entity in participants(_wearers(word, analysis)):
                    described[entity].update(_look_phrases(word))
    return tuple(
        _member(
            entity,
            Profile(
                does=_ranked(does[entity]),
                undergoes=_ranked(undergoes[entity]),
                described=_ranked(described[entity]),
            ),
        )
        for entity in analysis.cast
    )


def _ranked(counts: Counter[str]) -> tuple[str, ...]:
    return tuple(word for word, _ in counts.most_common())


def _member(entity: Entity, profile: Profile) -> CastMember:
    name = entity.name
    given = dict(iter(entity.given or ()))
    phrases = [
        f"the {word.lower}"
        for word in entity.mentions
        if not word.is_name and not word.speech and nouns.article_of(word) == "the"
    ]
    aliases = dict.fromkeys([*given.get("aliases", ()), *entity.names, *phrases])
    pronoun = "they" if entity.count != 1 else entity.pronoun or entity.likely_pronoun
    return CastMember.model_validate(
        given
        | {
            "id": entity.id,
            "name": name,
            "aliases": tuple(alias for alias in aliases if alias != name),
            "kind": given.get("kind") or _kind(entity),
            "pronouns": given.get("pronouns") or pronoun,
            "profile": profile,
            "named": bool(entity.names) or is_proper_name(name),
            "count": entity.count,
        }
    )


def _kind(entity: Entity) -> str | None:
    """Return the kind with its compound, if the text gives one: "polar bear", "teddy bear"."""
    for word in entity.mentions[:5]:
        if word.lemma == entity.kind and noun_class(compound := nouns.full_noun(word)):
            return compound
    return None if entity.names and entity.kind in cues.RELATIONS else entity.kind


def _qualities(clause: Clause) -> Iterator[str]:
    if clause.is_state:
        yield clause.verb.lower
    elif clause.verb.lemma in cues.LINKING:
        yield from (
            nouns.hyphenated(word) for word in complements(clause) if not word.is_noun and not word.is_pronoun
        )


@lru_cache(maxsize=50_000)
def _is_part_of_look(noun: str) -> bool:
    if noun in _ALSO_WORN:
        return True
    return noun_class(noun) == "body" or (
        noun_class(noun) == "artifact" and not _WORN.isdisjoint(hypernyms(noun))
    )


def _wearers(thing: Word, analysis: Analysis) -> list[Word]:
    """Return who has this feature or wears this garment."""
    role = thing.first_conjunct()
    if owner := thing.child("poss") or role.child("poss"):
        return [owner]
    verb = role.head
    if role.dep == "pobj" and role.head.lower in ("with", "in"):
        verb = role.head.head
        if not verb.is_verb or verb.lemma == "name":
            return [verb.head if verb.is_verb else verb]
        if role.head.lower == "with" or verb.lemma not in ("dress", "be", "sit"):
            return []
    elif (
        not (verb.lemma in ("have", "wear") or (verb.lemma == "put" and verb.child("prt")))
        or role.dep != "dobj"
    ):
        return []
    clause = analysis.clauses.get(verb)
    return clause.topics if clause and clause.mode == "happens" and not clause.negated else []


def _look_phrases(thing: Word) -> list[str]:
    """Return "curly hair" for "her curly hair" or "her hair was curly"; nothing for "her hand"."""
    adjectives = nouns.adjectives_of(thing)
    if thing.dep == "nsubj" and thing.head.lemma == "be" and not thing.head.child("neg"):
        adjectives += [
            word.lower for first in thing.head.children_by("acomp") for word in first.with_conjuncts()
        ]
    if (
        not adjectives
        and noun_class(thing.lemma) == "body"
        and thing.lemma not in ("beard", "moustache", *_ALSO_WORN)
    ):
        return []
    return [" ".join([*adjectives, *nouns.full_noun(thing).split()[:-1], thing.lower])]
