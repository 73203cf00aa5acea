"""A corpus from a table, a draft, or a folder of either."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from talewright.corpora import rocstories, story_cloze
from talewright.corpora.story_cloze import ClozeStory
from talewright.errors import StoryError, StoryWarning
from talewright.files import drafts
from talewright.files.books import STORY_FILE
from talewright.files.tables import is_table, read_table_as
from talewright.story.paging import split_sentences

_NOT_STORIES = ("readme", "license", "licence", "notice", "source")
# Drafts in formats that cannot be read are reported, not passed over in silence.
_OTHER_DRAFTS = (".doc", ".odt", ".rtf", ".pages")


@dataclass(frozen=True)
class Entry:
    """One story of a corpus."""

    id: str
    title: str | None
    """None where the format has no titles."""
    pages: tuple[str, ...]
    sentences: tuple[str, ...]
    """A table's cells, or a draft's sentences. A Story Cloze pair has its context here."""
    pair: ClozeStory | None = None


@dataclass
class Corpus:
    stories: list[Entry] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)
    """Why each file that could not be read was left out."""

    def warn_of_unread(self) -> None:
        for message in self.unread.values():
            warnings.warn(f"Left out: {message}", StoryWarning, stacklevel=2)


def load_corpus(path: Path) -> Corpus:
    """Read every story. In a folder, a file that cannot be read is noted and the rest are still read."""
    corpus = Corpus()
    if not os.path.isdir(path) or (path / STORY_FILE).exists():  # noqa: PTH112 (never raises)
        corpus.stories += _entries(path, path.name)
    else:
        for source in _sources(path):
            name = source.relative_to(path).as_posix()
            try:
                corpus.stories += _entries(source, name)
            except StoryError as error:
                corpus.unread[name] = str(error)
    if not corpus.stories:
        raise StoryError(
            next(iter(corpus.unread.values()), None)
            or f"{path} holds no stories. Give a ROCStories or Story Cloze table, or a folder of drafts."
        )
    return corpus


def _sources(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [] if STORY_FILE in names else sorted(filter(_is_users, subfolders))
        if STORY_FILE in names:
            yield Path(folder)
            continue
        for file in (Path(folder, name) for name in sorted(filter(_is_users, names))):
            is_draft = file.suffix.lower() in (*drafts.SUFFIXES, *_OTHER_DRAFTS)
            if (is_draft or is_table(file)) and file.stem.lower() not in _NOT_STORIES:
                yield file


def _is_users(name: str) -> bool:
    """Whether it is not a hidden file, Word's lock file or what macOS adds to a zip."""
    return not name.startswith((".", "~$", "__MACOSX"))


def _entries(source: Path, name: str) -> list[Entry]:
    if not is_table(source):
        draft = drafts.read_draft(source)
        sentences = tuple(sentence for page in draft.pages for sentence in split_sentences(page))
        return [Entry(name, draft.title or "", draft.pages, sentences)]
    layout, rows = read_table_as(source, (*rocstories.LAYOUTS, *story_cloze.LAYOUTS))
    if layout in story_cloze.LAYOUTS:
        pairs = story_cloze.parse_story_cloze(rows)
        return [Entry(pair.id, None, (" ".join(pair.context),), pair.context, pair) for pair in pairs]
    stories = rocstories.parse_rocstories(rows)
    return [Entry(story.id, story.title, (" ".join(story.sentences),), story.sentences) for story in stories]
