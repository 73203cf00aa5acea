"""`suggest` and `tell --planner`, with the weights that are shipped."""

import json
import re

import pytest
import toy_stories
from commands import SMALL_WRITER, refusal, run
from editing.kite import PAGES
from scripted import Scripted

import talewright
from talewright import StoryError, StoryWarning
from talewright.reading.reader import read_pages
from talewright.runtime.checkpoints import SHIPPED
from talewright.suggesting.memory import StoryMemory
from talewright.suggesting.planners import LMPlanner
from talewright.suggesting.steps import next_steps

PLACEHOLDER = re.compile(r"[<>\[\]∅_]|\.n\.\d|\w-\d")
ODD_DRAFTS = [
    "Zorblax glorped the snurfle. Then Zorblax quibbled a wumpus.",
    "I like my school. I play with my friends. We sing songs.",
    "“Hello!” said Ann. “Go away!” said Bob.",
    "The ants found a crumb. They carried it to the nest. The rain fell.",
    "Mia.",
]


@pytest.fixture
def draft(tmp_path):
    return toy_stories.write_draft(tmp_path / "kite.md", PAGES[:4])


def test_three_different_steps_are_suggested_and_each_sentence_tells_its_event(draft):
    suggestions = json.loads(run("suggest", draft, "--seed", 1, "--json").stdout)
    assert [set(each) for each in suggestions] == [{"event", "text"}] * 3
    assert len({each["event"]["verb"] for each in suggestions}) == 3
    for each in suggestions:
        events = read_pages([*PAGES[:4], each["text"]]).sentences[-1].events
        assert each["event"]["subject"] in ("@mia", "@tom")
        assert (each["event"]["subject"], each["event"]["verb"]) in [(e.subject, e.verb) for e in events]
    assert [each.text for each in talewright.suggest(draft, seed=1)] == [each["text"] for each in suggestions]
    assert [each.text for each in talewright.suggest(draft, seed=2)] != [each["text"] for each in suggestions]


@pytest.mark.parametrize("method", ["event2event", "character"])
@pytest.mark.parametrize("text", ODD_DRAFTS)
def test_an_odd_draft_gets_plain_sentences(text, method, tmp_path):
    suggestions = talewright.suggest(
        toy_stories.write_draft(tmp_path / "odd.md", [text]), method=method, seed=1
    )
    assert len(suggestions) == 3
    for each in suggestions:
        assert re.fullmatch(r"[A-Z].* .*[.!?]", each.text)
        assert not PLACEHOLDER.search(each.text + "".join(filter(None, [each.event.object, each.event.verb])))


def test_two_unlike_characters_do_different_things_in_one_story(draft):
    wolf, girl = (
        talewright.suggest(draft, character=f"Rex: {description}", seed=1)
        for description in ("a fierce hungry wolf", "a shy little girl")
    )
    assert {each.event.subject for each in (*wolf, *girl)} == {"@rex"}
    assert {each.event.verb for each in wolf} != {each.event.verb for each in girl}
    assert wolf[0].character.actions != girl[0].character.actions
    assert not {*wolf[0].character.neighbours} & {*girl[0].character.neighbours}
    assert all(each.event.verb in each.why.lower() for each in wolf)


def test_a_character_is_shown_with_their_likeliest_actions_and_neighbours(draft):
    lines = run("suggest", draft, "--character", "tom", "--seed", 1).stdout.splitlines()
    assert [line.split()[:2] for line in lines[0:6:2]] == [[f"{number}.", "Tom"] for number in (1, 2, 3)]
    assert lines[-2].startswith("Likeliest for Tom: ")
    assert lines[-1].startswith("Most like: ")


def test_what_cannot_be_answered_is_explained(draft, tmp_path):
    with pytest.raises(StoryError, match=r"Bob.*Mia.*Tom"):
        talewright.suggest(draft, character="Bob")
    with pytest.raises(StoryError, match="Nothing happens"):
        talewright.suggest(toy_stories.write_draft(tmp_path / "still.md", ["Red, green and blue."]))
    with pytest.raises(StoryError, match="talewright train plan-and-write"):
        talewright.suggest(draft, method="plan-and-write")
    with pytest.raises(StoryError, match="no trained planner"):
        talewright.suggest(draft, model=SHIPPED / "realise/event2sentence")
    with pytest.warns(StoryWarning, match="goes by the rest: snurfly"):
        assert talewright.suggest(draft, character="Rex: a snurfly dog", seed=1)
    assert "[models]" in refusal(run("suggest", draft, before="sys.modules.update(torch=None)"))


@pytest.mark.parametrize("choice", [{"method": "lm"}, {"realiser": "lm"}], ids=str)
def test_the_writer_can_plan_or_word(draft, choice, small_gguf):
    suggestions = talewright.suggest(draft, character="Mia", writer=SMALL_WRITER, seed=1, **choice)
    assert len({each.event.verb for each in suggestions}) == len(suggestions) > 1
    assert all(each.event.subject == "@mia" and each.text.startswith("Mia ") for each in suggestions)


class StopsAtAnEnding(Scripted):
    """Says nothing after an ending unless a new sentence has been begun, as the default writer does."""

    def generate(self, requests, advance=None):
        replies = zip(requests, super().generate(requests), strict=True)
        return [each.prefill if each.prefill.endswith(".") else text for each, text in replies]


def test_the_writer_goes_on_from_an_ending_in_whole_sentences():
    cut_short = " Mia ran to the big old red barn by the green hill where her two best friends kept a good"
    writer = LMPlanner(StopsAtAnEnding([' Mia laughed and said, "Hi!"', cut_short, " Mia baked a cake"]), 3)
    memory = StoryMemory.from_reading(read_pages(["Mia found her kite, and never lost it again."]))
    assert [each.text for each in next_steps(writer, None, memory, None, 1)] == ["Then Mia baked a cake."]


@pytest.mark.parametrize("planner", ["event2event", "character"])
def test_a_planner_tells_a_whole_story_about_its_cast(planner):
    premise, cast = "Zuri loses her kite", ["Zuri: girl", "Pip: dog"]
    story = talewright.tell(premise, planner=planner, cast=cast, pages=3, seed=1)
    assert (len(story.pages), story.made_with["planner"]) == (3, planner)
    assert "writer" not in story.made_with
    assert premise in story.pages[0].text
    for page in story.pages:
        assert re.search("Zuri|Pip", page.text)
        assert not PLACEHOLDER.search(page.text + page.plan)
        assert page.scene.figures
    with pytest.raises(StoryError, match="Leave out --beat"):
        talewright.tell(premise, planner=planner, beats=["She finds it."])


def test_each_shipped_model_is_under_five_megabytes():
    sizes = {folder.name: sum(f.stat().st_size for f in folder.iterdir()) for folder in SHIPPED.glob("*/*/")}
    assert {"event2event", "event2sentence", "character"} <= set(sizes)
    assert max(sizes.values()) < 5e6
