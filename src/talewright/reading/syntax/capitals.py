"""What a word's neighbours say about its capital, before there is a parse."""

from talewright.reading import cues
from talewright.reading.syntax.words import Line, Word
from talewright.reading.vocabulary import frequency, uninflected

_FRESH_START = frozenset(['"', "'", ":", "!", "?", ".", "...", "…", "(", "—", "--", "–", "―"])
_SINGULAR_AUXILIARIES = cues.AUXILIARIES - {"'s", "are", "were", "have", "do"}
DETERMINERS = cues.ARTICLES | cues.POSSESSIVES | {"two", "three", "these", "those"}


def is_capitalised(word: Word) -> bool:
    """True for scripts without capitals too: in an English text, 민준 is a name."""
    first = word.text[0]
    return first.isalpha() and not first.islower()


def is_function_word(word: Word) -> bool:
    from spacy.lang.en.stop_words import STOP_WORDS

    return word.lower in STOP_WORDS or word.lower in cues.EXCLAMATIONS


def opens(word: Word) -> bool:
    """Whether the word would have a capital whatever it was."""
    before = word.neighbour(-1)
    if before is None or before.speech is not word.speech:
        return True
    if before.text == "." and word.beside(-2) in cues.HONORIFICS:
        return False
    if before.text in _FRESH_START or not any(earlier.text[0].isalpha() for earlier in word.line.words[:3]):
        return True
    if before.text == "-" and before.end < word.start:
        return True
    if before.text == ",":  # Speech without marks: He said, Come here.
        return (uninflected(word.beside(-2), "verb") or "") in cues.REPORTING and word.speech is None
    return "\n" in word.line.text[before.end - word.line.start : word.start - word.line.start]


def is_heading(line: Line) -> bool:
    words = [word for word in line.words if word.text.isalpha() and len(word.text) > 3]
    capitals = len(words) > 1 and all(word.text[0].isupper() for word in words)
    return capitals and (line.text[-1].isalnum() or sum(map(is_function_word, words[1:])) > 0)


def follows_article(word: Word) -> bool:
    """Whether an article or possessive leads up to the word, perhaps through adjectives or other capitals."""
    for step in range(1, 5):
        before = word.neighbour(-step)
        if before is None:
            return False
        if before.lower in DETERMINERS:
            return before.lower != "no" and (before.lower not in ("her", "two", "three") or step == 1)
        is_adjective = frequency(before.lower, "adj") > frequency(before.lower, "noun")
        if not (is_adjective and not before.lower.endswith("ed")) and not (
            before.text.istitle() and before.index
        ):
            return False
    return False


def past_adverb(word: Word) -> Word:
    """Return the word after which its verb would come: "never" for "Mike" in "Mike never liked it"."""
    following = word.neighbour(1)
    if following is None or not following.text.islower():
        return word
    is_manner = following.lower.endswith("ly") and frequency(following.lower, "adv") > 0
    return following if is_manner or following.lower in cues.BEFORE_VERB else word


def labels_speech(word: Word) -> bool:
    """Whether the word is part of the name that opens a script's line: "Rita: Hello!"."""
    words = word.line.words[:6]
    colon = next((other for other in words if other.text == ":"), None)
    if colon is None or colon.speech or colon.index <= word.index:
        return False
    first = colon.neighbour(1)
    is_name = all(is_capitalised(other) or other.text in "-." for other in words[: colon.index])
    return is_name and first is not None and first.speech is not None


def verb_follows(word: Word) -> bool:
    return past_adverb(word).beside(1) in _SINGULAR_AUXILIARIES or inflected_verb_follows(word)


def inflected_verb_follows(word: Word) -> bool:
    following = past_adverb(word).neighbour(1)
    if following is None or not following.text.islower() or following.lower.endswith("ing"):
        return False
    return uninflected(following.lower, "verb") is not None


def is_proper_name(text: str) -> bool:
    """False for "the crab" and "Mia's mother"."""
    words = text.split()
    return bool(words) and words[0].lower() not in cues.ARTICLES | cues.POSSESSIVES and "'s " not in text
