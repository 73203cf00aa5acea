"""A sentence's working form as a spaCy span, for code that wants spaCy's own interface."""

from typing import TYPE_CHECKING

from talewright.reading.syntax.words import Line, Word
from talewright.runtime.parser import load_parser

if TYPE_CHECKING:
    from spacy.tokens import Span

# Penn Treebank tags, by how they start, as universal parts of speech.
_PARTS = {
    **{"NNP": "PROPN", "NN": "NOUN", "VB": "VERB", "MD": "AUX", "JJ": "ADJ", "RB": "ADV", "WRB": "ADV"},
    **{"PRP": "PRON", "WP": "PRON", "WDT": "PRON", "EX": "PRON", "DT": "DET", "PDT": "DET", "IN": "ADP"},
    **{"RP": "ADP", "CC": "CCONJ", "CD": "NUM", "TO": "PART", "POS": "PART", "UH": "INTJ"},
}


def span_of(line: Line) -> "Span":
    from spacy.tokens import Doc

    words, text = line.words, line.text
    doc = Doc(
        load_parser().vocab,
        words=[" ".join(text[word.start - line.start : word.end - line.start].split()) for word in words],
        spaces=[text[word.end - line.start : word.end - line.start + 1].isspace() for word in words],
        tags=[word.tag for word in words],
        pos=[_part_of_speech(word) for word in words],
        lemmas=[word.lemma for word in words],
        heads=[word.head.index for word in words],
        deps=[word.dep for word in words],
        ents=[f"B-{word.name_type}" if word.name_type else "O" for word in words],
    )
    return doc[:]


def _part_of_speech(word: Word) -> str:
    if word.is_verb and (word.dep in ("aux", "auxpass") or word.lemma == "be"):
        return "AUX"
    if word.dep == "mark":
        return "SCONJ"
    unlisted = "X" if word.text[0].isalnum() else "PUNCT"
    return next((part for start, part in _PARTS.items() if word.tag.startswith(start)), unlisted)
