"""The open storybooks, and the labels that say who and what should be seen on some of their pages."""

import hashlib
import json
import re
import warnings
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from talewright.errors import StoryError, StoryWarning
from talewright.files.drafts import read_draft
from talewright.story import Page, Story

SPLITS = ("test", "validation")

Names = list[str]
"""Words for one character or thing, any of which is right."""


@dataclass(frozen=True)
class Label:
    file: str
    page: int
    hash: str
    split: str
    characters: list[Names]
    things: list[Names]
    allowed: list[Names]

    def page_in(self, story: Story) -> Page:
        """Find the page by its words, since a draft leaves out the pages that have none."""
        pages = [
            (number, page) for number, page in enumerate(story.pages, 1) if _hash(page.text) == self.hash
        ]
        if not pages:
            raise StoryError(
                f"Page {self.page} of {self.file} is not the text that was labelled. "
                "Use the version of the storybooks that docs/reference/data.md names."
            )
        return min(pages, key=lambda each: abs(each[0] - self.page))[1]


def load_labels(split: str) -> list[Label]:
    text = files(__package__).joinpath("labels.json").read_text(encoding="utf-8")
    return [Label(**entry) for entry in json.loads(text)["pages"] if entry["split"] == split]


def holds_labelled_books(folder: Path) -> bool:
    return any((folder / label.file).is_file() for split in SPLITS for label in load_labels(split))


def is_labelled(story: Story) -> bool:
    """Whether it is one of the books that have labelled pages, going by two of them."""
    return len({_hash(page.text) for page in story.pages} & _labelled_hashes()) > 1


@cache
def _labelled_hashes() -> set[str]:
    return {label.hash for split in SPLITS for label in load_labels(split)}


def read_storybook(path: Path) -> Story:
    """Return a book's text as a story with no pictures yet."""
    with warnings.catch_warnings(action="ignore", category=StoryWarning):
        draft = read_draft(path)
    pages = tuple(Page(id=f"p{number}", text=text) for number, text in enumerate(draft.pages, 1))
    return Story(title=draft.title or path.stem, pages=pages)


def _hash(text: str) -> str:
    return hashlib.sha256(" ".join(re.findall(r"\w+", text.lower())).encode()).hexdigest()[:8]
