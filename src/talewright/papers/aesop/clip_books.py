"""AESOP's published stories, saved as book folders."""

from collections.abc import Sequence
from pathlib import Path

from talewright.errors import StoryError
from talewright.files.book_folder import BookFolder
from talewright.files.books import Book, folder_name
from talewright.papers.aesop.clip_art import as_book
from talewright.reading.corpus.aesop import AesopStory, read_aesop
from talewright.runtime.progress import track


def save_as_books(
    path: Path, output: Path, *, ids: Sequence[str] = (), limit: int | None = None, force: bool = False
) -> list[Path]:
    """Return the folders that were written. If any cannot be, none is."""
    # Every story is named before any is chosen, so that it has the same folder in every run.
    stories: dict[str, AesopStory] = {}
    for story in read_aesop(path):
        stories[folder_name(f"{story.id} {story.title}", stories)] = story
    known, wanted = {_unpadded(story.id) for story in stories.values()}, set(map(_unpadded, ids))
    if unknown := [id for id in ids if _unpadded(id) not in known]:
        example = next(iter(stories.values())).id
        raise StoryError(f'{path} has no story "{unknown[0]}". Give a "storyid" from it, such as {example}.')
    names = [name for name, story in stories.items() if not wanted or _unpadded(story.id) in wanted][:limit]
    folders = {name: BookFolder(output / name).claim(force=force) for name in names}
    for name in track("Saving books", names):
        folders[name].create(Book(as_book(stories[name])), "corpus books")
    return [output / name for name in names]


def _unpadded(id: str) -> str:
    return id.strip().lstrip("0")
