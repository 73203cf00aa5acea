"""From the working form to the records of a reading."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from talewright.errors import StoryError
from talewright.files.drafts import read_draft
from talewright.files.language import warn_if_not_english
from talewright.reading import cues, scenes
from talewright.reading.characters import speakers
from talewright.reading.characters.aliases import cluster_names
from talewright.reading.characters.cast import choose_cast
from talewright.reading.characters.coreference import CorefResolver
from talewright.reading.characters.speakers import find_speech_tags
from talewright.reading.document import Entity, ParsedSentence, Speech, Word
from talewright.reading.events import complements, events_of, modifier_of, participants
from talewright.reading.lexicon import hypernyms, noun_class
from talewright.reading.records import CastMember, Chain, ChainEvent, Profile, Quote, Reading, Sentence
from talewright.reading.representations import (
    REPRESENTATION_KINDS,
    Genre,
    RepresentationKind,
    RepresentedReading,
    represent,
)
from talewright.reading.syntax import nouns
from talewright.reading.syntax.clauses import Clause, find_clauses
from talewright.reading.syntax.names import is_proper_name
from talewright.reading.syntax.parsing import parse
from talewright.runtime import parser
from talewright.story import Character


def read_pages(pages: Sequence[str], cast: Sequence[Character] = ()) -> Reading:
    """Read a story into its cast, events, quotes and chains.

    Args:
        pages: The text of each page, with blank lines between paragraphs.
        cast: Characters known beforehand. They are always in the result, with their id, name, pronouns,
            art and look, and are found in the text by name, alias and kind.
    """
    analysis = analyse(pages, cast)
    return Reading(
        cast=cast_members(analysis),
        sentences=tuple(_sentence(sent, analysis) for sent in analysis.sents),
        quotes=tuple(map(_quote, analysis.speeches)),
        chains=tuple(_chains(analysis)),
    )


def _sentence(sent: ParsedSentence, analysis: Analysis) -> Sentence:
    clauses = analysis.clauses
    speeches = dict.fromkeys(word.speech for word in sent.words if word.speech)
    return Sentence(
        text=sent.text,
        events=tuple(event for word in sent.words if word in clauses for event in events_of(clauses[word])),
        page=sent.page,
        mentions=tuple(scenes.find_mentions(sent, clauses)),
        things=tuple(scenes.find_things(sent, clauses)),
        placements=tuple(scenes.find_placements(sent, clauses)),
        speakers=tuple(dict.fromkeys(speaker for speech in speeches for speaker in _speakers(speech))),
        parsed=sent,
    )


def _speakers(speech: Speech) -> list[str]:
    return [one.id for one in speech.speaker.individuals() if one.id] if speech.speaker else []


def _quote(speech: Speech) -> Quote:
    speakers = _speakers(speech)
    return Quote(
        text=speech.text, speaker=f"@{speakers[0]}" if speakers else None, sentence=speech.words[0].sent.index
    )


def _chains(analysis: Analysis) -> Iterator[Chain]:
    """Yield each character's verbs and roles, as far as they happen."""
    links = defaultdict(list)
    for verb, clause in analysis.clauses.items():
        if clause.mode != "happens" or clause.negated or clause.is_state or verb.lemma == "be":
            continue
        roles: dict[Literal["subject", "object", "modifier"], list[Word]] = {
            "subject": clause.subjects,
            "object": clause.objects,
            "modifier": modifier_of(clause)[1],
        }
        for role, words in roles.items():
            for entity in dict.fromkeys(participants(words)):
                links[entity].append(ChainEvent(verb=verb.lemma, role=role, sentence=verb.sent.index))
    for entity in analysis.cast:
        if links[entity]:
            yield Chain(character=f"@{entity.id}", events=tuple(links[entity]))


@cache
def reader_version() -> str:
    files = sorted(file for file in Path(__file__).parent.rglob("*.*") if file.suffix != ".pyc")
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest() + parser.VERSION


# MERGED Each character's entry in the cast: their names, what they do and undergo, and how they are described.

_WORN_HYPERNYMS = frozenset(
    ["clothing", "footwear", "jewelry", "spectacles", "wheelchair", "body covering", "headdress"]
)
_WORN_NOUNS = frozenset(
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
    for sent in analysis.sents:
        for word in sent.words:
            if nouns.heads_phrase(word) and not word.speech and _is_part_of_look(word.lemma):
                for entity in participants(_wearers(word, analysis)):
                    described[entity].update(_look_phrases(word))
    return tuple(
        _cast_member(
            entity,
            Profile(
                does=_by_frequency(does[entity]),
                undergoes=_by_frequency(undergoes[entity]),
                described=_by_frequency(described[entity]),
            ),
        )
        for entity in analysis.cast
    )


def _by_frequency(counts: Counter[str]) -> tuple[str, ...]:
    return tuple(word for word, _ in counts.most_common())


def _cast_member(entity: Entity, profile: Profile) -> CastMember:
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
    return None if entity.names and entity.kind in cues.ROLE_NOUNS else entity.kind


def _qualities(clause: Clause) -> Iterator[str]:
    if clause.is_state:
        yield clause.verb.lower
    elif clause.verb.lemma in cues.LINKING_VERBS:
        yield from (
            nouns.full_adjective(word)
            for word in complements(clause)
            if not word.is_noun and not word.is_pronoun
        )


@lru_cache(maxsize=50_000)
def _is_part_of_look(noun: str) -> bool:
    if noun in _WORN_NOUNS:
        return True
    return noun_class(noun) == "body" or (
        noun_class(noun) == "artifact" and not _WORN_HYPERNYMS.isdisjoint(hypernyms(noun))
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
    return clause.surface_subjects if clause and clause.mode == "happens" and not clause.negated else []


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
        and thing.lemma not in ("beard", "moustache", *_WORN_NOUNS)
    ):
        return []
    return [" ".join([*adjectives, *nouns.full_noun(thing).split()[:-1], thing.lower])]


# MERGED From drafts to cast, events, speakers and chains.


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


def read(
    draft: str | os.PathLike[str],
    *,
    events: RepresentationKind | None = None,
    split_and_prune: bool = False,
    genres: str | os.PathLike[str] | None = None,
) -> RepresentedReading:
    """Read a draft into its cast, events, quotes and chains.

    Args:
        draft: A .txt, .md or .docx file, or a book folder.
        events: Also give the events in this form, as the result's `representation`.
        split_and_prune: Represent simple clauses rather than whole sentences.
        genres: A corpus (a ROCStories table or a folder of drafts) whose topics fill a fifth slot.
    """
    if events is not None and events not in REPRESENTATION_KINDS:
        raise StoryError(
            f'There is no form of events called "{events}". Choose from {", ".join(REPRESENTATION_KINDS)}.'
        )
    source = read_draft(draft)
    text = "\n\n".join(source.pages)
    warn_if_not_english(text)
    genre = _genre(text, Path(genres)) if genres else None
    reading = read_pages(source.pages, source.book.story.cast if source.book else ())
    representation = None
    if events or split_and_prune or genre:
        representation = represent(reading, events or "words", split_and_prune=split_and_prune, genre=genre)
    return RepresentedReading(**dict(reading), representation=representation)


def _genre(text: str, path: Path) -> Genre:
    from talewright.reading.corpus.loading import load_corpus
    from talewright.runtime.progress import progress

    corpus = load_corpus(path)
    corpus.warn_of_unread()
    with progress("Finding the corpus's topics"):
        from talewright.reading.representations import GenreModel

        return GenreModel([" ".join(story.pages) for story in corpus.stories]).genre_of(text)
