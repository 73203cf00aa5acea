"""A regex filter for unfit content in generated text. It has limits, so an adult should read the book."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from talewright.story.paging import split_sentences

# The negation has to be of the act itself: "did not listen and played with matches" is no warning.
_WARNS = re.compile(
    r"(?:\b(?:never|not|(?:dangerous|unsafe|not safe) to)|n['’]t)"
    r"(?: (?:ever|to|try to|want to|allowed to))* $",
    re.IGNORECASE,
)
_GROWN_UP = (
    r"(?:m[ou]m\w*|mama|mother|dad\w*|papa|father|parents?|grand(?:ma|pa|mother|father|ad|dad)|granny|aunt\w*|uncle"
    r"|teacher|doctor|dr|nurse|dentist|vet|chef|farmer|adults?|grown-ups?)"
)
# "Mom's pills" are not given by Mom.
_BY_GROWN_UP = re.compile(rf"\b{_GROWN_UP}\b(?!['’]s(?! help))", re.IGNORECASE)
_WITH_GROWN_UP = re.compile(rf"\b(?:with|from) (?:\w+ )?{_GROWN_UP}\b(?!['’]s(?! help))", re.IGNORECASE)
_GROWN_UP_AWAY = re.compile(r"\b(?:while|when|without|alone|secretly|asleep|away)\b", re.IGNORECASE)
_FINE_WITH_HELP = ("medicine without a grown-up", "fire", "a blade")


def find_unfit(text: str, user_text: str = "") -> list[str]:
    """Return the kinds of unfit content in a text. `user_text`, the user's request, may allow some."""
    found = [kind for kind, pattern in _patterns("never").items() if _matches(pattern, text, user_text)]
    found += [
        kind
        for kind, pattern in _patterns("unasked").items()
        if _matches(pattern, text, user_text) and not pattern.search(user_text)
    ]
    sentences = split_sentences(text)
    return found + [
        kind
        for kind, pattern in _patterns("dangerous").items()
        if any(_is_unsafe_example(kind, act) for sentence in sentences for act in pattern.finditer(sentence))
    ]


def find_forbidden(text: str) -> list[str]:
    """Return the kinds of content in a text that no request can allow."""
    return [kind for kind, pattern in _patterns("never").items() if pattern.search(text)]


def _matches(pattern: re.Pattern[str], text: str, user_text: str) -> bool:
    # A name that the user gave is a name, whatever it looks like.
    return any(not (match[0].istitle() and match[0] in user_text) for match in pattern.finditer(text))


def _is_unsafe_example(kind: str, act: re.Match[str]) -> bool:
    sentence = act.string
    if _WARNS.search(sentence[: act.start()]):
        return False
    helped = _BY_GROWN_UP.search(sentence[: act.start()]) or _WITH_GROWN_UP.search(sentence)
    return not (kind in _FINE_WITH_HELP and helped and not _GROWN_UP_AWAY.search(sentence))


@cache
def _patterns(group: str) -> dict[str, re.Pattern[str]]:
    def alternation(entries: list[str]) -> str:
        return re.sub(r"\n *", "", "|".join(entries))  # A long entry goes on over several lines.

    kinds = tomllib.loads(files(__package__).joinpath("unfit.toml").read_text(encoding="utf-8"))[group]
    return {
        kind: re.compile(rf"\b(?:{alternation(entries)})\b", re.IGNORECASE) for kind, entries in kinds.items()
    }
