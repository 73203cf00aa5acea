"""Reading a file: the function behind `talewright read`."""

import os
from pathlib import Path

from talewright.errors import StoryError
from talewright.files.drafts import read_draft
from talewright.files.language import warn_if_not_english
from talewright.reading.reader import read_pages
from talewright.reading.representations import KINDS, Genre, Kind, RepresentedReading, represent


def read(
    draft: str | os.PathLike[str],
    *,
    events: Kind | None = None,
    split_and_prune: bool = False,
    genres: str | os.PathLike[str] | None = None,
) -> RepresentedReading:
    """Read a draft into its cast, events, quotes and chains.

    Args:
        draft: A .txt, .md or .docx file, or a book folder.
        events: Also give the events in this form, as the result's `representation`.
        split_and_prune: Represent simple clauses rather than whole sentences.
        genres: A corpus (a ROCStories table or a folder of drafts) whose topics fill a fifth slot.
    """
    if events is not None and events not in KINDS:
        raise StoryError(f'There is no form of events called "{events}". Choose from {", ".join(KINDS)}.')
    source = read_draft(draft)
    text = "\n\n".join(source.pages)
    warn_if_not_english(text)
    genre = _genre(text, Path(genres)) if genres else None
    reading = read_pages(source.pages, source.book.story.cast if source.book else ())
    representation = None
    if events or split_and_prune or genre:
        representation = represent(reading, events or "words", split_and_prune=split_and_prune, genre=genre)
    return RepresentedReading(**dict(reading), representation=representation)


def _genre(text: str, path: Path) -> Genre:
    from talewright.reading.corpus.loading import load_corpus
    from talewright.runtime.progress import progress

    corpus = load_corpus(path)
    corpus.warn_of_unread()
    with progress("Finding the corpus's topics"):
        from talewright.reading.representations.genres import GenreModel

        return GenreModel([" ".join(story.pages) for story in corpus.stories]).genre_of(text)
