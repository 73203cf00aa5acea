"""The face that each character wears on a page."""

from collections.abc import Iterator, Sequence

from talewright.draw.staging.grammar import characters_at, is_denied, is_unreal, subjects_of, words_in
from talewright.draw.staging.words import listed, meanings
from talewright.read.records import Sentence
from talewright.read.syntax.words import Word

GLAD = ("happy", "laughing")
# What is left of a feeling on the next page, if that page says nothing of it.
LINGERS = {"sad": "sad", "crying": "sad", "scared": "scared", "angry": "angry"}
_WHEN_DENIED = {"happy": "sad", "laughing": "neutral", "scared": "happy", "sad": "happy"}


def feelings_on(sentences: Sequence[Sentence]) -> dict[str, str]:
    """Return the last feeling that the page gives each character, by the reading's id."""
    stated: dict[str, str] = {}
    passing: dict[str, str] = {}
    for sentence in sentences:
        for word, who, feeling in _feelings(sentence):
            # "Loved", "thanked" and "the shy crab" give way to "was afraid".
            is_slight = word.dep == "amod" or word.lemma in (
                "love",
                "thank",
                "enjoy",
                "miss",
                "hungry",
                "tired",
            )
            (passing if is_slight else stated)[who] = feeling
    return passing | stated


def is_troubled(sentences: Sequence[Sentence]) -> bool:
    """Whether something is wrong at the end of the page."""
    for sentence in reversed(sentences):
        words = [word for word in words_in(sentence) if not is_denied(word)]
        if any(meanings("feelings").get(word.lemma) in GLAD or word.lemma == "solve" for word in words):
            return False
        if any(word.lemma in listed("moods", "trouble") for word in words):
            return True
        if any(event.negated and event.mode == "happens" and event.verb != "be" for event in sentence.events):
            return True
    return False


def _feelings(sentence: Sentence) -> Iterator[tuple[Word, str, str]]:
    feelings = meanings("feelings")
    for word in words_in(sentence):
        feeling = feelings.get(word.lower) or feelings.get(word.lemma)
        if feeling is None or word.is_name or is_unreal(word):
            continue
        if word.lemma == "cry" and sentence.speakers:  # "Look!" cried Mia.
            continue
        if word.lemma == "tear" and word.is_verb:
            continue
        if is_denied(word) != (word.head.lemma in listed("moods", "ended") and word.dep != "conj"):
            feeling = _WHEN_DENIED.get(feeling, "neutral")
        yield from ((word, who, feeling) for who in _who_feels(word))


def _who_feels(word: Word) -> list[str]:
    objects = [child for child in word.children if child.dep == "dobj"]
    if objects and word.lemma in listed("moods", "caused"):
        return characters_at(objects[0])
    if word.dep == "amod":
        # "A happy girl" and "a happy smile", but not "a sad song".
        described = characters_at(word.head)
        return described or (subjects_of(word.head) if word.head.lemma in ("face", "voice") else [])
    return subjects_of(word)
