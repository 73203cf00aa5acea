"""The steps of reading, in order. Their result is the working form that records and scores are made from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from talewright.reading import cues
from talewright.reading.characters import speakers
from talewright.reading.characters.aliases import cluster_names
from talewright.reading.characters.cast import choose_cast
from talewright.reading.characters.coreference import CorefResolver
from talewright.reading.characters.speakers import find_speech_tags
from talewright.reading.document import Entity, ParsedSentence, Speech, Word
from talewright.reading.lexicon import noun_class
from talewright.reading.syntax.clauses import Clause, find_clauses
from talewright.reading.syntax.parsing import parse
from talewright.story import Character


@dataclass(frozen=True)
class Analysis:
    sents: list[ParsedSentence]
    speeches: list[Speech]
    clauses: Mapping[Word, Clause]
    cast: list[Entity]
    """The most important first."""


def analyse(pages: Sequence[str], cast: Sequence[Character] = ()) -> Analysis:
    sents, speeches = parse(pages, cast)
    clauses = {verb: clause for sent in sents for verb, clause in find_clauses(sent).items()}
    tags = find_speech_tags(speeches, sents, clauses)
    named = cluster_names(sents, cast)
    kinds = {noun for entity in named for noun in entity.nouns}
    resolver = CorefResolver(
        named, frozenset(kinds | _personified_nouns(clauses.values(), set(tags.values())))
    )
    for sent in sents:
        resolver.resolve(sent)
    speakers.attribute_speakers(speeches, tags, sents, clauses)
    return Analysis(sents, speeches, clauses, choose_cast(resolver.entities, clauses))


def _personified_nouns(clauses: Iterable[Clause], tags: set[Clause]) -> set[str]:
    """Return the nouns for things that speak, think or feel in this text, such as a lonely cloud."""
    nouns = set()
    for clause in clauses:
        verb = clause.verb
        if verb.speech or not clause.explicit_subject:
            continue
        feels = any(word.lower in cues.EMOTION_ADJECTIVES for word in verb.children_by("acomp"))
        speaks = clause in tags and verb.lemma in cues.SPEECH_VERBS
        for word in clause.subjects:
            is_moody = any(child.lower in cues.EMOTION_ADJECTIVES for child in word.children)
            acts = (feels or is_moody or verb.lemma in cues.MENTAL_VERBS) and word.tag == "NN"
            if (
                word.is_noun
                and not word.is_name
                and (acts or speaks)
                and noun_class(word.lemma) in (*cues.PERSONIFIABLE_CLASSES, None)
            ):
                nouns.add(word.lemma)
    return nouns - cues.INDEFINITES
