"""Questions about a book's pictures."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from questions.park import FIRST, park_book, thing

from talewright import StoryError
from talewright.drawing.art import get_art
from talewright.questions.pictures import answer_from_pictures
from talewright.questions.scope import find_scope


def ask_pictures(question, book=None, page=None):
    book = book or park_book()
    return answer_from_pictures(book, find_scope(question, len(book.story.pages), page, has_cover=True))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Who is nearest the kite?", "Tom"),
        ("WHO’S CLOSEST TO THE BALL", "Zoë"),
        ("Who is furthest from the red kite?", "Zoë"),
        ("What is nearest to Zoe\u0308?", "the blue ball"),
        ("How many birds are left of the tree?", "2"),
        ("How many birds are on the right-hand side of the tree?", "1"),
        ("How many yellow birds can you see?", "1"),
        ("How many birds are between Zoë and Tom?", "1"),
        ("How many birds are above Zoë?", "2"),
        ("How many children are there?", "2"),
        ("How many animals are there?", "3"),
        ("How many dogs are there?", "0"),
        ("Are there more birds than people?", "yes"),
        ("Is there a green kite?", "no"),
        ("Is Tom to the left of the tree?", "no"),
        ("Is the girl on the left or the right of Tom?", "to the left"),
        ("Who is beside the yellow bird?", "Tom"),
        ("What color is Zoë's ball?", "blue"),
        ("What is Zoë holding?", "the blue ball"),
        ("Who has the ball?", "Zoë"),
        ("Who is holding the kite?", "nobody"),
        ("Who is on the right?", "Tom"),
        ("What is the tallest thing?", "the tree"),
        ("Who can you see?", "Zoë and Tom"),
        ("Where is the ball?", "on the left, held by Zoë"),
        ("How does Zoë look?", "sad"),
        ("Is Zoe happy?", "no"),
        ("Is the kite crimson?", "yes"),
        ("Is Zoë on the left side of the picture?", "yes"),
        ("Is Zoë holding a hat?", "no"),
        ("Are Zoë and Tom on this page?", "yes"),
        ("Who is closer to the red kite, Zoë or Tom?", "Tom"),
        ("Which is taller, the ball or the tree?", "the tree"),
        ("What is in the sky?", "two birds and the red kite"),
        ("Count the birds.", "3"),
        ("How many trees are there altogether?", "1, besides any in the background"),
        ("Where are the birds?", "on the left and on the right"),
    ],
)
def test_a_page_answers_from_its_figures(question, answer):
    found = ask_pictures(question, page=1).answer
    assert (found.answer, set(found.pages)) == (answer, {1})


@pytest.mark.parametrize(
    ("question", "answer", "pages"),
    [
        ("Who is nearest the kite?", "Tom on page 1; Zoë on page 2", {1, 2}),
        ("What colour is the kite?", "red", {1, 2}),
        ("How many birds are left of the tree?", "2 on page 1", {1}),
        ("On page two, who is nearest the kite?", "Zoë", {2}),
        ("Who is in the last picture?", "Zoë", {2}),
        ("Which page has a ball?", "page 1", {1}),
        ("Who is on pages one and 2?", "Zoë and Tom on page 1; Zoë on page 2", {1, 2}),
        ("What is on the cover?", "the red kite", {0}),
        ("Is Zoë left of the tree on the 2nd page?", "no or yes, depending on which tree", {2}),
    ],
)
def test_the_question_may_name_its_page_or_leave_it_open(question, answer, pages):
    found = ask_pictures(question).answer
    assert (found.answer, set(found.pages)) == (answer, pages)


def test_the_evidence_is_the_figures():
    assert ask_pictures("How many birds are left of the tree?").answer.evidence == (
        "the bird (bird1) at 60, 90",
        "the bird (bird2) at 150, 70",
        "the tree (tree) at 350, 340",
    )


@pytest.mark.parametrize(
    "question",
    [
        "Who is nearest the zeppelin?",
        "How many zorbles are left of the tree?",
        "How many birds did Tom feed?",
        "Why is Zoë sad on page 1?",
        "How many bushes are on page 1?",  # The backdrop's are not figures.
        "Is there a sun on page 1?",
        "Is there a bench on page 1?",
        "Who drew the first picture?",
        "Did Tom give Page 5 apples?",
        "Who pulled the cover off?",
    ],
)
def test_what_the_scene_does_not_hold_is_left_to_the_words(question):
    assert ask_pictures(question) is None


def test_a_photo_is_not_taken_for_an_empty_scene():
    assert ask_pictures("How many dogs are there on page 1?", park_book([()], whole=True)) is None


def test_a_thing_is_on_a_table_only_if_it_touches_it():
    table = thing("table", 300, 380)
    top = 380 + get_art("table").surface.top
    book = park_book([(thing("duck", 290, top), table, thing("cup", 310, top), thing("cat", 300, 385))])
    assert ask_pictures("What is on the table?", book).answer.answer == "the cup"


def test_the_words_go_before_a_picture_that_has_no_room_for_all():
    finals = [
        ask_pictures("How many birds are there?", park_book(texts=[f"{n} birds sang."])).is_final
        for n in ("Three", "Nine")
    ]
    assert finals == [True, False]


def test_the_words_go_before_a_picture_that_shows_nothing_there():
    assert not ask_pictures("What is in the tree?").is_final


@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("Who is on page 3?", None),
        ("Who is on page 0?", None),
        ("Who?", -1),
        ("Who is on page twenty-one?", None),
        ("Who is on page one hundred?", None),
        ("Who is on pages 1-4?", None),
        ("Who is on page 1?", 9),
    ],
)
def test_a_page_that_is_not_there_is_named(question, page):
    with pytest.raises(StoryError, match=r"no page -?\d+: the story has pages 1 to 2"):
        ask_pictures(question, page=page)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 700), max_size=6), st.randoms(use_true_random=False))
def test_counts_follow_the_places_in_any_order_of_drawing(places, rng):
    birds = [thing("bird", x, 100).replace(id=f"b{n}") for n, x in enumerate(places)]
    book = park_book([rng.sample([FIRST[0], *birds], len(birds) + 1)])
    counts = [
        ask_pictures(f"How many birds are {side} of the tree?", book).answer.answer
        for side in ("left", "right")
    ]
    assert counts == [str(sum(x < 350 for x in places)), str(sum(x > 350 for x in places))]


def test_a_question_about_the_words_measures_no_figure(monkeypatch):
    monkeypatch.setattr("talewright.questions.figures.place_figures", lambda *_: pytest.fail("measured"))
    assert ask_pictures("Why did Tom go home?") is None
