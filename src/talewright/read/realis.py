"""Which words mark something that happens at one moment of the story, as against states, habits and wishes."""

from collections.abc import Iterator

from talewright.read import cues
from talewright.read.analysis import Analysis
from talewright.read.syntax.clauses import Clause, is_habitual
from talewright.read.syntax.words import Word


def find_triggers(analysis: Analysis) -> Iterator[Word]:
    yield from (verb for verb, clause in analysis.clauses.items() if _is_realis(clause))


def _is_realis(clause: Clause) -> bool:
    verb = clause.verb
    if clause.mode != "happens" or clause.negated or verb.lemma in cues.STATIVE or is_habitual(verb):
        return False
    return verb.tag in ("VBD", "VBG", "VBN")
