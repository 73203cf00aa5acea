"""Split-and-prune: a sentence as simple clauses, without their prepositional phrases."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Literal

from talewright.reading.document import SUBJECT_DEPS, ParsedSentence, Word
from talewright.reading.events import events_of, modifier_of
from talewright.reading.syntax.clauses import Clause, find_clauses
from talewright.story import Event

Cut = Literal["sentences", "clauses", "pruned"]
"""Whole sentences, their clauses, or those without their prepositional phrases."""

_SUBORDINATE = ("advcl", "ccomp", "relcl", "parataxis")
_BASE_FORMS = ("VB", "VBP")
_RELATIVE = ("who", "whom", "which", "that")
_SET_OFF = frozenset(',;:—–-"()…') | {"--", "..."}


@dataclass(frozen=True)
class Unit:
    """The words of a sentence or clause, and their events."""

    words: list[Word]
    events: tuple[Event, ...]


def split(line: ParsedSentence, *, prune: bool) -> Iterator[Unit]:
    """Yield the sentence's clauses in order. One that shares its subject is given a copy of it."""
    clauses = find_clauses(line)
    heads = dict.fromkeys(word for word in line.words if _starts_clause(word, clauses))
    for head in heads:
        phrase = _phrase(head, heads, prune=prune)
        own = _trimmed([word for word in phrase if not _links_clauses(word, head, heads)])
        if not own:
            continue
        words = _completed(head, own, clauses, heads)
        events = (event for word in own if word in clauses for event in _pruned_events(clauses[word], own))
        yield Unit(words, tuple(dict.fromkeys(events)))


def _starts_clause(word: Word, clauses: Container[Word]) -> bool:
    if word.head is word:
        return True
    if word not in clauses:
        return False
    has_tense = any(
        verb.tag in ("VBD", "VBZ", "VBP", "MD") for verb in (word, *word.children_by("aux", "auxpass"))
    )
    if word.dep == "conj":
        first = word.first_conjunct()
        if first is word:  # Joined to a noun or an adjective.
            return has_tense
        if word.tag in _BASE_FORMS and not word.child(*SUBJECT_DEPS, "aux"):
            # "Did not eat or sleep" is two clauses, but "wanted to sing and dance" is one.
            return first.tag in _BASE_FORMS and _starts_clause(first, clauses)
        return has_tense or _starts_clause(first, clauses)
    return word.dep in _SUBORDINATE and has_tense


def _phrase(head: Word, heads: Container[Word], *, prune: bool = True) -> list[Word]:
    """Return the words under the head, but for other clauses, and any phrases that are pruned."""
    words = [head]
    for word in words:
        words += [
            child for child in word.children if child not in heads and not (prune and _is_pruned(child))
        ]
    return sorted(words, key=lambda word: word.index)


def _is_pruned(word: Word) -> bool:
    # A passive's "by the dog" stays: it is the event's subject.
    return word.dep == "prep" or (word.dep == "dative" and word.child("pobj") is not None)


def _links_clauses(word: Word, head: Word, heads: Container[Word]) -> bool:
    if word.head is not head or word is head:
        return False
    if word.dep == "cc":
        return all(other in heads for other in head.children_by("conj"))
    return word.dep == "mark" or (word.tag == "WRB" and head.dep in ("advcl", "relcl"))


def _trimmed(words: list[Word]) -> list[Word]:
    """Drop the commas and stops that belonged to what was cut away."""
    kept: list[Word] = []
    for word, following in zip(words, [*words[1:], None], strict=True):
        joins_neighbours = (
            following is not None and bool(kept) and kept[-1].index + 1 == word.index == following.index - 1
        )
        is_mark = word.text in _SET_OFF or word.tag in (".", "``", "''")
        if not is_mark or (joins_neighbours and word.text != '"'):
            kept.append(word)
    return kept


def _completed(
    head: Word, own: list[Word], clauses: dict[Word, Clause], heads: Container[Word]
) -> list[Word]:
    """Supply what the clause took from its neighbour: the noun for "who", or a subject and auxiliaries."""
    if head.dep == "relcl" and own[0].lower in _RELATIVE:
        antecedent = _trimmed(_phrase(head.head, heads))
        return antecedent + own[1:] if own[0].dep in SUBJECT_DEPS else own[1:] + antecedent
    if head.dep != "conj" or head.child(*SUBJECT_DEPS) or head not in clauses:
        return own
    donor = next((above for above in head.ancestors() if above.child(*SUBJECT_DEPS)), None)
    if donor is None:
        return own
    shares_auxiliaries = head.tag in ("VB", "VBG", "VBN") and not head.child("aux", "auxpass")
    roles = (*SUBJECT_DEPS, "aux", "auxpass", "neg") if shares_auxiliaries else SUBJECT_DEPS
    borrowed = [word for child in donor.children_by(*roles) for word in _phrase(child, heads)]
    if not clauses[head].negated:
        borrowed = [word for word in borrowed if word.dep != "neg"]
    if donor.dep == "relcl" and borrowed and borrowed[0].lower in _RELATIVE:
        borrowed[:1] = _phrase(donor.head, heads)
    return _trimmed(borrowed) + own


def _pruned_events(clause: Clause, words: list[Word]) -> Iterator[Event]:
    has_modifier = all(word in words for word in modifier_of(clause)[1])
    for event in events_of(clause):
        yield event if has_modifier else event.replace(preposition=None, modifier=None)
