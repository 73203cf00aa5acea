"""What every edition shows, settled once: the words, the drawings and the colours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from talewright.files.books import Book
from talewright.publishing.palettes import COLOURING, Palette, palette_for
from talewright.publishing.passages import Passage, language_tag, one_line, passage, passages
from talewright.publishing.pictures import Picture, close_up, draw_picture

HOUSE_CREDITS = (
    "Made with Talewright.",
    "Art includes Fluent Emoji © Microsoft (MIT licence) and Noto Emoji © Google (Apache licence 2.0).",
    "Set in Andika by SIL International (SIL Open Font License 1.1).",
)
# The oldest reader for each size of type, in points on an A4 page.
_TYPE_SIZES = ((4, 30), (6, 26), (8, 22), (11, 19))
_GROWN_UP_SIZE = 17
_USUAL_AGE = 5


@dataclass(frozen=True)
class Leaf:
    """A page of the story."""

    picture: Picture
    lines: tuple[Passage, ...]


@dataclass(frozen=True)
class Part:
    heading: str
    first: int
    """The number of its first line."""
    lines: tuple[Passage, ...]


@dataclass(frozen=True)
class Sheet:
    """A page of questions, or of their answers."""

    title: str
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Proof:
    title: Passage
    author: Passage | None
    language: str
    direction: str
    cover: Picture
    dedication: tuple[Passage, ...]
    opening: Picture | None
    """The close-up above the dedication, if there is one."""
    pages: tuple[Leaf, ...]
    closing: Picture
    ending: Passage
    """The words on the back cover."""
    credits: tuple[Passage, ...]
    type_size: int
    palette: Palette
    colouring: bool
    quiz: tuple[Sheet, ...] = ()

    def passages(self) -> Iterator[Passage]:
        """Yield all the words that are printed."""
        yield self.title
        yield from filter(None, [self.author])
        yield from self.dedication
        for page in self.pages:
            yield from page.lines
        for sheet in self.quiz:
            yield passage(f"{sheet.title} 0123456789.", "en")
            for part in sheet.parts:
                yield from (passage(part.heading, "en"), *part.lines)
        yield self.ending
        yield from self.credits


def make_proof(book: Book, *, colouring: bool = False, questions: bool = False) -> Proof:
    story = book.story
    whole = passage(" ".join(page.text for page in story.pages), language_tag(story.language))
    language = whole.language
    pages = tuple(
        Leaf(draw_picture(book, page.scene, page.alt, colouring=colouring), passages(page.text, language))
        for page in story.pages
    )
    title = passage(one_line(story.title) or "Untitled", language)
    author = passage(story.author or "", language)
    dedication = passages(story.dedication or "", language)
    age = _USUAL_AGE if story.age is None else story.age
    return Proof(
        title=title,
        author=author if author.text else None,
        language=language,
        direction=whole.direction,
        cover=draw_picture(book, story.cover, colouring=colouring),
        dedication=dedication,
        opening=close_up(pages[0].picture, story.pages[0].scene, book) if dedication else None,
        pages=pages,
        closing=close_up(pages[-1].picture, story.pages[-1].scene, book),
        ending=passage("The End", language) if language.lower().partition("-")[0] == "en" else title,
        credits=passages("\n".join(story.credits), language) + passages("\n".join(HOUSE_CREDITS), "en"),
        type_size=next((size for oldest, size in _TYPE_SIZES if age <= oldest), _GROWN_UP_SIZE),
        palette=COLOURING if colouring else palette_for(story.cover.background),
        colouring=colouring,
        quiz=_quiz(book, colouring) if questions else (),
    )


def _quiz(book: Book, colouring: bool) -> tuple[Sheet, ...]:
    from talewright.questions.quiz import make_quiz  # It loads the parser.

    quiz = make_quiz(book, colouring=colouring)
    parts = [
        ("About the story", 1, quiz.comprehension),
        ("Look and find", len(quiz.comprehension) + 1, quiz.looking),
    ]
    return tuple(
        Sheet(
            title,
            tuple(
                Part(heading, first, tuple(passage(one_line(words(each)), "en") for each in items))
                for heading, first, items in parts
                if items
            ),
        )
        for title, words in (("Questions", attrgetter("question")), ("Answer key", attrgetter("key")))
        if any(quiz)
    )


def joint_title(proofs: Sequence[Proof]) -> str:
    """Return the title of a file that holds these books."""
    first, *others = dict.fromkeys(proof.title.text for proof in proofs)
    return f"{first} and other stories" if others else first


def authors(proofs: Sequence[Proof]) -> list[str]:
    return list(dict.fromkeys(proof.author.text for proof in proofs if proof.author))
