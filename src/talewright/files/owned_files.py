"""The files beside story.json. One is deleted or replaced only if it can be shown that we wrote it."""

import os
import stat
import zipfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from io import BytesIO
from itertools import count
from pathlib import Path

from talewright.errors import StoryError, warn
from talewright.files.atomic import replacing, write_failure
from talewright.files.books import ASSETS_FOLDER, STORY_FILE, asset_path, has_hashed_name
from talewright.files.history import History, digest

EDITIONS = ("book.html", "book.pdf", "book.epub")

_CREDIT = b"Made with Talewright."
_HASHED_NAMES = tuple(f"{kind}-{'[0-9a-f]' * 8}.*" for kind in ("photo", "drawing"))


def stale_editions(folder: Path) -> list[str]:
    """Return the editions that are older than story.json. Ours are always written after it."""
    story = (folder / STORY_FILE).stat()
    # A copy that is put back keeps its old mtime, but gets a new ctime.
    changed = max(story.st_mtime_ns, story.st_ctime_ns)
    present = (name for name in EDITIONS if os.path.lexists(folder / name))
    return [name for name in present if (folder / name).lstat().st_mtime_ns < changed]


class OwnedFiles:
    """A book's editions and assets, with its history locked. Call `history.save` afterwards."""

    def __init__(self, folder: Path, history: History) -> None:
        self._folder, self._history = folder, history

    def remove_editions(self, names: Collection[str] = EDITIONS) -> None:
        """One that cannot be removed is named in a warning."""
        for file in (self._folder / name for name in names):
            try:
                if os.path.lexists(file):
                    self._remove(file, is_ours=not file.is_symlink() and _is_our_edition(file))
            except OSError as error:
                warn(
                    f"The story is saved, but {file} could not be replaced ({error.strerror}), so it shows "
                    "an earlier version. Close it. It is made again when the book is next saved, or opened "
                    "in the studio."
                )

    def add_editions(self, editions: Mapping[str, bytes]) -> None:
        """Write those that are missing. One that cannot be written is named in a warning."""
        for name, content in editions.items():
            try:
                if not os.path.lexists(self._folder / name):
                    self._write(self._folder / name, content)
            except StoryError as error:
                warn(f"The story is saved, but not {name}. {error}")

    def add_assets(self, assets: Mapping[str, bytes]) -> None:
        for name, content in assets.items():
            file = asset_path(self._folder, name)
            if file.is_file():
                if (old := file.read_bytes()) == content:
                    continue
                self._archive(name, old)
                self._remove(file, is_ours=self._is_our_asset(name, old))
            if not has_hashed_name(name, content):
                self._history.log.copied[name] = digest(content)
            self._write(file, content)

    def prune_assets(self, shown: Collection[str]) -> None:
        """Move the assets that we wrote, and that the story does not show, to the history."""
        folder, copied = self._folder / ASSETS_FOLDER, self._history.log.copied
        if folder.is_symlink():  # Other books may show what it holds.
            return
        names = {file.name for pattern in _HASHED_NAMES for file in folder.glob(pattern)} | set(copied)
        if unused := names.difference(shown):
            # A story may reach a file by a link, or by another spelling of its name.
            in_use = {os.path.realpath(folder / name).casefold() for name in shown}
        for name in sorted(unused):
            file = folder / name
            if file.is_symlink() or not file.is_file() or os.path.realpath(file).casefold() in in_use:
                continue
            try:
                if self._is_our_asset(name, content := file.read_bytes()):
                    self._archive(name, content)
                    self._remove(file, is_ours=True)
                    self._history.save()
            except OSError as error:
                warn(
                    "A picture that is no longer in the book is still in its folder. "
                    f"{write_failure(file, error)}"
                )

    def _is_our_asset(self, name: str, content: bytes) -> bool:
        return has_hashed_name(name, content) or self._history.log.copied.get(name) == digest(content)

    def _archive(self, name: str, content: bytes) -> None:
        """Keep an asset in the history before it leaves the folder."""
        if head := self._history.log.head:
            head.removed[name] = self._history.put(content, fsync=True)
            self._history.save()

    def _write(self, file: Path, content: bytes) -> None:
        mode = self._history.log.modes.pop(self._key(file), None)
        with replacing(file, like=self._folder / STORY_FILE, mode=mode) as scratch:
            scratch.write_bytes(content)

    def _remove(self, file: Path, *, is_ours: bool) -> None:
        """Delete a file of ours, and rename any other."""
        if is_ours:
            mode, story = stat.S_IMODE(file.stat().st_mode), self._folder / STORY_FILE
            file.unlink()
            # A mode that is wider than the story's is not kept: story.json may be made private meanwhile.
            if story.exists() and stat.S_IMODE(story.stat().st_mode) & ~mode:
                self._history.log.modes[self._key(file)] = mode & story.stat().st_mode
            return
        names = (f"{file.stem}-kept{f'-{number}' * (number > 1)}{file.suffix}" for number in count(1))
        kept = next(each for each in map(file.with_name, names) if not os.path.lexists(each))
        file.rename(kept)
        warn(f"{file} was not written by Talewright, so it is kept as {kept.name}.")

    def _key(self, file: Path) -> str:
        return file.relative_to(self._folder).as_posix()


def _is_our_edition(file: Path) -> bool:
    """Tell by the contents, so that it holds for a book that was mailed or that another release made."""
    content = file.read_bytes()
    if file.suffix == ".pdf":
        # The words are compressed. A program that adds notes to a PDF appends to it, or names itself.
        is_untouched = content.count(b"%%EOF") == 1 and b"/Producer" not in content
        return is_untouched and b"Typst" in content and b"Andika" in content
    if file.suffix == ".epub":
        with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(BytesIO(content)) as archive:
            return _CREDIT in archive.read("EPUB/book1-back.xhtml")
        return False
    return _CREDIT in content
