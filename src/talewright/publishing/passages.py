"""Users' text made ready to set: printable, in lines, each with its language and direction."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

# What XML forbids or no font shows: controls, lone surrogates and non-characters.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]")
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?", re.IGNORECASE | re.ASCII)
# A script, as Unicode's names for its letters begin, and the languages written in it, likeliest first.
_LANGUAGES = {
    "ARABIC": ("ar", "fa", "ur", "ps", "ckb", "sd", "ug"),
    "HEBREW": ("he", "yi"),
    "HANGUL": ("ko",),
    "CJK": ("zh", "ja", "ko", "yue", "cmn"),
    "HIRAGANA": ("ja",),
    "KATAKANA": ("ja",),
    "THAI": ("th",),
    "GREEK": ("el",),
}


@dataclass(frozen=True)
class Passage:
    """A line as the user broke it; it may take many lines to print."""

    text: str
    language: str
    direction: str
    """ltr or rtl."""
    after_gap: bool = False
    """A blank line came before it."""


def language_tag(language: str) -> str:
    """Return a well-formed BCP 47 tag: "und" for what is not one."""
    tag = language.strip().replace("_", "-")
    return tag if _LANGUAGE_TAG.fullmatch(tag) else "und"


def one_line(text: str) -> str:
    return " ".join(line.text for line in passages(text, "und"))


def passage(text: str, language: str) -> Passage:
    """Return the text on one line. Its letters overrule the story's language, which is often just "en"."""
    return _label(one_line(text), language)


def passages(text: str, language: str) -> tuple[Passage, ...]:
    """Return the text's lines."""
    found: list[Passage] = []
    after_gap = False
    for typed in text.splitlines():
        line = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", typed)).replace("\t", " ").strip()
        if line:
            found.append(_label(line, language, after_gap=after_gap))
        after_gap = bool(found) and not line
    return tuple(found)


def _label(text: str, language: str, *, after_gap: bool = False) -> Passage:
    # Most letters decide, not the first: an English sentence may open with an Arabic name.
    scripts, leftward = Counter[str](), 0
    for letter, count in Counter(filter(str.isalpha, text)).items():
        scripts[unicodedata.name(letter, "").partition(" ")[0]] += count
        leftward += count * (unicodedata.bidirectional(letter) in ("R", "AL"))
    script = max(scripts, key=scripts.__getitem__, default="")
    if script == "CJK" and (scripts["HIRAGANA"] or scripts["KATAKANA"]):
        script = "HIRAGANA"
    primary = language.partition("-")[0].lower()
    if script in _LANGUAGES and primary not in _LANGUAGES[script]:
        language = _LANGUAGES[script][0]
    elif script == "LATIN" and any(primary in languages for languages in _LANGUAGES.values()):
        language = "en"
    # A line of only digits or marks goes the way of its language.
    rtl = (
        2 * leftward > scripts.total() if scripts else primary in _LANGUAGES["ARABIC"] + _LANGUAGES["HEBREW"]
    )
    return Passage(text, language, "rtl" if rtl else "ltr", after_gap)
