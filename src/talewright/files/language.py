"""Which language a text is in, told by its script and its small words."""

import re
import tomllib
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from importlib.resources import files

from talewright.errors import warn

UNDETERMINED = "und"

_SAMPLE_CHARACTERS = 6_000
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
# By the first word of a letter's Unicode name.
_SCRIPT_LANGUAGES = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "BENGALI": "bn",
    "CJK": "zh",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "ETHIOPIC": "am",
    "GEORGIAN": "ka",
    "GREEK": "el",
    "GUJARATI": "gu",
    "GURMUKHI": "pa",
    "HANGUL": "ko",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KANNADA": "kn",
    "KATAKANA": "ja",
    "KHMER": "km",
    "LAO": "lo",
    "MALAYALAM": "ml",
    "MYANMAR": "my",
    "ORIYA": "or",
    "SINHALA": "si",
    "TAMIL": "ta",
    "TELUGU": "te",
    "THAI": "th",
}
# Letters that tell a language from the commonest one in its script.
_DISTINCTIVE_LETTERS = {"ar": {"ur": "ےٹڈں", "fa": "پچژگی"}, "ru": {"uk": "їєі", "sr": "ђћј"}}


def guess_language(text: str) -> str:
    """Return the BCP 47 tag of the text's language, or "und" if there is too little to tell by."""
    sample = _sample(text)
    scores = _word_scores(sample)
    english = scores.pop("en", 0.0)
    # A name in another script leaves a text English, so long as English words hold it together.
    letters = "".join(word for word in _WORD.findall(sample) if not (english and word.istitle()))
    scripts = Counter(unicodedata.name(letter, "?").split()[0] for letter in letters if letter.isalpha())
    latin = scripts.pop("LATIN", 0)
    if scripts.total() > (2 * latin if english else max(latin, 3)):
        return _script_language(scripts, sample)
    other = max(scores, key=lambda tag: (scores[tag], tag), default=UNDETERMINED)
    words = len(_WORD.findall(sample))
    if scores.get(other, 0) >= max(1.5, 2 * english, 0.06 * words) and len(_stop_words(sample)) > 1:
        return other
    return "en" if english >= max(1, 0.08 * words, scores.get(other, 0)) else UNDETERMINED


def may_be_english(text: str) -> bool:
    """False if the text is clearly in another language, even one that cannot be named."""
    language = guess_language(text)
    return language == "en" or (language == UNDETERMINED and not _is_unknown_language(_sample(text)))


def warn_if_not_english(text: str) -> None:
    if may_be_english(text):
        return
    language = guess_language(text)
    looks_like = "" if language == UNDETERMINED else f' (it looks like "{language}")'
    warn(
        f"This text does not seem to be English{looks_like}. Its words are kept as they are, but Talewright "
        "understands only English, so the cast, events and pictures may be wrong."
    )


def _sample(text: str) -> str:
    """Take the middle of a long text: its two ends are often notices in English."""
    start = max(0, (len(text) - _SAMPLE_CHARACTERS) // 2)
    return unicodedata.normalize("NFC", text[start : start + _SAMPLE_CHARACTERS]).replace("’", "'")


@cache
def _languages_by_word() -> dict[str, list[str]]:
    lists = tomllib.loads(files(__package__).joinpath("common_words.toml").read_text(encoding="utf-8"))
    languages = defaultdict(list)
    for tag, words in lists.items():
        for word in words.split():
            languages[word].append(tag)
    return dict(languages)


def _stop_words(sample: str) -> set[str]:
    return {word for word in _WORD.findall(sample) if word in _languages_by_word()}


def _word_scores(sample: str) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    for word, count in Counter(_WORD.findall(sample)).items():
        tags = _languages_by_word().get(word.lower(), [])
        for tag in tags:
            # Ella, Ben and Des are names, and "la la la" is a song: neither says much of the language.
            weight = count if tag == "en" else min(count, 12) ** 0.8 if word.islower() else 0.5
            scores[tag] += weight / len(tags) ** 0.5
    return dict(scores)


def _script_language(scripts: Counter[str], sample: str) -> str:
    if scripts["HIRAGANA"] > 0.1 * scripts["CJK"]:
        return "ja"
    language = _SCRIPT_LANGUAGES.get(scripts.most_common(1)[0][0], UNDETERMINED)
    for tag, letters in _DISTINCTIVE_LETTERS.get(language, {}).items():
        if any(letter in sample for letter in letters):
            return tag
    return language


def _is_unknown_language(sample: str) -> bool:
    """Whether there are many running words with hardly any English among them."""
    running = [word for word in _WORD.findall(sample) if not word[0].isupper()]
    english = sum("en" in _languages_by_word().get(word.lower(), []) for word in _WORD.findall(sample))
    return len(set(running)) >= 15 and english < 0.08 * len(running)
