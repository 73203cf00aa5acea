"""The people in a catalogue's author column, however it writes their names."""

import re
from collections.abc import Iterable

from talewright.story.phrases import folded

BLANKS = {"", "n a", "na", "no", "none", "null", "nan", "tbc", "unknown", "various", "anonymous", "anon"}
"""What people type, folded, in place of leaving a cell empty."""

_BETWEEN = re.compile(r"[|;\n]|(?<=\w\w)/| [/&] | and ")
_NOTES = re.compile(r"\([^()]*\)|,?\s*\b\d{4}\s*[-–]\s*(?:\d{4})?|,(?=\s*[JS]r\b)")
_BETWEEN_INITIALS = re.compile(r"(?<=\b\w) (?=\w\b)")


def people_in(cells: Iterable[str]) -> dict[str, list[str]]:
    """Return the names in each cell, first name first.

    "Plato, Desmond Lee" is two people and "Milne, Alan Alexander" one, so the whole column decides.
    """
    parts = {cell: [_names(part) for part in _BETWEEN.split(_NOTES.sub("", cell))] for cell in set(cells)}
    firsts = [names[0] for cell in parts.values() for names in cell if len(names) == 2]
    surname_first = sum(" " not in name for name in firsts) > len(firsts) / 2
    return {cell: _people(groups, surname_first) for cell, groups in parts.items()}


def person_key(name: str) -> str:
    """The same for "J.K. Rowling", "JK Rowling" and "Rowling J. K."."""
    return " ".join(sorted(_BETWEEN_INITIALS.sub("", folded(name)).split()))


def _names(part: str) -> list[str]:
    return [name for name in map(" ".join, map(str.split, part.split(","))) if folded(name) not in BLANKS]


def _people(groups: list[list[str]], surname_first: bool) -> list[str]:
    people = []
    for names in groups:
        is_one = len(names) == 2 and (surname_first or " " not in "".join(names))
        people += [" ".join(reversed(names))] if is_one else names
    if len(groups) == len(people) == 2 and " " not in people[0] and " " in people[1]:
        people[0] += " " + people[1].rpartition(" ")[2]  # Janet and Allan Ahlberg.
    return people
