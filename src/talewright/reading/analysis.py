"""The steps of reading, in order. Their result is the working form that records and scores are made from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from talewright.reading import cues
from talewright.reading.characters import speakers
from talewright.reading.characters.casting import choose_cast
from talewright.reading.characters.coreference import Resolver
from talewright.reading.characters.entities import Entity
from talewright.reading.characters.naming import name_characters
from talewright.reading.characters.tags import find_tags
from talewright.reading.lexicon import noun_class
from talewright.reading.syntax.clauses import Clause, find_clauses
from talewright.reading.syntax.parsing import parse
from talewright.reading.syntax.words import Line, Speech, Word
from talewright.story import Character


@dataclass(frozen=True)
class Analysis:
    lines: list[Line]
    speeches: list[Speech]
    clauses: Mapping[Word, Clause]
    cast: list[Entity]
    """The most important first."""


def analyse(pages: Sequence[str], cast: Sequence[Character] = ()) -> Analysis:
    lines, speeches = parse(pages, cast)
    clauses = {verb: clause for line in lines for verb, clause in find_clauses(line).items()}
    tags = find_tags(speeches, lines, clauses)
    named = name_characters(lines, cast)
    kinds = {noun for entity in named for noun in entity.nouns}
    resolver = Resolver(named, frozenset(kinds | _personified(clauses.values(), set(tags.values()))))
    for line in lines:
        resolver.read(line)
    speakers.attribute(speeches, tags, lines, clauses)
    return Analysis(lines, speeches, clauses, choose_cast(resolver.entities, clauses))


def _personified(clauses: Iterable[Clause], tags: set[Clause]) -> set[str]:
    """Return the nouns for things that speak, think or feel in this text, such as a lonely cloud."""
    nouns = set()
    for clause in clauses:
        verb = clause.verb
        if verb.speech or not clause.stated:
            continue
        feels = any(word.lower in cues.MOODS for word in verb.children_by("acomp"))
        speaks = clause in tags and verb.lemma in cues.SPEAKING
        for word in clause.subjects:
            is_moody = any(child.lower in cues.MOODS for child in word.children)
            acts = (feels or is_moody or verb.lemma in cues.THINKING) and word.tag == "NN"
            if (
                word.is_noun
                and not word.is_name
                and (acts or speaks)
                and noun_class(word.lemma) in (*cues.CAN_COME_ALIVE, None)
            ):
                nouns.add(word.lemma)
    return nouns - cues.NOT_THINGS
