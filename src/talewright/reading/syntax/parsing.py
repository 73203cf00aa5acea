"""From pages to trees. The parser is shown easy stand-ins for the words that would mislead it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from talewright.reading.syntax import repairs
from talewright.reading.syntax.names import mark_names
from talewright.reading.syntax.speech import MARKS, STRAIGHTENED, find_speech
from talewright.reading.syntax.words import Line, Speech, Word
from talewright.runtime.parser import load_parser
from talewright.story import Character
from talewright.story.sentences import find_sentences

# The parser's memory grows with what it is given at once, and a tree's depth with its length.
_WORDS_IN_A_DOC = 300
_DOCS_IN_A_BATCH = 12
_LONGEST_TREE = 200
_OPENINGS = ('"', "—", "―", "–", "-", "--")

# Each character becomes exactly one, so offsets hold.
_PLAIN = str.maketrans(STRAIGHTENED | {"_": " ", "*": " "})
# The tokeniser's time grows faster than the length of a run without spaces, so long runs are cut.
_TO_SET_APART = re.compile(r'"|—|--+|(?<=\w)[!?;](?=\w)|[^\s"]{60}')


def parse(pages: Sequence[str], cast: Sequence[Character]) -> tuple[list[Line], list[Speech]]:
    """Return the sentences, parsed and mended, and the speech in them."""
    lines: list[Line] = []
    speeches: list[Speech] = []
    for number, page in enumerate(pages):
        spoken = find_speech(page)
        _add_lines(lines, page, number, spoken)
        speeches += spoken
    mark_names(lines, cast)
    for line in lines:
        for word in line.words:
            if word.speech:
                word.speech.words.append(word)
    pieces = [piece for line in lines for piece in _pieces(line)]
    _parse(pieces)
    _parse([piece for piece in pieces if repairs.supply_verb(piece)])
    for piece in pieces:
        repairs.mend(piece)
    return lines, [speech for speech in speeches if speech.words]


def _add_lines(lines: list[Line], page: str, number: int, speeches: list[Speech]) -> None:
    letters = list(page.translate(_PLAIN))
    for speech in speeches:
        for edge in (speech.start, speech.end - 1):
            if page[edge] in MARKS:
                letters[edge] = '"'
    plain = "".join(letters)
    tokenise = load_parser().tokenizer
    ahead = iter(speeches)
    upcoming = next(ahead, None)
    for sentence in find_sentences(page):
        paragraph = lines[-1].paragraph + sentence.opens_paragraph if lines else 0
        line = Line(page[sentence.start : sentence.end], sentence.start, len(lines), number, paragraph)
        lines.append(line)
        position = sentence.start
        spaced = _TO_SET_APART.sub(r" \g<0> ", plain[sentence.start : sentence.end])
        for token in tokenise(" ".join(spaced.split())):
            text = token.text
            position = plain.find(text, position)
            while upcoming and upcoming.end <= position:
                upcoming = next(ahead, None)
            inside = upcoming if upcoming and upcoming.start <= position else None
            line.words.append(Word(text, position, line, inside))
            position += len(text)


def _pieces(line: Line) -> Iterator[list[Word]]:
    """Cut a sentence where speech starts or ends, so that no tree joins speech to narration."""
    for speech, group in groupby(line.words, key=lambda word: word.speech):
        words = list(group)
        if speech:
            words = _without_marks(words, speech)
        for first in range(0, len(words), _LONGEST_TREE):
            yield words[first : first + _LONGEST_TREE]


def _without_marks(words: list[Word], speech: Speech) -> list[Word]:
    """Make speech look like a sentence of its own: the parser would wait for a tag that it cannot see."""
    marks = [word for word in words if word in (speech.words[0], speech.words[-1]) and word.text in _OPENINGS]
    for mark in marks:
        mark.tag, mark.dep = "``" if mark is speech.words[0] else "''", "punct"
    inside = [word for word in words if word not in marks]
    if inside and inside[-1].text == ",":
        inside[-1].stand_in = "."
    return inside


def _parse(pieces: list[list[Word]]) -> None:
    from spacy.tokens import Doc

    parser = load_parser()
    groups: list[list[Word]] = []
    starts: list[list[bool | None]] = []
    for piece in pieces:
        if not groups or len(groups[-1]) > _WORDS_IN_A_DOC:
            groups.append([])
            starts.append([])
        groups[-1] += piece
        starts[-1] += [True] + [None] * (len(piece) - 1)
    docs = (
        Doc(parser.vocab, [word.stand_in for word in group], _spaces(group), sent_starts=firsts)
        for group, firsts in zip(groups, starts, strict=True)
    )
    for group, doc in zip(groups, parser.pipe(docs, batch_size=_DOCS_IN_A_BATCH), strict=True):
        for word in group:
            word.children = []
        for word, token in zip(group, doc, strict=True):
            word.dep, word.head = token.dep_, group[token.head.i]
            word.retag(token.tag_)
            if word.head is not word:
                word.head.children.append(word)


def _spaces(words: list[Word]) -> list[bool]:
    return [word.end != following.start for word, following in pairwise(words)] + [False]
