"""From the working form to the records of a reading."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from talewright.reading import scenes
from talewright.reading.analysis import Analysis, analyse
from talewright.reading.events import events_of, modifier_of, participants
from talewright.reading.profiles import cast_members
from talewright.reading.records import Chain, Link, Quote, Reading, Sentence
from talewright.reading.syntax.words import Line, Speech, Word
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
        sentences=tuple(_sentence(line, analysis) for line in analysis.lines),
        quotes=tuple(map(_quote, analysis.speeches)),
        chains=tuple(_chains(analysis)),
    )


def _sentence(line: Line, analysis: Analysis) -> Sentence:
    clauses = analysis.clauses
    speeches = dict.fromkeys(word.speech for word in line.words if word.speech)
    return Sentence(
        text=line.text,
        events=tuple(event for word in line.words if word in clauses for event in events_of(clauses[word])),
        page=line.page,
        mentions=tuple(scenes.mentions_in(line, clauses)),
        things=tuple(scenes.things_in(line, clauses)),
        placements=tuple(scenes.placements_in(line, clauses)),
        speakers=tuple(dict.fromkeys(speaker for speech in speeches for speaker in _speakers(speech))),
        line=line,
    )


def _speakers(speech: Speech) -> list[str]:
    return [one.id for one in speech.speaker.individuals() if one.id] if speech.speaker else []


def _quote(speech: Speech) -> Quote:
    speakers = _speakers(speech)
    return Quote(
        text=speech.text, speaker=f"@{speakers[0]}" if speakers else None, sentence=speech.words[0].line.index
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
                links[entity].append(Link(verb=verb.lemma, role=role, sentence=verb.line.index))
    for entity in analysis.cast:
        if links[entity]:
            yield Chain(character=f"@{entity.id}", events=tuple(links[entity]))


@cache
def reader_version() -> str:
    files = sorted(file for file in Path(__file__).parent.rglob("*.*") if file.suffix != ".pyc")
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest() + parser.VERSION
