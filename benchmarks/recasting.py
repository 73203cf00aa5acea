"""Published books with their hero recast, and every change marked, for a reader to count the errors in.

python benchmarks/recasting.py STORYBOOKS [--books N] [--skip N]
"""

import argparse
import random
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import talewright
from talewright.editing.class_set import find_hero
from talewright.editing.recasting import Recaster
from talewright.research.datasets.stories import read_stories
from talewright.story import Story

WORDS = range(80, 400)
FEWEST_PRONOUNS = 5
OPPOSITE = {"he": "she", "she": "he"}


def books_with_a_hero(folder: Path) -> Iterator[Story]:
    entries = [each for each in read_stories(folder) if len(" ".join(each.pages).split()) in WORDS]
    random.Random(0).shuffle(entries)
    for entry in entries:
        text = "\n\n---\n\n".join(entry.pages)
        if len(re.findall(r"\b(?:s?he|hi[ms]|her)\b", text.lower())) >= FEWEST_PRONOUNS:
            with TemporaryDirectory() as scratch:
                (draft := Path(scratch) / "draft.md").write_text(f"# A Book\n\n{text}", encoding="utf-8")
                story = talewright.illustrate(draft)
            if story.cast and find_hero(story).pronouns in OPPOSITE:
                yield story


def marked(before: str, after: str) -> str:
    old, new = before.split(), after.split()
    return " ".join(
        " ".join(old[a:b]) if change == "equal" else f"[{' '.join(old[a:b])} > {' '.join(new[c:d])}]"
        for change, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("storybooks", type=Path)
    parser.add_argument("--books", type=int, default=20)
    parser.add_argument("--skip", type=int, default=20, help="the rules were mended on the first 20")
    options = parser.parse_args()
    stories = islice(books_with_a_hero(options.storybooks), options.skip, options.skip + options.books)
    for to_they, story in zip(cycle([True, False]), stories, strict=False):
        hero = find_hero(story)
        new = hero.replace(name="Kim", pronouns="they" if to_they else OPPOSITE[str(hero.pronouns)])
        recasting = Recaster(story, hero)
        print(f"\n{hero.name}, {hero.pronouns} > {new.pronouns}. To read: {recasting.ambiguous_pages(new)}")
        pages = zip(story.pages, recasting.recast_as(new).pages, strict=True)
        for number, (before, after) in enumerate(pages, 1):
            print(number, marked(before.text, after.text))


if __name__ == "__main__":
    main()
