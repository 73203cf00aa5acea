"""The many ways to put a question about a picture, brought to one."""

import re

from talewright.story.phrases import folded

_SIDE = "(left|right)"
_USUAL = {
    r"(who|what|which|where)'s": r"\1 is",
    r"color": "colour",
    r"in (?:the|this) (?:book|story)|altogether|in total|in all": "",
    r"^count (?:all )?the": "how many",
    r"(?:can|do) (?:you|we|i) (?:see|count|find)": "are there",
    r"^(?:on )?(?:which|what) pages? (?:has|have|shows?|is|are)(?: there)?": "which page has",
    rf"(?:(?:to|on|at) the )?{_SIDE}(?: hand)?(?: side)? (?:of|from)": r"\1 of",
    rf"(?:to|on) ((?:\w+ )?\w+)'s {_SIDE}": r"\2 of \1",
    rf"(?:the )?(?:farthest|furthest) (?:(?:to|on) the )?{_SIDE}|on the far {_SIDE}": r"\1\2most",
    rf"(?:on|to|at) the {_SIDE}(?: hand)?(?: side)?": r"on the \1",
    r"(?:the )?(?:nearest|closest|nearer|closer)(?: to)?": "nearest",
    r"(?:the )?f[au]rthe(?:st|r)(?: away)?(?: from)?": "farthest",
    r"larg(er|est)": r"bigg\1",
    r"beside|near|close to|(?<!held )by": "next to",
    r"underneath|beneath": "under",
    r"over|higher than": "above",
    r"lower than": "below",
    r"in the centre|in the center": "in the middle",
    r"at the top|up in the sky|in the air": "in the sky",
    r"on top of|inside|in(?! front| the middle| the sky)": "on",
    r"carrying|flying(?= (?:a|the) kite)": "holding",
    r"^who (?:has|holds)": "who is holding",
    r"(is|are) (?:standing|sitting|flying|lying)(?= \w)": r"\1",
}


def usual_words(question: str) -> str:
    words = folded(question)
    for spelling, usual in _USUAL.items():
        words = " ".join(re.sub(rf"\b(?:{spelling})\b", usual, words).split())
    return words
