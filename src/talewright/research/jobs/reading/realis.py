"""Realis event triggers: words for something that really happens, unlike states, habits and wishes.

`triggers_by_rule` decides from the clause alone. `triggers_by_model` is a logistic regression over that
rule, the word's class and the sentences around it. scripts/train_realis.py fits realis.json, whose keys
are the feature names here.
"""

import json
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from talewright.reading import cues
from talewright.reading.document import ParsedSentence, Word
from talewright.reading.lexicon import frequency, hypernyms, noun_class, verb_class
from talewright.reading.reader import Analysis
from talewright.reading.syntax.clauses import Clause, enclosing_clause, is_habitual

Features = dict[str, float]

_EVENT_CLASSES = ("act", "event", "communication", "feeling", "phenomenon", "process")
_CONTEXT_SENTENCES = 3


class _SentenceStats(NamedTuple):
    """Counts that tell a scene, which has events and speech, from a summary."""

    past_events: int
    clauses: int
    has_speech: bool
    habits: int


@cache
def load_model() -> dict[str, Any]:
    model: dict[str, Any] = json.loads(files(__package__).joinpath("realis.json").read_bytes())
    return model


def triggers_by_model(analysis: Analysis) -> Iterator[Word]:
    weights, threshold = load_model()["weights"], load_model()["threshold"]
    for word, features in candidates(analysis):
        if sum(weights.get(name, 0) * value for name, value in features.items()) > threshold:
            yield word


def triggers_by_rule(analysis: Analysis) -> Iterator[Word]:
    return (verb for verb, clause in analysis.clauses.items() if _is_realis(clause))


def _is_realis(clause: Clause | None) -> bool:
    if clause is None or clause.mode != "happens" or clause.negated:
        return False
    verb = clause.verb
    return (
        verb.tag in ("VBD", "VBG", "VBN") and verb.lemma not in cues.STATIVE_VERBS and not is_habitual(verb)
    )


def candidates(analysis: Analysis) -> Iterator[tuple[Word, Features]]:
    """Yield each verb and each noun that could be an event, with its features."""
    sentence_stats = [_sentence_stats(sent, analysis) for sent in analysis.sents]
    for sent, own in zip(analysis.sents, sentence_stats, strict=True):
        window = sentence_stats[max(sent.index - _CONTEXT_SENTENCES, 0) : sent.index + _CONTEXT_SENTENCES + 1]
        context = {
            "moments near": sum(stats.past_events for stats in window)
            / (1 + sum(stats.clauses for stats in window)),
            "speech near": sum(stats.has_speech for stats in window) / len(window),
            "habits near": min(sum(stats.habits for stats in window), 5) / 5,
            "habit here": min(own.habits, 1),
            "speech here": float(own.has_speech),
            "length": min(len(sent.words), 80) / 80,
        }
        for word in sent.words:
            if word in analysis.clauses:
                yield word, context | dict.fromkeys(_verb_features(analysis.clauses[word]), 1)
            elif _may_be_event(word):
                yield word, context | dict.fromkeys(_noun_features(word, analysis), 1)


def _may_be_event(word: Word) -> bool:
    is_head = word.is_noun and not word.is_name and word.dep != "compound"
    return is_head and noun_class(word.lemma) in _EVENT_CLASSES


def _sentence_stats(sent: ParsedSentence, analysis: Analysis) -> _SentenceStats:
    narration = [word for word in sent.words if not word.speech]
    clauses = [analysis.clauses[word] for word in narration if word in analysis.clauses]
    return _SentenceStats(
        past_events=sum(_is_realis(clause) and clause.verb.tag == "VBD" for clause in clauses),
        clauses=len(clauses),
        has_speech=len(narration) < len(sent.words),
        habits=sum(
            word.lower in cues.HABITUAL_WORDS or word.lower in ("would", "used", "years")
            for word in narration
        ),
    )


def _verb_features(clause: Clause) -> list[str]:
    verb = clause.verb
    kind = verb_class(verb.lemma) or ""
    flags = {
        "verb": True,
        "rule": _is_realis(clause),
        "negated": clause.negated,
        "stative": verb.lemma in cues.STATIVE_VERBS or clause.is_state,
        "habitual": is_habitual(verb),
        "speaking": verb.lemma in cues.SPEECH_VERBS,
        "passive": clause.passive,
        "particle": verb.child("prt") is not None,
        "past in speech": verb.speech is not None and verb.tag in ("VBD", "VBN"),
    }
    return [
        *(name for name, is_set in flags.items() if is_set),
        f"tag={verb.tag}",
        f"role={verb.first_conjunct().dep}",
        f"mode={clause.mode}",
        f"verb={verb.lemma}",
        f"class={kind}",
        f"family={kind.rpartition('-')[2].partition('.')[0]}",
        f"subject={_subject_kind(clause)}",
        f"under rule={_is_realis(clause.parent) if clause.parent else None}",
        *(f"auxiliary={child.lemma}" for child in verb.children_by("aux")),
        *(f"opener={child.lower}" for child in verb.children if child.dep == "mark" or child.tag == "WRB"),
    ]


def _subject_kind(clause: Clause) -> str:
    if not clause.surface_subjects:
        return "none"
    subject = clause.surface_subjects[0]
    if subject.tag == "NNS" or subject.lower in ("they", "we"):
        return "plural"
    return "alive" if subject.entity and subject.entity.is_animate else "thing"


def _noun_features(noun: Word, analysis: Analysis) -> list[str]:
    determiner = noun.child("det")
    return [
        "noun",
        f"noun={noun.lemma}",
        f"noun class={noun_class(noun.lemma)}",
        f"noun tag={noun.tag}",
        f"noun role={noun.dep}",
        f"article={determiner.lower if determiner else 'possessive' if noun.child('poss') else None}",
        f"noun under rule={_is_realis(enclosing_clause(noun, analysis.clauses))}",
        f"also verb={frequency(noun.lemma, 'verb') > 0}",
        f"noun in speech={noun.speech is not None}",
        *(f"kind of={kind}" for kind in hypernyms(noun.lemma)[:3]),
    ]
