"""Reading a draft: plain text, Markdown, Word or a book folder.

Each format becomes a list of lines (lines.py, markdown.py, word.py). matter.py takes off the title and
credits, and pages.py splits the rest into pages and joins wrapped lines.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path

from talewright.errors import StoryError, warn
from talewright.files import limits
from talewright.files.books import Book, load_book
from talewright.files.drafts.lines import Line, plain_text_lines
from talewright.files.drafts.matter import split_matter
from talewright.files.drafts.pages import find_labels, split_at_page_marks, unwrap
from talewright.files.reading import decode, read_bytes
from talewright.story.paging import cut_into_pages

SUFFIXES = (".txt", ".md", ".markdown", ".docx")

_SHORTEN = "Split it into shorter drafts."
_SAVE_AS_UTF8 = "Open it in your editor, choose Save As with UTF-8 encoding, and try again."


@dataclass(frozen=True)
class Draft:
    """A story's text. In a page, blank lines separate paragraphs; single line breaks are verse."""

    title: str | None
    author: str | None
    pages: tuple[str, ...]
    credits: tuple[str, ...] = ()
    book: Book | None = None
    """The whole book, if the draft was one."""
    unpaged: str = field(default="", compare=False)
    """The whole text, if the draft has no page marks."""


def read_draft(path: str | os.PathLike[str]) -> Draft:
    """Read a .txt, .md or .docx file, a book folder or its story.json."""
    path = Path(path)
    suffix = path.suffix.lower()
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise StoryError(f"There is no file or folder named {path}. Check the name and try again.")
    if path.is_dir() or suffix == ".json":
        book = load_book(path)
        story = book.story
        return Draft(story.title, story.author, tuple(page.text for page in story.pages), story.credits, book)
    if suffix not in SUFFIXES:
        raise StoryError(
            f"{path} is not a kind of draft that Talewright reads. Save it as .txt, .md or .docx."
        )
    return _assemble(_read_lines(path, suffix), str(path))


def read_all_text(path: Path) -> str:
    """Return every line, the title and credits too. Any file but Word's is read as plain text."""
    suffix = ".docx" if path.suffix.lower() == ".docx" else ".txt"
    return "\n".join(line.text for line in _read_lines(path, suffix))


def parse_draft(text: str) -> Draft:
    """Read a draft that was typed or pasted, as a .txt file is read."""
    if len(text.encode("utf-8", "replace")) > limits.DRAFT_BYTES:
        raise StoryError(
            f"The draft is larger than the limit of {limits.DRAFT_BYTES // 1_000_000} MB. {_SHORTEN}"
        )
    return _assemble(plain_text_lines(text), "The draft")


def _read_lines(path: Path, suffix: str) -> list[Line]:
    if suffix == ".docx":
        from talewright.files.drafts.word import word_lines

        # Pictures make a Word file large, so the draft's limit is applied to its text.
        return word_lines(
            read_bytes(path, limits.UNPACKED_BYTES, "Copy just the text into a new file."), path
        )
    text = decode(read_bytes(path, limits.DRAFT_BYTES, _SHORTEN), path, _SAVE_AS_UTF8)
    if suffix == ".txt":
        return plain_text_lines(text)
    from talewright.files.drafts.markdown import markdown_lines

    return markdown_lines(text)


def _assemble(lines: list[Line], name: str) -> Draft:
    matter = split_matter(find_labels(lines))
    marked = split_at_page_marks(matter.body)
    if not marked and matter.title and matter.credits:
        warn(f"{name} is a book without words, so only its title is read.")
        marked = [[Line(matter.title)]]
    if not marked:
        state = "has a title but no story" if matter.title else "is empty"
        raise StoryError(f"{name} {state}. Write or paste the story into it and try again.")
    if len(marked) > limits.PAGES:
        raise StoryError(f"{name} has {len(marked)} pages; the limit is {limits.PAGES}. {_SHORTEN}")
    pages, unpaged = unwrap(marked), ""
    # A break after the title, or before the credits, says nothing of where the story's pages turn.
    if len(pages) == 1 and not any(line.is_page_marker for line in matter.body):
        pages, unpaged = cut_into_pages(pages[0]), pages[0]
    return Draft(matter.title, matter.author, tuple(pages), tuple(matter.credits), unpaged=unpaged)
