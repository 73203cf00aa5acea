"""`ask` about a story's words, and the story-qa job."""

import json

import pytest
from commands import refusal, run
from questions.park import park_book
from saving import save_book
from toy_qa import write_fairytales

import talewright
from talewright import StoryError
from talewright.questions.asking import ask_book
from talewright.questions.readers import Query, reader_factory
from talewright.questions.retrieval import page_sentences, retrieve
from talewright.research.metrics.text import token_f1

SMALL = "google/flan-t5-small"
PAGES = (
    "Mia lived by the beach. She had a red kite.",
    "The wind took the kite. Her brother Tom had a blue ball.",
    "Tom found the kite under a tree. Mia hugged him.",
)
FILLER = "The gulls called over the grey water all day long. " * 400
MOVES = "Mary went to the kitchen. John moved to the office. Mary got the milk. Mary journeyed to the garden."


@pytest.fixture(scope="module")
def reader():
    with reader_factory("t5", SMALL)() as opened:
        yield opened


def write_draft(folder, text):
    (folder / "draft.txt").write_text(text, encoding="utf-8")
    return folder / "draft.txt"


def test_answers_come_with_the_sentence_that_shows_them(reader):
    sentences = page_sentences(enumerate(PAGES, 1))
    questions = ["Where did Tom find the kite?", "Who is the king of France?", "What colour was Tom's hat?"]
    found, *untold = reader.answers([Query(each, sentences) for each in questions])
    assert (found.answer, found.evidence, found.pages) == (
        "under a tree",
        ("Tom found the kite under a tree.",),
        (3,),
    )
    assert [(each.answer, each.evidence) for each in untold] == [("The story does not tell.", ())] * 2


@pytest.mark.parametrize("name", ["Zoë", "Zoe\u0308", "Søren", "민준"])
def test_a_name_comes_back_as_it_is_spelt(reader, name):
    sentences = page_sentences([(1, f"Tom ate a pear. {name} found a hat.")])
    assert reader.answers([Query("Who found a hat?", sentences)])[0].answer == name


@pytest.mark.parametrize("place", range(3))
def test_a_story_far_longer_than_the_window_is_searched_to_its_end(reader, place):
    pages = [FILLER, FILLER]
    pages.insert(place, "Ola hid the golden key in a boot.")
    [found] = reader.answers([Query("Where did Ola hide the key?", page_sentences(enumerate(pages, 1)))])
    assert "boot" in found.answer
    assert found.pages == (place + 1,)


def test_what_is_read_fits_its_room_even_without_full_stops():
    sentences = page_sentences([(1, "and on " * 3000 + "came the yak " + "and on " * 3000)])
    text = " ".join(line.text for line in retrieve("Who is the yak?", sentences, 1900))
    assert "yak" in text
    assert len(text) <= 1900


def test_a_question_about_the_end_is_put_to_the_end():
    read = retrieve("What happens at the end?", page_sentences(enumerate(PAGES, 1)), 1900)
    assert " ".join(line.text for line in read) == PAGES[2]


def test_the_words_answer_where_the_pictures_show_nothing(reader):
    class OpenReader:
        __enter__, __exit__ = (lambda self: reader), (lambda *error: None)

    book = park_book(texts=("Zoë ran.", "A frog was in the tree."))
    assert "frog" in ask_book(book, "What is in the tree?", None, OpenReader).answer
    assert ask_book(book, "Where was the frog?", 1, OpenReader).evidence == ()


def test_the_writer_can_be_the_reader(small_gguf, tmp_path):
    found = talewright.ask(
        write_draft(tmp_path, PAGES[2]), "Where did Tom find the kite?", method="lm", model=small_gguf
    )
    assert "tree" in found.answer
    assert found.evidence == ("Tom found the kite under a tree.",)


def test_the_babi_network_follows_a_thing_through_two_sentences(tmp_path):
    file = write_draft(tmp_path, MOVES)
    found = talewright.ask(file, "where is the milk", method="rn")
    assert found.answer == "garden"
    assert "Mary journeyed to the garden." in found.evidence
    assert "John moved to the office." not in found.evidence
    assert talewright.ask(file, "Is John in the hallway?", method="rn").answer == "no"
    assert talewright.ask(file, "Where is Daniel?", method="rn").evidence == ()


@pytest.mark.parametrize(
    ("text", "question", "options", "message"),
    [
        (MOVES, " ?! ", {}, "question is empty"),
        (MOVES, "On page 1?", {}, "a page and nothing else"),
        (MOVES, "Who is on page 7?", {}, "no page 7: the story has pages 1 to 3"),
        (MOVES, "Who?", {"method": "vlm"}, "Choose from: t5, lm, rn"),
        (MOVES, "Where is the zeppelin?", {"method": "rn"}, 'not "zeppelin"'),
        (f"{MOVES} " * 6, "Where is Mary?", {"method": "rn"}, "reads 20 sentences, and this story has 24"),
        (MOVES, "Where is Mary?", {"method": "rn", "model": "."}, "was not made by"),
    ],
)
def test_what_cannot_be_answered_gets_its_reason(text, question, options, message, tmp_path):
    with pytest.raises(StoryError, match=message):
        talewright.ask(write_draft(tmp_path, text), question, **options)


def test_the_plain_install_answers_about_pictures_and_says_what_words_need(tmp_path):
    save_book(park_book(), tmp_path / "book")
    plain = {"before": "sys.modules.update(torch=None)"}
    result = run("ask", tmp_path / "book", "Who is nearest the kite?", "--page", "1", "--json", **plain)
    assert json.loads(result.stdout) == {
        "answer": "Tom",
        "evidence": ["Tom (t) at 540, 380", "the red kite (kite) at 600, 130"],
        "pages": [1, 1],
    }
    assert "--method lm" in refusal(run("ask", tmp_path / "book", "Why was Zoë sad?", **plain))


@pytest.mark.parametrize(
    ("answer", "wanted", "f1"),
    [("The red kite!", "a kite", 2 / 3), ("no no", "no", 2 / 3), ("", "", 0), ("x", "y", 0)],
)
def test_token_f1(answer, wanted, f1):
    assert token_f1(answer, wanted) == pytest.approx(f1)


def test_fairytales_are_scored_against_each_person(tmp_path):
    questions = [
        ("3", "Where did Tom find the kite?", "under a tree", "tree"),
        ("1, 2", "Who is the king?", "Ola", ""),
    ]
    data = write_fairytales(tmp_path, {"kite": (PAGES, questions)})
    metrics = talewright.evaluate("story-qa", data=data, model=SMALL).metrics
    assert (metrics["f1"], metrics["not_told"]) == (0.5, 0.5)
    assert metrics["f1_one_person"] == pytest.approx((1 + 2 / 3) / 4, abs=1e-4)
    write_fairytales(tmp_path, {"kite": (PAGES, [("9", "Who?", "Tom", "")])})
    with pytest.raises(StoryError, match=r"Row 2 .* no section"):
        talewright.evaluate("story-qa", data=data, model=SMALL)
