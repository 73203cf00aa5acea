"""Writing a page from its picture."""

import pytest
import toy_stories
from editing.kite import PAGES, kite_book
from scripted import Scripted

import talewright
from talewright.papers.aesop.metrics import naming_ratios
from talewright.papers.aesop.panels import Panel, PanelStory, Picture, SceneObject, window_at
from talewright.story import Scene
from talewright.suggesting.revising import write_page_from_picture
from talewright.writing.from_picture import FigureLabel, is_named_in, texts_from_picture

CAST = {
    "@zoe": ("Zoë",),
    "@crab": ("the crab", "Mr. Pinch"),
    "@two": ("the second child",),
    "@me": ("the narrator",),
}


@pytest.mark.parametrize(
    ("id", "noun", "naming", "not_naming"),
    [
        ("@zoe", "girl", "It was Zoë's.", "She was a girl."),
        ("@crab", "crab", "A crab, or Mr.\nPinch.", "Crabs are crabby."),
        ("@two", "child", "The children ran.", "A second later."),
        ("@me", "", "Then I ran.", "The narrator ran."),
        ("builtin:leaf", "leaf", "Leaves fell.", "It was leafy."),
        ("asset:rex.svg", "", None, "Rex ran."),
    ],
)
def test_what_counts_as_naming(id, noun, naming, not_naming):
    assert naming is None or is_named_in(naming, FigureLabel(id, noun), CAST)
    assert not is_named_in(not_naming, FigureLabel(id, noun), CAST)


@pytest.mark.parametrize(
    ("ids", "text", "ratio"),
    [
        (["@crab", "tree", "@zoe", "kite"], "Zoë had a kite.", (1, 1)),
        (["@crab", "tree", "@zoe", "kite"], "The crab had a tree.", (0, 1)),
        ([], "Zoë had a kite.", (0, 0)),
    ],
)
def test_naming_is_scored_on_the_figures_in_front(ids, text, ratio):
    picture = Picture(SceneObject("park"), tuple(SceneObject(id, id) for id in ids))
    story = PanelStory("story", "ours", [Panel("", (), picture)], CAST, kite_book)
    assert list(naming_ratios(window_at(story, 0), text).values()) == [ratio] * 3


def test_the_writer_is_given_the_picture_and_the_text_that_names_most_comes_first():
    replies = [
        " smiled.",
        " kicked the ball. This sentence is short. It ro",
        " stabbed the ball and killed Mia.",
        " smiled.",
    ]
    engine = Scripted(replies)
    assert texts_from_picture(engine, kite_book().story, 3, seed=0) == ["Tom kicked the ball.", "Tom smiled."]
    prompt = engine.requests[0].prompt
    assert "a ball" in prompt and "beach" in prompt and PAGES[2] in prompt and PAGES[3] not in prompt


def test_an_empty_picture_is_refused_before_a_writer_is_sought():
    story = kite_book().story.with_page(1, scene=Scene())
    with pytest.raises(talewright.StoryError, match=r"page 2\. Add a figure"):
        write_page_from_picture(story, 1, writer="no/such-writer", writer_model=None, adapter=None)


@pytest.fixture(scope="module")
def drafts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drafts")
    things = ["drum", "kite", "boat", "cake", "hat", "guitar", "banana", "bucket"]
    for number, name in enumerate(["Zanele", "Nguyễn", "Omar", "Lucy"]):
        pages = [f"{name} saw a {thing}." for thing in things[number : number + 5]]
        toy_stories.write_draft(folder / f"{number}.md", pages, f"Sights {number}")
    return folder


def test_the_shipped_writer_names_the_picture_that_it_is_given(drafts):
    metrics = talewright.evaluate("infill-text", "aesop", drafts).metrics
    assert metrics["names_both"] > 0.7 > 0.2 > metrics["names_both_wrong_picture"]
    assert metrics["cider"] > metrics["cider_wrong_picture"]


def test_the_true_text_and_the_one_before_score_as_worked_out(drafts):
    true, before = (talewright.evaluate("infill-text", method, drafts) for method in ("original", "repeat"))
    assert true.examples == before.examples == 12
    names = ("bleu_1", "rouge_l", "names_character", "names_thing", "verbs_distinct", "verbs_top_ten")
    assert [true.metrics[name] for name in names] == pytest.approx([1, 1, 1, 1, 1 / 12, 1], abs=1e-4)
    assert [before.metrics[name] for name in names[:4]] == [0.75, 0.75, 1, 0]
