"""Whatever a user types stays text. Each format is read back by a parser that is not ours."""

import csv
import io
import json
import unicodedata
import zipfile
from contextlib import redirect_stdout
from html.parser import HTMLParser
from xml.etree import ElementTree

from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from publishing.pdf_pages import page_texts, without_spaces
from publishing.sample_books import MARKUP

from talewright.cli.output import print_json, print_line, print_table
from talewright.drawing.render import render_scene
from talewright.files.books import Book
from talewright.files.tables import read_table
from talewright.publishing import publish
from talewright.story import Character, Figure, Page, Scene, Story

PIECES = [
    *MARKUP.split(),
    *"<>&\"'`\\/[]{}()$#*_=+-@~%;:,|\t\n\r\x00\x07\x1b\x7f\x9b",
    *["</title>", "</style>", "</svg>", '" onload="', "{% raw %}", "<![CDATA[", "&#60;", "#panic()", "/*"],
    *["\x1b[2J", "\x1b]0;x\x07", "[bold]", "[/]", ":smile:", "=1+1", "Zoë", " "],
]
TYPED = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
DRAWING = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 10"><rect width="8" height="10"/></svg>'


def seeded(examples):
    return settings(
        derandomize=True, deadline=None, max_examples=examples, phases=[Phase.explicit, Phase.generate]
    )


def visible(text):
    return "".join(letter for letter in text if letter.isprintable() and letter != " ")


def book_of(typed):
    """Return a book with this on one line in every field that is free text."""
    text = "a" + " ".join(typed.splitlines())
    figures = (
        Figure(id=text, cast=text, label=text, x=200, y=370),
        Figure(id="f", art=f"asset:{text}", label=text, x=500, y=370),
    )
    story = Story(
        **dict.fromkeys(["title", "author", "dedication", "premise"], text),
        credits=[text],
        cast=[Character(id=text, name=text, art="builtin:crab")],
        cover=Scene(figures=figures),
        pages=[Page(id=text, text=text, alt=text, scene=Scene(figures=figures))],
    )
    return Book(story, {text: DRAWING})


class Document(HTMLParser):
    """Its elements with their attributes' names, its words, and its attributes' values."""

    def __init__(self, content):
        super().__init__()
        self.shape, self.words, self.values = [], [], []
        self.feed(content.decode("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.shape.append((tag, [name for name, _ in attributes]))
        self.values += [value or "" for _, value in attributes]

    def handle_data(self, data):
        self.words.append(visible(data))


def assert_like_a_plain_one(content, plain, text):
    found, wanted = Document(content), Document(plain)
    assert found.shape == wanted.shape
    assert found.words.count(visible(text)) == wanted.words.count("a")
    assert [*map(visible, found.values)].count(visible(text)) == wanted.values.count("a")


@seeded(25)
@given(TYPED)
@example(MARKUP)
def test_html(typed):
    book = book_of(typed)
    assert_like_a_plain_one(publish([book], "html"), publish([book_of("")], "html"), book.story.title)


@seeded(5)
@given(TYPED)
@example(MARKUP)
def test_epub(typed):
    book = book_of(typed)
    found, plain = (zipfile.ZipFile(io.BytesIO(publish([each], "epub"))) for each in (book, book_of("")))
    assert found.namelist() == plain.namelist()
    for name in found.namelist():
        if name.endswith((".xhtml", ".opf", ".svg")):
            ElementTree.fromstring(found.read(name))
            assert_like_a_plain_one(found.read(name), plain.read(name), book.story.title)


@seeded(25)
@given(TYPED)
@example(MARKUP)
def test_no_words_reach_a_picture(typed):
    found, plain = (
        render_scene(book.story.cover, book.story.cast, book.assets, numbered=True)
        for book in map(book_of, (typed, ""))
    )
    assert found == plain


@seeded(10)
@given(TYPED)
def test_pdf(typed):
    book = book_of(typed)
    pages = page_texts(publish([book], "pdf"))
    text = visible(book.story.title)
    cover, dedication, page, back = map(without_spaces, pages)
    assert (cover, dedication, page) == (2 * text, text, f"{text}1")
    assert back.startswith(f"TheEnd{text}Made")


@seeded(60)
@given(st.lists(st.tuples(TYPED, TYPED), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_a_table_is_read_as_a_spreadsheet_wrote_it(tmp_path_factory, rows, delimiter):
    rows = [["a" + cell.translate({0: None, 13: None}) for cell in row] for row in rows]
    table = tmp_path_factory.getbasetemp() / "typed.csv"
    with table.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("name", "look"), *rows])
    assert read_table(table, ["name", "look"]) == [
        {"name": name.strip(), "look": look.strip()} for name, look in rows
    ]


def shown(show, *arguments):
    with redirect_stdout(io.StringIO()) as terminal:
        show(*arguments)
    return terminal.getvalue()


@seeded(40)
@given(TYPED | st.text(max_size=8))
def test_the_terminal(typed):
    who = Character(id="a", name=f"a{typed}")
    line, table = shown(print_line, typed), shown(print_table, typed, ["Words"], [[who.name]])
    as_json = shown(print_json, who)
    assert {each for each in line + table + as_json if unicodedata.category(each) == "Cc"} <= {"\n", "\t"}
    assert json.loads(as_json)["name"] == who.name
    if typed.isprintable():
        assert line == f"{typed}\n"
        assert without_spaces(table).count(without_spaces(typed)) >= 2
