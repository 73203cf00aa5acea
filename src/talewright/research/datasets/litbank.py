"""LitBank: openings of novels, with their events, coreference and speakers. Bamman et al., CC BY 4.0."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from talewright.errors import StoryError
from talewright.files.data_files import line_error, read_lines

Layer = Literal["events", "coref", "quotations"]
Span = tuple[int, int]

_NO_SPACE_BEFORE = frozenset([".", ",", ";", ":", "!", "?", ")", "]", "”", "’", "n't", "n’t"])
_NO_SPACE_AFTER = frozenset(["(", "[", "“", "‘", "`"])
_CLITICS = frozenset(mark + ending for mark in "'’" for ending in ("s", "S", "d", "m", "re", "ve", "ll"))


class Passage(NamedTuple):
    """A document's tokens, joined again into running text. LitBank keeps no paragraph breaks."""

    text: str
    sentences: list[list[Span]]
    """Where each token lies in the text."""

    def span_of(self, row: list[str]) -> Span:
        first_sentence, first, last_sentence, last = map(int, row)
        return self.sentences[first_sentence][first][0], self.sentences[last_sentence][last][1]


class GoldMention(NamedTuple):
    range: Span
    entity: str
    is_person: bool
    is_name: bool


class GoldQuote(NamedTuple):
    range: Span
    speaker: str


def list_documents(root: Path, layer: Layer) -> list[str]:
    """Return the names of the documents that have this layer."""
    files = (root / layer / "tsv").glob("*_brat.tsv" if layer == "events" else "*_brat.ann")
    if names := sorted(file.stem.removesuffix("_brat") for file in files):
        return names
    raise StoryError(f"{root} has no annotations in {layer}/tsv. Give LitBank's top folder.")


def read_events(root: Path, document: str) -> tuple[Passage, set[Span]]:
    """Return the passage and the spans of its realis event triggers."""
    file = root / "events" / "tsv" / f"{document}_brat.tsv"
    rows = [line.split("\t") for line in read_lines(file)]
    for number, row in enumerate(rows, 1):
        if row[0] and len(row) < 2:
            raise line_error(file, number, "a token and its label")
    sentences = [
        list(block) for is_sentence, block in groupby(rows, key=lambda row: bool(row[0])) if is_sentence
    ]
    passage = _detokenise([[row[0] for row in sentence] for sentence in sentences])
    return passage, {
        span
        for sentence, spans in zip(sentences, passage.sentences, strict=True)
        for row, span in zip(sentence, spans, strict=True)
        if row[1] == "EVENT"
    }


def read_mentions(root: Path, document: str) -> tuple[Passage, list[GoldMention]]:
    passage = _read_passage(root, "coref", document)
    rows = list(_read_annotations(root, "coref", document, passage))
    entities = {row[1]: row[2] for row, _ in rows if row[0] == "COREF"}
    return passage, [
        GoldMention(span, entities.get(row[1], row[1]), row[7] == "PER", row[8] == "PROP")
        for row, span in rows
        if span
    ]


def read_quotes(root: Path, document: str) -> tuple[Passage, list[GoldQuote]]:
    passage = _read_passage(root, "quotations", document)
    rows = list(_read_annotations(root, "quotations", document, passage))
    speakers = {row[1]: row[2] for row, _ in rows if row[0] == "ATTRIB"}
    return passage, sorted(
        GoldQuote(span, speakers[row[1]]) for row, span in rows if span and row[1] in speakers
    )


def _read_passage(root: Path, layer: Layer, document: str) -> Passage:
    return _detokenise(
        [line.split(" ") for line in read_lines(root / layer / "tsv" / f"{document}_brat.txt") if line]
    )


def _read_annotations(
    root: Path, layer: Layer, document: str, passage: Passage
) -> Iterator[tuple[list[str], Span | None]]:
    """Yield each row, with its span in the text if it has one."""
    file = root / layer / "tsv" / f"{document}_brat.ann"
    for number, line in enumerate(read_lines(file), 1):
        row = line.split("\t")
        if line and len(row) < (9 if row[0] == "MENTION" else 3):
            raise line_error(file, number, "a whole LitBank annotation")
        try:
            span = passage.span_of(row[2:6]) if row[0] in ("MENTION", "QUOTE") else None
        except (ValueError, IndexError) as error:
            raise line_error(file, number, "about a place in its text") from error
        yield row, span


def _detokenise(sentences: list[list[str]]) -> Passage:
    """Detokenise, recording each token's span."""
    pieces: list[str] = []
    spans: list[list[Span]] = []
    length, is_open, attach_next = 0, {'"': False, "'": False}, True
    for tokens in sentences:
        spans.append([])
        for index, token in enumerate(tokens):
            opens = False
            if token in is_open:
                # A straight mark opens at a sentence's start, closes at its end, and otherwise alternates.
                follows_word = index > 0 and token == "'" and tokens[index - 1][-1:] in ("s", "n")
                opens = index == 0 or not (index == len(tokens) - 1 or is_open[token] or follows_word)
                is_open[token] = opens
            closes = token in is_open and not opens
            space = "" if attach_next or closes or token in _NO_SPACE_BEFORE or token in _CLITICS else " "
            pieces += [space, token]
            length += len(space) + len(token)
            spans[-1].append((length - len(token), length))
            attach_next = opens or token in _NO_SPACE_AFTER
    return Passage("".join(pieces), spans)
