"""Scoring the cast, the speakers and event triggers against the annotations of LitBank's novels."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from talewright.errors import StoryError, warn
from talewright.reading.document import Entity
from talewright.reading.reader import analyse
from talewright.research.datasets import litbank
from talewright.research.datasets.litbank import GoldMention, Span
from talewright.research.job import EvalRequest
from talewright.research.jobs.reading.realis import load_model, triggers_by_model, triggers_by_rule
from talewright.research.metrics.scores import MatchCounts
from talewright.research.splits import is_in_half
from talewright.runtime.parser import load_full_parser

# A character, as the offset of the last letter of each word or name that stands for them.
Offsets = list[int]


class Attribution(NamedTuple):
    range: Span
    speaker: Offsets


def _list_documents(request: EvalRequest, layer: litbank.Layer) -> tuple[Path, list[str]]:
    root = request.require_data("LitBank's folder")
    return root, [name for name in litbank.list_documents(root, layer) if is_in_half(name, request.split)]


def count_cast(request: EvalRequest) -> Iterator[MatchCounts]:
    """Yield the match counts for each document.

    A character is right if one of their names lies in a name of a gold character whom no other has claimed,
    so splitting one in two costs precision, and merging two costs recall.
    """
    root, documents = _list_documents(request, "coref")
    for document in documents:
        passage, mentions = litbank.read_mentions(root, document)
        names = [mention for mention in mentions if mention.is_person and mention.is_name]
        unclaimed = {mention.entity for mention in names}
        wanted = len(unclaimed)
        cast = CAST_METHODS[request.method](passage.text)
        for offsets in sorted(cast, key=len, reverse=True):
            unclaimed.discard(
                _gold_entity(offsets, [name for name in names if name.entity in unclaimed]) or ""
            )
        yield MatchCounts(document, wanted - len(unclaimed), len(cast), wanted)


def count_speakers(request: EvalRequest) -> Iterator[MatchCounts]:
    """Yield the match counts for each gold quotation. One that is missed or has no speaker is wrong."""
    root, documents = _list_documents(request, "quotations")
    for document in documents:
        passage, quotes = litbank.read_quotes(root, document)
        annotated, mentions = litbank.read_mentions(root, document)
        if annotated.text != passage.text:
            raise StoryError(f"{document} has different texts in coref and quotations. Get LitBank again.")
        found = SPEAKER_METHODS[request.method](passage.text) if quotes else []
        for quote in quotes:
            best = max(found, key=lambda one: _overlap(one.range, quote.range), default=None)
            is_found = best and _overlap(best.range, quote.range) > 0
            speaker = _gold_entity(best.speaker, mentions) if best and is_found else None
            yield MatchCounts(document, int(speaker == quote.speaker))


def _overlap(one: Span, other: Span) -> int:
    return min(one[1], other[1]) - max(one[0], other[0])


def _gold_entity(offsets: Offsets, mentions: Sequence[GoldMention]) -> str | None:
    """Return the gold entity that most offsets refer to, each by the smallest mention around it."""
    votes: Counter[str] = Counter()
    for offset in offsets:
        if around := [mention for mention in mentions if mention.range[0] <= offset < mention.range[1]]:
            votes[min(around, key=lambda mention: mention.range[1] - mention.range[0]).entity] += 1
    return votes.most_common(1)[0][0] if votes else None


def _offsets(entity: Entity) -> Offsets:
    """Return the offsets that identify the entity: its names, else its nouns, else the narrator's "I"."""
    names = [word for word in entity.mentions if word.is_name]
    nouns = [word for word in entity.mentions if word.is_noun]
    return [word.end - 1 for word in names or nouns or (entity.mentions if entity.is_narrator else ())]


def cast_by_name_evidence(text: str) -> list[Offsets]:
    return [_offsets(entity) for entity in analyse([text]).cast if entity.names]


def speakers_by_turn_taking(text: str) -> list[Attribution]:
    return [
        Attribution(
            (speech.start, speech.end), _offsets(speech.speaker.individuals()[0]) if speech.speaker else []
        )
        for speech in analyse([text]).speeches
    ]


def naive_cast(text: str) -> list[Offsets]:
    """Each different string that stock spaCy calls a person."""
    cast = defaultdict(list)
    for name, offset in _spacy_people(text):
        cast[name].append(offset)
    return list(cast.values())


def naive_speakers(text: str) -> list[Attribution]:
    """The nearest person that stock spaCy finds outside quotation marks."""
    quotes = [match.span() for match in re.finditer(r'“[^“”]*”|"[^"]*"|‘[^‘]*?’(?!\w)', text)]
    people = [
        offset for _, offset in _spacy_people(text) if not any(start <= offset < end for start, end in quotes)
    ]
    return [
        Attribution((start, end), sorted(people, key=lambda offset: max(start - offset, offset - end))[:1])
        for start, end in quotes
    ]


def _spacy_people(text: str) -> list[tuple[str, int]]:
    names = (entity for entity in load_full_parser()(text).ents if entity.label_ == "PERSON")
    bare = (name[:-1] if name[-1].tag_ == "POS" and len(name) > 1 else name for name in names)
    return [(name.text, name.end_char - 1) for name in bare]


CAST_METHODS: dict[str, Callable[[str], list[Offsets]]] = {
    "name-evidence": cast_by_name_evidence,
    "naive": naive_cast,
}
SPEAKER_METHODS: dict[str, Callable[[str], list[Attribution]]] = {
    "turn-taking": speakers_by_turn_taking,
    "naive": naive_speakers,
}


def count_triggers(request: EvalRequest) -> Iterator[MatchCounts]:
    """Yield the match counts for each sentence. A token is found if a trigger starts in it."""
    root, documents = _list_documents(request, "events")
    if request.method == "logistic":
        documents = _exclude_training_documents(documents, split_is_given=request.split is not None)
    for document in documents:
        passage, wanted = litbank.read_events(root, document)
        starts = TRIGGER_METHODS[request.method](passage.text)
        for sentence in passage.sentences:
            found = {token for token in sentence if not starts.isdisjoint(range(*token))}
            yield MatchCounts(document, len(found & wanted), len(found), len(wanted.intersection(sentence)))


def _exclude_training_documents(documents: list[str], split_is_given: bool) -> list[str]:
    """Leave out what the model was trained on, unless a split asks for it; either way, say so."""
    unseen = [name for name in documents if name not in load_model()["card"]["trained_on"]]
    if seen := len(documents) - len(unseen):
        consequence = "so this score flatters it" if split_is_given else "and they are left out"
        warn(f"The model was trained on {seen} of these documents, {consequence}.")
    return documents if split_is_given else unseen


def naive_triggers(text: str) -> set[int]:
    """Every verb that stock spaCy finds."""
    return {token.idx for token in load_full_parser()(text, disable=["ner"]) if token.pos_ == "VERB"}


TRIGGER_METHODS: dict[str, Callable[[str], set[int]]] = {
    "logistic": lambda text: {word.start for word in triggers_by_model(analyse([text]))},
    "realis-rule": lambda text: {word.start for word in triggers_by_rule(analyse([text]))},
    "naive": naive_triggers,
}
