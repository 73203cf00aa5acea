"""The content that every edition shows: its text, line by line, its pictures and its colours."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from talewright.drawing.art import BUILTIN_PREFIX
from talewright.drawing.backgrounds.places import backdrop_of
from talewright.drawing.geometry import Box
from talewright.drawing.render import box_of, render_scene
from talewright.files.books import ASSET_PREFIX, Book
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Background, Figure, Scene, Story
from talewright.story.phrases import join_with_and, with_article

# What XML forbids or no font shows: controls, lone surrogates and non-characters.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]")
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?", re.IGNORECASE | re.ASCII)
# A script, as Unicode's names for its letters begin, and the languages written in it, likeliest first.
_LANGUAGES = {
    "ARABIC": ("ar", "fa", "ur", "ps", "ckb", "sd", "ug"),
    "HEBREW": ("he", "yi"),
    "HANGUL": ("ko",),
    "CJK": ("zh", "ja", "ko", "yue", "cmn"),
    "HIRAGANA": ("ja",),
    "KATAKANA": ("ja",),
    "THAI": ("th",),
    "GREEK": ("el",),
}
_CROP_MARGIN = 24
_MIN_CLOSE_UP_RADIUS = 75
_BORDER = 3  # Line art has one, which a close-up must not show.
_STANDARD_CREDITS = (
    "Made with Talewright.",
    "Art includes Fluent Emoji © Microsoft (MIT licence) and Noto Emoji © Google (Apache licence 2.0).",
    "Set in Andika by SIL International (SIL Open Font License 1.1).",
)
# The oldest reader for each size of type, in points on an A4 page.
_TYPE_SIZES = ((4, 30), (6, 26), (8, 22), (11, 19))
_ADULT_TYPE_SIZE = 17
_DEFAULT_AGE = 5


@dataclass(frozen=True)
class Passage:
    """One line of the text as the user typed it, made printable, with its language and direction."""

    text: str
    language: str
    direction: str
    """ltr or rtl."""
    after_gap: bool = False
    """A blank line came before it."""


@dataclass(frozen=True)
class Palette:
    cover: str
    lettering: str
    """The title and author, on the cover's colour."""
    accent: str
    """Headings and page numbers, on white or on the tint."""
    tint: str


_COLOURING_PALETTE = Palette("#ffffff", "#222222", "#222222", "#ffffff")
_NIGHT_PALETTE = Palette("#2f3577", "#ffe9a8", "#2f3577", "#eeeffa")
_WATER_PALETTE = Palette("#12707f", "#fff8e3", "#0f6673", "#e7f5f6")
_OTHER_PALETTES = (
    Palette("#b8432f", "#fff8e3", "#a93b29", "#fdf0e8"),
    Palette("#34703f", "#fff8e3", "#2f6839", "#eef6e8"),
    Palette("#86397a", "#fff8e3", "#86397a", "#f9eef6"),
    Palette("#245ea8", "#fff8e3", "#245ea8", "#ebf2fc"),
)


@dataclass(frozen=True)
class Picture:
    svg: str
    alt: str
    keep: tuple[float, float] = (0, SCENE_WIDTH)
    """The left and right of what must show, where an upright page trims the sides to enlarge the rest."""


@dataclass(frozen=True)
class StoryPage:
    """One numbered page."""

    picture: Picture
    lines: tuple[Passage, ...]


@dataclass(frozen=True)
class QuizSection:
    heading: str
    first: int
    """The number of its first line."""
    lines: tuple[Passage, ...]


@dataclass(frozen=True)
class QuizPage:
    """A page of questions, or of their answers."""

    title: str
    parts: tuple[QuizSection, ...]


@dataclass(frozen=True)
class BookContent:
    title: Passage
    author: Passage | None
    language: str
    direction: str
    cover: Picture
    dedication: tuple[Passage, ...]
    opening: Picture | None
    """The close-up above the dedication, if there is one."""
    pages: tuple[StoryPage, ...]
    closing: Picture
    ending: Passage
    """The words on the back cover."""
    credits: tuple[Passage, ...]
    type_size: int
    palette: Palette
    colouring: bool
    quiz: tuple[QuizPage, ...] = ()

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


def prepare_content(book: Book, *, colouring: bool = False, questions: bool = False) -> BookContent:
    """Draw every picture and split all the text, once for all editions."""
    story = book.story
    whole = passage(" ".join(page.text for page in story.pages), language_tag(story.language))
    language = whole.language
    pictures = [draw_picture(book, page.scene, page.alt, colouring=colouring) for page in story.pages]
    pages = tuple(map(StoryPage, pictures, (passages(page.text, language) for page in story.pages)))
    title = passage(one_line(story.title) or "Untitled", language)
    author = passage(story.author or "", language)
    dedication = passages(story.dedication or "", language)
    age = _DEFAULT_AGE if story.age is None else story.age
    return BookContent(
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
        credits=passages("\n".join(story.credits), language) + passages("\n".join(_STANDARD_CREDITS), "en"),
        type_size=next((size for oldest, size in _TYPE_SIZES if age <= oldest), _ADULT_TYPE_SIZE),
        palette=_COLOURING_PALETTE if colouring else palette_for(story.cover.background),
        colouring=colouring,
        quiz=_quiz_pages(book, colouring) if questions else (),
    )


def _quiz_pages(book: Book, colouring: bool) -> tuple[QuizPage, ...]:
    from talewright.questions.quiz import make_quiz  # It loads the parser.

    quiz = make_quiz(book, colouring=colouring)
    parts = [
        ("About the story", 1, quiz.comprehension),
        ("Look and find", len(quiz.comprehension) + 1, quiz.looking),
    ]
    return tuple(
        QuizPage(
            title,
            tuple(
                QuizSection(heading, first, tuple(passage(one_line(words(each)), "en") for each in items))
                for heading, first, items in parts
                if items
            ),
        )
        for title, words in (("Questions", attrgetter("question")), ("Answer key", attrgetter("key")))
        if any(quiz)
    )


def joint_title(contents: Sequence[BookContent]) -> str:
    """Return the title of a file that holds these books."""
    first, *others = dict.fromkeys(content.title.text for content in contents)
    return f"{first} and other stories" if others else first


def authors(contents: Sequence[BookContent]) -> list[str]:
    return list(dict.fromkeys(content.author.text for content in contents if content.author))


def language_tag(language: str) -> str:
    """Return a well-formed BCP 47 tag: "und" for what is not one."""
    tag = language.strip().replace("_", "-")
    return tag if _LANGUAGE_TAG.fullmatch(tag) else "und"


def one_line(text: str) -> str:
    return " ".join(line.text for line in passages(text, "und"))


def passage(text: str, language: str) -> Passage:
    """Return the text as one passage. Its script overrules the story's language, often just "en"."""
    return _make_passage(one_line(text), language)


def passages(text: str, language: str) -> tuple[Passage, ...]:
    """Return the text's lines."""
    found: list[Passage] = []
    after_gap = False
    for typed in text.splitlines():
        line = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", typed)).replace("\t", " ").strip()
        if line:
            found.append(_make_passage(line, language, after_gap=after_gap))
        after_gap = bool(found) and not line
    return tuple(found)


def _make_passage(text: str, language: str, *, after_gap: bool = False) -> Passage:
    # Most letters decide, not the first: an English sentence may open with an Arabic name.
    scripts, rtl_letters = Counter[str](), 0
    for letter, count in Counter(filter(str.isalpha, text)).items():
        scripts[unicodedata.name(letter, "").partition(" ")[0]] += count
        rtl_letters += count * (unicodedata.bidirectional(letter) in ("R", "AL"))
    script = max(scripts, key=scripts.__getitem__, default="")
    if script == "CJK" and (scripts["HIRAGANA"] or scripts["KATAKANA"]):
        script = "HIRAGANA"
    primary = language.partition("-")[0].lower()
    if script in _LANGUAGES and primary not in _LANGUAGES[script]:
        language = _LANGUAGES[script][0]
    elif script == "LATIN" and any(primary in languages for languages in _LANGUAGES.values()):
        language = "en"
    # A line of only digits or marks goes the way of its language.
    is_rtl_language = primary in _LANGUAGES["ARABIC"] + _LANGUAGES["HEBREW"]
    rtl = 2 * rtl_letters > scripts.total() if scripts else is_rtl_language
    return Passage(text, language, "rtl" if rtl else "ltr", after_gap)


def palette_for(cover: Background) -> Palette:
    """Choose colours by the cover's place, not the title, so that a renamed book keeps them."""
    place = backdrop_of(cover)
    if cover.time == "night" or (place and place.medium == "space"):
        return _NIGHT_PALETTE
    if place and place.water:
        return _WATER_PALETTE
    return _OTHER_PALETTES[zlib.crc32(cover.art.encode("utf-8")) % len(_OTHER_PALETTES)]


def draw_picture(book: Book, scene: Scene, alt: str = "", *, colouring: bool) -> Picture:
    svg = render_scene(scene, book.story.cast, book.assets, colouring=colouring)
    return Picture(svg, one_line(alt) or _default_alt(scene, book.story), _span_to_keep(scene, book))


def close_up(picture: Picture, scene: Scene, book: Book) -> Picture:
    """Cut a round detail from a scene's picture, around whoever is first in the cast."""
    order = {character.id: rank for rank, character in enumerate(book.story.cast)}
    subject = min(scene.figures, key=lambda figure: order.get(figure.cast or "", len(order)), default=None)
    box = box_of(subject, book) if subject else Box(0, 0, SCENE_WIDTH, SCENE_HEIGHT)
    half_side = min(max(0.7 * box.width, 0.7 * box.height, _MIN_CLOSE_UP_RADIUS), SCENE_HEIGHT / 2)
    x = min(max((box.left + box.right) / 2, half_side), SCENE_WIDTH - half_side)
    y = min(max((box.top + box.bottom) / 2, half_side), SCENE_HEIGHT - half_side)
    radius = half_side - _BORDER
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="400" height="400" '
        f'viewBox="{x - radius:.1f} {y - radius:.1f} {2 * radius:.1f} {2 * radius:.1f}">'
        f'<clipPath id="close-up"><circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"/></clipPath>'
        f'<g clip-path="url(#close-up)">{picture.svg}</g></svg>'
    )
    return Picture(svg, f"A close-up of {_figure_name(subject, book.story)}." if subject else picture.alt)


def _default_alt(scene: Scene, story: Story) -> str:
    """Say where a scene is and who and what is in it, for a picture that came without words."""
    background = scene.background
    if background.caption and not scene.figures:
        return one_line(background.caption)
    place = "photo" if background.art.startswith(ASSET_PREFIX) else f"{_art_words(background.art)} scene"
    if background.time != "day":
        place += " at night" if background.time == "night" else f" in the {background.time}"
    cast_first = sorted(scene.figures, key=lambda figure: figure.cast is None)
    names = list(dict.fromkeys(_figure_name(figure, story) for figure in cast_first))
    return one_line(with_article(place).capitalize() + (f" with {join_with_and(names)}." if names else "."))


def _span_to_keep(scene: Scene, book: Book) -> tuple[float, float]:
    if not scene.figures or scene.background.art.startswith(ASSET_PREFIX):
        return 0, SCENE_WIDTH
    boxes = [box_of(figure, book) for figure in scene.figures]
    left, right = min(box.left for box in boxes), max(box.right for box in boxes)
    return max(left - _CROP_MARGIN, 0), min(right + _CROP_MARGIN, SCENE_WIDTH)


def _figure_name(figure: Figure, story: Story) -> str:
    for character in story.cast:
        if character.id == figure.cast:
            if character.kind and character.kind.casefold() not in character.name.casefold():
                return one_line(f"{with_article(character.kind)} called {character.name}")
            return one_line(character.name)
    art = figure.art or ""
    noun = figure.label or (_art_words(art) if art.startswith(BUILTIN_PREFIX) else "figure")
    return one_line(f"the {figure.colour or ''} {noun}".replace("  ", " "))


def _art_words(art: str) -> str:
    return art.partition(":")[2].replace("-", " ").replace("_", " ")
