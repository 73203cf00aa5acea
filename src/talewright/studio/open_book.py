"""A book that is being corrected: saved at every step, with the steps kept for undo."""

import hashlib
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path

from talewright.editing.base import Change
from talewright.errors import StoryError
from talewright.files import limits
from talewright.files.atomic import write_bytes, writing_to
from talewright.files.books import STORY_FILE, Book, load_book, save_book, story_json, used_assets
from talewright.files.reading import read_bytes
from talewright.publishing import FORMATS

_STEPS_KEPT = 200


class Conflict(StoryError):
    """An edit was made to a version that has since been replaced."""


class OpenBook:
    book: Book

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.version = ""
        self.past: deque[Book] = deque(maxlen=_STEPS_KEPT)
        self.future: list[Book] = []
        self.lacks_editions = False
        self.changed_at = 0.0
        self._gesture: str | None = None

    def refreshed(self) -> "OpenBook":
        """Take in a change that another program has made, as one more step."""
        content = read_bytes(self.folder / STORY_FILE, limits.UNPACKED_BYTES, "Split the book in two.")
        if (version := _version_of(content)) != self.version:
            book = load_book(self.folder)
            self.past.extend([self.book] if self.version else [])
            self.book, self.version, self.future, self._gesture = book, version, [], None
        return self

    def edit(self, version: str, change: Change, gesture: str | None, drawings: Mapping[str, bytes]) -> None:
        """An edit in the same gesture as the last takes its place, so a half-typed name leaves no trace."""
        self._require(version)
        goes_on = gesture is not None and gesture == self._gesture
        before = self.past[-1] if goes_on else self.book
        assets = {**before.assets, **drawings}
        book = used_assets(Book(change.apply(Book(before.story, assets)), assets))
        if book.story != self.book.story:
            self._save(book)
            self.past.extend([] if goes_on else [before])
            self.future, self._gesture = [], gesture

    def step(self, version: str, *, back: bool) -> None:
        """Undo or redo, if there is anything to."""
        self._require(version)
        source, target = (self.past, self.future) if back else (self.future, self.past)
        if source:
            left = self.book
            self._save(source[-1])
            source.pop()
            target.append(left)
            self._gesture = None

    def keep_editions(self, version: str, editions: Mapping[str, bytes]) -> None:
        if version == self.refreshed().version:
            for name, content in editions.items():
                write_bytes(self.folder / name, content)

    def _require(self, version: str) -> None:
        if version != self.version:
            raise Conflict("This book was changed in another tab or program since you last saw it.")

    def _save(self, book: Book) -> None:
        new = {name: content for name, content in book.assets.items() if name not in self.book.assets}
        # An edition that is missing for a moment is better than one that prints the old words.
        with writing_to(self.folder):
            for kind in FORMATS:
                (self.folder / f"book.{kind}").unlink(missing_ok=True)
        self.lacks_editions, self.changed_at = True, time.monotonic()
        save_book(Book(book.story, new), self.folder, {})
        self.book, self.version = book, _version_of(story_json(book.story))


def _version_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
