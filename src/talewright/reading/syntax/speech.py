"""Where direct speech starts and ends, even when the marks are mixed or one is missing."""

import re
from collections.abc import Iterator

from talewright.reading import cues
from talewright.reading.syntax.scripts import script_lines
from talewright.reading.syntax.words import Speech
from talewright.reading.vocabulary import uninflected

DOUBLE_MARKS = '"“”„«»「」『』'
MARKS = DOUBLE_MARKS + "'‘’‹›"
STRAIGHTENED = dict.fromkeys(DOUBLE_MARKS, '"') | dict.fromkeys("‘’‹›ʼ", "'")

_MARK = re.compile(
    rf"""[{DOUBLE_MARKS}]
    | (?P<single>(?<![\w.!?])['‘‹](?!(?:[Tt]is|[Tt]was|em|til|cause|s|d|ll|ve|re|m)\b)(?=[^\W\d]))
    | (?P<dash>(?:^|(?<=:\ ))(?:[—―]|--|[–-]\ )\ ?(?=[A-Z]))""",
    re.VERBOSE | re.MULTILINE,
)
# An apostrophe may end a word too ("the girls' hats"), so a mark after punctuation is tried first.
_SINGLE_ENDS = (
    re.compile(r"(?:[^\n'‘‹]|\n(?!\n)|(?<=\w)'|'(?=[a-z])){1,2000}?[.,!?;:…—-] ?['’›](?!\w)"),
    re.compile(r"[^\n]{1,200}?\w['’›](?!\w)"),
)
_DASH_TAG = re.compile(r"(?<=[,!?]) (?:(?:he|she|they|I|[A-Z]\w+) )?(?:said|asked|answered|cried)\b")
_FIRST_STOP = re.compile(r"[.!?]+")
_LONGEST_DASH_SPEECH = 400
_PARAGRAPH_END = re.compile(r"(?<!\s)(?:[^\S\n]*+\n[^\S\n]*+\n|\s*+\Z)|\Z")
_LAST_WORD = re.compile(r"([^\W\d]+) ?\Z")


def find_speech(page: str) -> list[Speech]:
    """Return the page's speech in order. A quoted word or title is not speech."""
    speeches, position = [], 0
    for start, end in script_lines(page):
        speeches += [*_marked(page, position, start), Speech(" ".join(page[start:end].split()), start, end)]
        position = end
    return speeches + _marked(page, position, len(page))


def _marked(page: str, first: int, last: int) -> list[Speech]:
    text = page[first:last]
    found = (Speech(_inside(text[start:end]), first + start, first + end) for start, end in _quotations(text))
    return [speech for speech in found if any(map(str.isalnum, speech.text)) and _is_spoken(page, speech)]


def _inside(quotation: str) -> str:
    text = quotation[1:] if quotation[0] in MARKS else quotation.lstrip("—―–-")
    return " ".join((text[:-1] if text[-1:] in MARKS else text).split())


def _quotations(page: str) -> Iterator[tuple[int, int]]:
    position = 0
    while mark := _MARK.search(page, position):
        start = mark.start()
        if mark["single"]:
            ends = (pattern.match(page, mark.end()) for pattern in _SINGLE_ENDS)
            end = next((match.end() for match in ends if match), None)
        elif mark["dash"]:
            end = _dash_end(page, mark.end())
        elif page[start - 1 : start].isdigit():  # Inches.
            end = None
        elif _closes(page, start) and not _introduced(page, start):
            # It was opened on an earlier page, or never.
            start, end = max(position, page.rfind("\n", position, start) + 1), mark.end()
            start += len(page[start:end]) - len(page[start:end].lstrip())
        else:
            end = _double_end(page, mark.end())
        if end:
            yield start, end
        position = max(end or 0, mark.end())


def _dash_end(page: str, position: int) -> int:
    """Speech that opens with a dash has no closing mark: it ends at its tag or with its line."""
    line = page[position : position + _LONGEST_DASH_SPEECH].partition("\n")[0]
    is_whole = len(line) < _LONGEST_DASH_SPEECH and ": -" not in line and ": —" not in line
    if not is_whole and (stop := _FIRST_STOP.search(line)):
        return position + stop.end()
    tag = _DASH_TAG.search(line)
    return position + (tag.start() if tag else len(line.rstrip()))


def _double_end(page: str, position: int) -> int:
    mark = next((mark for mark in _MARK.finditer(page, position) if mark[0] in DOUBLE_MARKS), None)
    if mark and not _opens(page, mark.start()):
        return mark.end()
    limit = mark.start() if mark else len(page)
    return next(_PARAGRAPH_END.finditer(page, position, limit)).start()


def _opens(page: str, at: int) -> bool:
    return page[at - 1].isspace() and page[at + 1 : at + 2].isupper()


def _closes(page: str, at: int) -> bool:
    return at > 0 and page[at - 1] in ".,!?…" and not page[at + 1 : at + 2].strip() and page[at] not in "«„「"


def _introduced(page: str, at: int) -> bool:
    """Whether a speech verb leads up to this mark, as in the slip «Tom said," Hello"»."""
    return page[at - 1] == "," and _is_speech_verb(_word_before(page, at - 1))


def _is_spoken(page: str, speech: Speech) -> bool:
    word = _word_before(page, speech.start)
    if not word or (_is_speech_verb(word) and word not in ("call", "called")):
        return True
    is_sentence = speech.text[0].isupper() and speech.text[-1] in ".!?" and speech.text.count(" ") > 1
    return is_sentence or (speech.text[-1] in "!?" and word not in cues.ARTICLES)


def _word_before(page: str, at: int) -> str:
    match = _LAST_WORD.search(page, max(at - 20, 0), at)
    return match[1].lower() if match else ""


def _is_speech_verb(word: str) -> bool:
    return (uninflected(word, "verb") or word) in cues.SPEAKING
