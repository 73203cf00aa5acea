"""The questions of `export --questions`."""

import zipfile
from io import BytesIO

import pytest
from editing.kite import kite_book
from publishing.pdf_pages import half_texts, page_texts, without_spaces
from publishing.sample_books import CHINESE, MARKUP, make_book
from questions.park import FIRST, park_book, thing

import talewright
from talewright import StoryWarning
from talewright.publishing import publish
from talewright.questions.comprehension import comprehension_questions
from talewright.questions.look_and_find import look_and_find_questions
from talewright.questions.quiz import make_quiz
from talewright.story import Page, Story


def questions_for(text):
    texts = f"Tom was a boy. Mia was a girl. {text}".split(" | ")
    story = Story(title="T", pages=[Page(id=f"p{n}", text=each) for n, each in enumerate(texts)])
    return {
        each.question: each.answer
        for each in comprehension_questions(story)
        if each.kind not in ("gap", "order")
    }


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        ("Mia found a red kite under the tree.", "What did Mia find under the tree?", "a red kite"),
        ("Mia found a red kite under the tree.", "Where did Mia find a red kite?", "under the tree"),
        ("Mia found a red kite under the tree.", "Who found a red kite under the tree?", "Mia"),
        ("She picks up a shell.", "What does Mia pick up?", "a shell"),
        ("I live in a hut.", "Where does the storyteller live?", "in a hut"),
        ("Mia found a kite. | Mia found a ball.", "On page 2, what did Mia find?", "a ball"),
        ("Tom felt scared.", "How did Tom feel on page 1?", "scared"),
        ("Tom ran because the dog barked.", "Why did Tom run?", "because the dog barked"),
        ("“I will help you,” said Tom.", "Who said, “I will help you”?", "Tom"),
    ],
)
def test_a_stated_fact_becomes_a_question(text, question, answer):
    assert questions_for(text)[question] == answer


@pytest.mark.parametrize(
    "text",
    [
        "Mia did not find the kite.",
        "Mia wanted to find a kite.",
        "Mia almost dropped the cake.",
        "If Mia found a kite, she would fly it.",
        "Tom dreamed that Mia found a kite.",
        "Mia found a kite. Tom found it. Mia found a kite too. Tom found it again.",
        "Mia was sad. Then Mia was glad.",
        "Mia met Ana. She dropped a cake.",
        "“Look at me,” said Tom. “Look at me,” said Mia.",
    ],
)
def test_what_is_denied_doubtful_or_true_of_two_is_not_asked(text):
    assert not [question for question in questions_for(text) if question != "Who met Ana?"]


def test_of_two_finds_on_a_page_only_the_finder_is_asked_for():
    assert questions_for("Mia found a kite. Mia found a ball.") == {
        "Who found a kite?": "Mia",
        "Who found a ball?": "Mia",
    }


def test_every_answer_is_on_the_page_that_the_key_names():
    book = kite_book()
    quiz = make_quiz(book)
    assert len(quiz.comprehension) >= 5
    assert len(quiz.looking) >= 3
    for each in quiz.comprehension:
        text = book.story.pages[each.page - 1].text
        assert each.sentence in text
        assert each.answer.strip("“”").lower() in text.lower()


def test_look_and_find_asks_only_what_can_be_seen():
    def look_and_find(figures, **options):
        found = look_and_find_questions(park_book([figures]), **{"colouring": False} | options)
        return {each.question.removeprefix("Look at page 1. "): each.answer for each in found}

    wanted = {
        "How many birds can you see?": "three birds",
        "What colour is the kite?": "red",
        "Who is holding the ball?": "Zoë",
        "Is Zoë to the left or the right of Tom?": "to the left",
    }
    assert wanted.items() <= look_and_find(FIRST).items()
    assert "What colour is the kite?" not in look_and_find(FIRST, colouring=True)
    for bird in (thing("bird", 350, 200), thing("bird", 900, 200)):  # Behind the tree, and off the page.
        assert "How many birds can you see?" not in look_and_find((bird, *FIRST))


def test_questions_and_then_their_key_come_before_the_back_cover(tmp_path):
    story, quiz = kite_book().story, make_quiz(kite_book())
    talewright.export(story, tmp_path / "book.pdf", questions=True)
    *_, questions, key, back = map(without_spaces, page_texts((tmp_path / "book.pdf").read_bytes()))
    for number, each in enumerate(quiz.comprehension + quiz.looking, 1):
        assert without_spaces(f"{number}. {each.question}") in questions
        assert without_spaces(f"{number}. {each.key}") in key
    assert "TheEnd" in back
    with pytest.warns(StoryWarning, match="Fold"):
        sides = half_texts(publish([kite_book()], "pdf", booklet=True, questions=True))
    assert sum("Answer key" in half for side in sides for half in side) == 1


def test_a_users_words_stay_words_in_the_questions():
    book = make_book(["Tom was a boy. Mia was a girl.", "“Read <b>this</b> #now $x$,” said Tom.", MARKUP])
    assert "Read <b>this</b> #now $x$" in " ".join(
        page_texts(publish([book], "pdf", questions=True))[-3].split()
    )
    epub = zipfile.ZipFile(BytesIO(publish([book], "epub", questions=True)))
    for page in (publish([book], "html", questions=True), epub.read("EPUB/book1-quiz1.xhtml")):
        assert "Who said, “Read &lt;b&gt;this&lt;/b&gt;" in page.decode()


def test_another_language_has_no_questions_about_its_words():
    with pytest.warns(StoryWarning, match="does not seem to be English"):
        assert not make_quiz(make_book([CHINESE])).comprehension
