"""Language identification: py3langid, behind two checks that keep plain English and names away from it."""

import re
import unicodedata
from functools import cache
from typing import Any

from talewright.errors import warn

UNDETERMINED = "und"

_SAMPLE_CHARACTERS = 6_000
_WORD = re.compile(r"[^\W\d_]+")
# Common in English and rare in other languages.
_ENGLISH_WORD = re.compile(
    r"the|and|with|who|what|where|when|why|how|she|they|them|you|your|his|him|their|it|its|this|that|there"
    r"|were|has|can|does|did|not|from|about|up|out|into|two|three|very|said|says|wants|likes|little|big",
    re.IGNORECASE,
)
# Common in other languages too, so each counts for half a word, once.
_SHARED_WORDS = frozenset(["a", "an", "of", "to", "is", "for", "her", "my"])
_MIN_ENGLISH_SHARE = 0.08
# Counts of different words, without names.
_MIN_WORDS, _LONG_TEXT_WORDS = 4, 15
_MIN_PROBABILITY = 0.9
# A few words seldom tell the languages of one script apart, so the most widely read is favoured.
_PRIOR_WEIGHTS = {"ru": 10, "hi": 10, "ar": 10, "zh": 10}


def guess_language(text: str) -> str:
    """Return the BCP 47 tag of the text's language, or "und" if there is too little to tell by."""
    # The two ends of a long text are often notices in English.
    start = max(0, (len(text) - _SAMPLE_CHARACTERS) // 2)
    sample = unicodedata.normalize("NFC", text[start : start + _SAMPLE_CHARACTERS])
    words = _WORD.findall(sample)
    english = sum(bool(_ENGLISH_WORD.fullmatch(word)) for word in words)
    # The classifier goes by spelling, so it would take "Nguyễn runs" for Vietnamese. Names do not count.
    without_names = [word.lower() for word in words if not word.istitle()]
    if _is_mostly_non_latin("".join(without_names if english else words)):
        return max(_rank_languages(sample), key=lambda pair: pair[1] * _PRIOR_WEIGHTS.get(pair[0], 1))[0]
    # Loading the classifier takes 0.7 s and 100 MB, which an English book should not pay.
    english_score = english + len(_SHARED_WORDS.intersection(map(str.lower, words))) / 2
    if english_score >= max(1, _MIN_ENGLISH_SHARE * len(words)):
        return "en"
    if (distinct := len(set(without_names))) < _MIN_WORDS:
        return UNDETERMINED
    (language, probability), (second, second_probability), *_ = _rank_languages(sample)
    # Close relatives, such as Danish and Norwegian, split the probability between them.
    is_confident = probability + second_probability * (second != "en") >= _MIN_PROBABILITY
    return language if is_confident or distinct >= _LONG_TEXT_WORDS else UNDETERMINED


def may_be_english(text: str) -> bool:
    """False only if the text is clearly in another language."""
    return guess_language(text) in ("en", UNDETERMINED)


def warn_if_not_english(text: str) -> None:
    if (language := guess_language(text)) not in ("en", UNDETERMINED):
        warn(
            f'This text does not seem to be English (it looks like "{language}"). Its words are kept as they '
            "are, but Talewright understands only English, so the cast, events and pictures may be wrong."
        )


def _is_mostly_non_latin(letters: str) -> bool:
    latin = sum(unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
    return len(letters) - latin > max(2 * latin, 3)


def _rank_languages(text: str) -> list[tuple[str, float]]:
    """Return each language's tag and probability, the most probable first."""
    return [("nb" if tag == "no" else tag, probability) for tag, probability in _classifier().rank(text)]


@cache
def _classifier() -> Any:
    # CLD2 loads faster, but has no wheels for Python 3.14, and the plain install must not need a compiler.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    classifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Most of its three-letter codes are regional or ancient varieties that short texts are mistaken for.
    classifier.set_languages([tag for tag in classifier.labels if len(tag) == 2])
    return classifier
