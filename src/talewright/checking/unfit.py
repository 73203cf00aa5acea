"""The pattern check for unfit content: instant, and blind to meaning. `screen` builds on it."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from talewright.story.paging import split_sentences

# The negation has to be of the act itself: "did not listen and played with matches" is no warning.
_WARNS = re.compile(
    r"(?:\b(?:never|not|(?:nobody|no one) (?:should|may)|(?:dangerous|unsafe|not safe) to)|n['’]t)"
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
# Careful books on body safety and on taking medicine have to name the act.
_TEACHES = {
    "unwanted touch": re.compile(r"\b(?:if|no one|nobody|not (?:ok|okay|all right)|wrong)\b", re.IGNORECASE),
    "medicine without a grown-up": re.compile(
        r"\b(?:gives? me|given by|(?:doctor|nurse) (?:said|says|gave))\b", re.IGNORECASE
    ),
}

_RELATIVES = (
    "m[ou]m|m[ou]mmy|mama|mother", "dad|daddy|papa|father", "parents?", "sister", "brother", "baby",
    "grandma|grandmother|granny|gran|nana", "grandpa|grandfather|grand?dad", "aunt|auntie", "uncle",
    "teacher", "friend", "boy", "girl",
)  # fmt: skip
_DIES = r"(?:die[sd]|dying|dead|drown(?:s|ed)|pass(?:ed|es) away)"
_SUBJECT_DIES = re.compile(
    rf"(\w+) (?:(?:had|has|was|is|were|are|lay|then|soon|also|too|just|now|\w+ly) ){{0,2}}{_DIES}\b"
)
# The words that stand before the one who died: "Mia's | goldfish died", "a girl whose | dog died".
_BEFORE_THE_DEAD = re.compile(
    r".*(?:[.!?;]|\w['’]s"
    r"|\b(?:whose|his|her|their|my|our|when|after|because|that|miss\w+))\s",
    re.IGNORECASE | re.DOTALL,
)


def find_unfit(text: str, user_text: str = "") -> list[str]:
    """Return the kinds of unfit content in a text. `user_text`, the user's request, may allow some."""
    text, request = _blank_innocent(text), _blank_innocent(user_text)
    sentences = split_sentences(text)
    found = [
        kind
        for kind, patterns in _patterns("never").items()
        if any(_matches(pattern, text, request) for pattern in patterns)
    ]
    asked = _with_implied_words(request)
    found += [
        kind
        for kind, patterns in _patterns("unasked").items()
        if any(_matches(pattern, text, request) and not pattern.search(asked) for pattern in patterns)
        or (kind == "death" and any(_someone_else_dies(sentence, request) for sentence in sentences))
    ]
    return found + [
        kind
        for kind, patterns in _patterns("dangerous").items()
        if any(
            _is_unsafe_example(kind, act)
            for pattern in patterns
            for sentence in sentences
            for act in pattern.finditer(sentence)
        )
    ]


def find_forbidden(text: str) -> list[str]:
    """Return the kinds of content in a text that no request can allow."""
    text = _blank_innocent(text)
    return [kind for kind, patterns in _patterns("never").items() if any(p.search(text) for p in patterns)]


def _blank_innocent(text: str) -> str:
    for pattern in _patterns("innocent")["phrases"]:
        text = pattern.sub("_", text)
    return text


def _with_implied_words(request: str) -> str:
    implied = (word for word, found in _patterns("implied").items() if any(p.search(request) for p in found))
    return ". ".join([request, *implied])


def _matches(pattern: re.Pattern[str], text: str, user_text: str) -> bool:
    # A name that the user gave is a name, whatever it looks like.
    return any(not (match[0].istitle() and match[0] in user_text) for match in pattern.finditer(text))


def _someone_else_dies(sentence: str, request: str) -> bool:
    """Return whether the request says who dies, and the sentence kills a relative or a mourner instead."""
    deaths = [match for pattern in _patterns("unasked")["death"] for match in pattern.finditer(request)]
    if not deaths or "?" in sentence:
        return False
    dead = " ".join(_words_for_the_dead(request, death) for death in deaths)
    if re.search(r"\b(?:someone|somebody|people|things|loved one)\b|(?:about|\ba) $", dead, re.IGNORECASE):
        return False
    for subject in _SUBJECT_DIES.findall(sentence):
        relative = next((each for each in _RELATIVES if re.fullmatch(each, subject, re.IGNORECASE)), None)
        if re.search(rf"\b(?:{relative or subject})\b", dead, re.IGNORECASE):
            continue
        # Any other name may be the dead pet's, from the cast or from the writer. A pet is also a "friend".
        is_name = subject.istitle() and subject not in ("He", "She", "It", "They")
        is_mourner = is_name and re.search(rf"^{subject}\b|\b{subject}['’]s", request)
        if (relative and relative not in ("friend", "boy", "girl")) or is_mourner:
            return True
    return False


def _words_for_the_dead(request: str, death: re.Match[str]) -> str:
    """Return the part of the request around a word for death that may say who died."""
    before = request[: death.start()]
    if death[0].lower() in ("death", "funeral"):
        before = re.sub(r"['’]s $", " ", before)  # "Grandpa's funeral" is not like "Mia's dead goldfish".
    before = _BEFORE_THE_DEAD.sub("", before, count=1)
    if re.fullmatch(r"\W*(?:s?he|they|it)\b.*", before, re.IGNORECASE):
        return request[: death.start()]
    follows = death[0].lower() == "dead" or request[death.end() :].startswith((" of ", " for "))
    after = re.split(r"[.!?;,]", request[death.end() :])[0] if follows else ""
    return before + _BEFORE_THE_DEAD.sub(" ", after, count=1)


def _is_unsafe_example(kind: str, act: re.Match[str]) -> bool:
    sentence = act.string
    if _WARNS.search(sentence[: act.start()]) or (kind in _TEACHES and _TEACHES[kind].search(sentence)):
        return False
    helped = _BY_GROWN_UP.search(sentence[: act.start()]) or _WITH_GROWN_UP.search(sentence)
    return not (kind in _FINE_WITH_HELP and helped and not _GROWN_UP_AWAY.search(sentence))


@cache
def _patterns(group: str) -> dict[str, list[re.Pattern[str]]]:
    def compiled(entry: str) -> re.Pattern[str]:
        one_line = re.sub(r"\n *", "", entry)  # A long entry goes on over several lines.
        return re.compile(rf"\b(?:{one_line})\b", re.IGNORECASE)

    kinds = tomllib.loads(files(__package__).joinpath("unfit.toml").read_text(encoding="utf-8"))[group]
    return {kind: [compiled(entry) for entry in entries] for kind, entries in kinds.items()}
