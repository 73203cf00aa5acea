"""Faults put into sound books, to train the detectors and to score them. It owes nothing to the reader."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from talewright.research.layers.vocabulary import split_words
from talewright.story.paging import split_sentences

Pages = tuple[str, ...]

MIN_PAGES = 4
_MIN_WORDS = 5
_NOT_NAMES = re.compile(
    r"Mrs?|Ms|Dr|God|\w+day|(?:The|Th[ae]n|There|This|That|She|But|And|One|When|You|Her|His)"
)
_NAMES = (
    "Mia Tom Sarah Marcus Priya Thandi Kofi Oliver Emma Ravi Lucy Ben Amara Daniel Zoe Leo Nora Sam Chen Rosa"
)
_FLIPS = {
    "he": {"he": "she", "him": "her", "his": "her", "himself": "herself"},
    "she": {"she": "he", "her": "his", "hers": "his", "herself": "himself"},
}
_HER_AS_OBJECT = re.compile(
    r"\s*(?:\W|$|(?:a|an|the|to|in|on|at|and|but|for|with|up|down|that|if|so|from|about|how|what|some|too)\b)"
)


class Planted(NamedTuple):
    pages: Pages
    faulty: int
    """The index of the page that was changed."""


def find_hero(pages: Pages) -> str | None:
    """Return the word that is capitalised on most pages, at least three, and never in lower case."""
    text = " ".join(pages)
    spread = Counter(
        word for page in pages for word in dict.fromkeys(re.findall(r"\b[A-Z][a-z]{2,}\b", page))
    )
    for word, count in spread.most_common():
        is_name = re.search(rf"(?<!\bthe)(?<!\bin)(?<=[a-z,]) {word}\b", text) and not _NOT_NAMES.fullmatch(
            word
        )
        if count > 2 and is_name and not re.search(rf"\b{word.lower()}\b", text):
            return str(word)
    return None


def _replace_page(pages: Pages, index: int, text: str) -> Planted:
    return Planted((*pages[:index], text, *pages[index + 1 :]), index)


def _insert_page(pages: Pages, index: int, text: str) -> Planted:
    return Planted((*pages[:index], text, *pages[index:]), index)


def _long_pages(pages: Pages) -> list[int]:
    return [index for index, page in enumerate(pages) if len(page.split()) >= _MIN_WORDS]


def change_name(pages: Pages, others: Sequence[Pages], rng: random.Random) -> Planted | None:
    """Give the hero another name or spelling: on one page, in one place, or from a page onwards."""
    if not (hero := find_hero(pages)):
        return None
    place = rng.randrange(1, len(hero))
    slip = hero[:place] + rng.choice("aeiouylnr") + hero[place + rng.randrange(2) :]
    new = rng.choice([slip, rng.choice(_NAMES.split()), find_hero(rng.choice(others)) or "Tembo"])
    if new.lower() in split_words(" ".join(pages)):
        return None
    name = re.compile(rf"\b{hero}\b")
    index = rng.choice([index for index, page in enumerate(pages) if name.search(page)][1:])
    extent = rng.choice(["page", "page", "place", "onwards"])
    if extent == "onwards":
        return Planted((*pages[:index], *(name.sub(new, page) for page in pages[index:])), index)
    return _replace_page(pages, index, name.sub(new, pages[index], count=extent == "place"))


def flip_pronoun(pages: Pages, others: Sequence[Pages], rng: random.Random) -> Planted | None:
    """Turn the book's commoner pronoun into the other, on a later page or in one sentence of it."""
    words = Counter(re.findall(r"[a-z]+", " ".join(pages).lower()))
    flips = max(_FLIPS.values(), key=lambda forms: sum(words[form] for form in forms))
    pronoun = re.compile(rf"\b(?:{'|'.join(flips)})\b", re.IGNORECASE)
    having = [index for index, page in enumerate(pages) if pronoun.search(page)]
    if len(having) < 3:
        return None

    def flipped(found: re.Match[str]) -> str:
        is_object = found[0].lower() == "her" and _HER_AS_OBJECT.match(found.string, found.end())
        other = "him" if is_object else flips[found[0].lower()]
        return other.capitalize() if found[0][0].isupper() else other

    index = rng.choice(having[1:])
    sentence = rng.choice([*filter(pronoun.search, split_sentences(pages[index]))])
    part = rng.choice([pages[index], sentence])
    text = pages[index].replace(part, pronoun.sub(flipped, part), 1)
    return _replace_page(pages, index, text) if text != pages[index] else None


def repeat_page(pages: Pages, others: Sequence[Pages], rng: random.Random) -> Planted | None:
    if not (choices := _long_pages(pages)):
        return None
    index = rng.choice(choices)
    return _insert_page(pages, rng.choice([index + 1, rng.randint(index + 1, len(pages))]), pages[index])


def add_foreign_page(pages: Pages, others: Sequence[Pages], rng: random.Random) -> Planted | None:
    """Put a page of another book between two pages, or in place of one."""
    other = rng.choice(others)
    if set(other) & set(pages) or not (choices := _long_pages(other)):
        return None
    put = rng.choice([_insert_page, _replace_page])
    return put(pages, rng.randrange(1, len(pages)), other[rng.choice(choices)])


def swap_ending(pages: Pages, others: Sequence[Pages], rng: random.Random) -> Planted | None:
    other = rng.choice(others)
    if set(other) & set(pages) or len(other) - 1 not in _long_pages(other):
        return None
    return _replace_page(pages, len(pages) - 1, other[-1])


def move_page(pages: Pages, others: Sequence[Pages], rng: random.Random) -> Planted | None:
    """Move a page by two places or more."""
    old, new = rng.sample(range(len(pages)), 2)
    if abs(old - new) < 2:
        return None
    return _insert_page((*pages[:old], *pages[old + 1 :]), new, pages[old])


def add_stranger(pages: Pages, others: Sequence[Pages], rng: random.Random) -> Planted | None:
    """End a later page with a sentence about another book's hero."""
    other = rng.choice(others)
    hero = find_hero(other)
    lines = [line for page in other[1:] for line in split_sentences(page) if line.startswith(f"{hero} ")]
    if not lines or str(hero) in " ".join(pages):
        return None
    index = rng.randrange(len(pages) // 2, len(pages))
    return _replace_page(pages, index, f"{pages[index]} {rng.choice(lines)}")


FAULTS: dict[str, Callable[[Pages, Sequence[Pages], random.Random], Planted | None]] = {
    "name": change_name,
    "pronoun": flip_pronoun,
    "repeat": repeat_page,
    "foreign": add_foreign_page,
    "ending": swap_ending,
    "order": move_page,
    "stranger": add_stranger,
}


def plant(fault: str, pages: Pages, others: Sequence[Pages], seed: int = 0) -> Planted | None:
    """Return the book with one fault, or None if it does not lend itself to that one."""
    rng = random.Random(f"{seed} {fault} {pages}")
    return next(filter(None, (FAULTS[fault](pages, others, rng) for _ in range(10))), None)
