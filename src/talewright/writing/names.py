"""Names that the model can spell, swapped back for the user's own when the writing is done."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from talewright.errors import StoryError
from talewright.story import Character
from talewright.story.fingerprints import plain_words
from talewright.writing.brief import MOST_CAST, Brief

Member = TypeVar("Member", bound=Character)

_EASY_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:(?:\.? |['-])[A-Za-z0-9]+){0,3}")
_SPARE_NAMES = {
    "she": "Nora Ivy Cora Tessa Mila Vera Lena Nina Dora Edie Faye Greta",
    "he": "Theo Otto Milo Hugo Ezra Levi Omar Arlo Felix Jonah Rafi Ivan",
    None: "Remy Kai Quinn Ari Jules Noor Sasha Toni Blair Devon Eli Frankie",
}


@dataclass(frozen=True)
class StandIns:
    for_name: Mapping[str, str]

    @classmethod
    def choose(cls, cast: Iterable[Character], premise: str) -> "StandIns":
        """Give Zoë the stand-in Zoe, and a name in another script, or of symbols, a plain one."""
        pronouns = {character.name: character.pronouns for character in cast}
        accented = [word for word in re.findall(r"\w+", premise) if word.istitle() and not word.isascii()]
        chosen: dict[str, str] = {}
        for name in dict.fromkeys([*pronouns, *accented]):
            plain = _without_accents(name)
            taken = [other.casefold() for other in (*chosen.values(), *pronouns) if other != name]
            if _EASY_NAME.fullmatch(plain) and plain.casefold() not in taken:
                chosen[name] = plain[0].upper() + plain[1:]
            elif name in pronouns:
                spares = _SPARE_NAMES.get(pronouns[name], _SPARE_NAMES[None]).split()
                chosen[name] = min(spares, key=lambda spare: (spare.casefold() in taken, spare in premise))
        return cls(chosen)

    def hide(self, text: str) -> str:
        # A chat template's own marks, such as <|im_end|>, must not work when a user types them.
        return _swap(text, self.for_name).replace("<|", "< |")

    def restore(self, text: str) -> str:
        return _swap(text, {stand_in: name for name, stand_in in self.for_name.items()})


def spare_name(pronouns: str | None, text: str) -> str:
    """Return a plain name that is not in the text."""
    return min(_SPARE_NAMES.get(pronouns, _SPARE_NAMES[None]).split(), key=lambda name: name in text)


def name_pattern(name: str) -> str:
    """Match a whole name. Only its first letter's case counts: Min-Jun is Min-jun, a rose is not Rose."""
    return rf"(?<!\w){re.escape(name[0])}(?i:{re.escape(name[1:])})(?!\w)"


def is_named(name: str, text: str) -> bool:
    return re.search(name_pattern(name), text) is not None


def find_member(cast: Sequence[Member], name: str) -> Member | None:
    def bare(text: str) -> str:
        return plain_words(unicodedata.normalize("NFC", text)).removeprefix("the ")

    return next((each for each in cast if bare(name) in map(bare, (each.id, each.name, *each.aliases))), None)


def member_called(cast: Sequence[Member], name: str, more_help: str = "") -> Member:
    if member := find_member(cast, name):
        return member
    names = ", ".join(each.name for each in cast[:MOST_CAST])
    remedy = f"Give --character one of: {names}." if cast else "It has no characters yet."
    raise StoryError(f'Nobody in this story is called "{name}". {remedy}{more_help}')


def has_cast(text: str, brief: Brief) -> bool:
    return all(is_named(character.name, text) for character in brief.cast)


def _swap(text: str, swaps: Mapping[str, str]) -> str:
    if not swaps:
        return text
    names = sorted(swaps, key=len, reverse=True)
    pattern = "|".join(f"({name_pattern(name)})" for name in names)
    return re.sub(pattern, lambda match: swaps[names[(match.lastindex or 1) - 1]], text)


def _without_accents(name: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFD", name) if not unicodedata.combining(part))
