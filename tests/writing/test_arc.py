"""The `arc` method: its plots, its critic with the real models of `check`, and its endings."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import Scripted

from talewright import StoryError, StoryWarning
from talewright.checking import analysis
from talewright.checking.arc import find_gaps
from talewright.checking.endings import ending_pmi
from talewright.checking.unfit import find_unfit
from talewright.drawing.looks.parsing import parse_character
from talewright.reading.reader import read_pages
from talewright.writing.brief import Brief
from talewright.writing.cleanup import strip_moral
from talewright.writing.drafting import known_plot, match_trouble
from talewright.writing.methods import choose_method, write_story
from talewright.writing.ranking import Critic
from talewright.writing.words import load_toml

CRAB = Brief("A shy crab is afraid of the waves", pages=4)
PAGES = (
    "Once there was a shy crab named Sal. She wanted to swim, but she was afraid of the waves.",
    'Sal ran to the water, but a wave splashed her. "It is too big!" she cried.',
    "Then Sal took a deep breath. She put one claw in the waves, and then another.",
    'The waves only tickled. Sal swam all the way to the rock. "I did it!" she said. She was happy.',
)
RESCUE = "Just then a boy named Tom came by. Tom carried Sal over the waves. Sal was happy."


def reply(*pages):
    return "\n\n".join(pages).removeprefix("Once there")


@pytest.fixture(scope="module")
def critic():
    with Critic() as critic:
        yield critic


@pytest.mark.parametrize(
    ("premise", "trouble"),
    [
        ("Mia loses her red kite at the beach", "a lost thing"),
        ("A fox and a rabbit get lost in the snow", "losing the way"),
        ("Ben's glove is missing", "a lost thing"),
        ("A frog has lost his croak", "feeling ill"),
        ("AN OWL WHO IS SCARED OF THE DARK", "fear of the dark"),
        ("A little bear doesn’t want to go to bed", "bedtime"),
        ("Two sisters argue over the last mango", "a quarrel"),
        ("A duckling learns to swim", "a skill"),
        ("Ola loses a tooth", "a loose tooth"),
        ("Ola loses her spots", None),
        ("A penguin wants to fly", None),
        ("Ola misses her grandpa, who has died", None),
        ("A picnic by the river", None),
    ],
)
def test_a_premise_gets_the_plot_for_its_trouble_or_none(premise, trouble):
    found = match_trouble(premise)
    assert (found and found[0]["name"]) == trouble


@pytest.mark.parametrize(
    ("premise", "cast", "hero"),
    [
        ("A squirrel forgets where she buried her nuts", [], "the squirrel"),
        ("A tractor gets stuck in the mud", [], "the tractor"),
        ("A fox and a rabbit get lost in the snow", [], "the fox and the rabbit"),
        ("A cat is jealous of the new baby", [], "the cat"),
        ("a little bear does not want to go to bed", ["Pip: bear"], "Pip"),
        ("Afraid of dogs", ["Omar: boy"], "Omar"),
        ("Tom is afraid of {hero} and {0}", [], "Tom"),
    ],
)
def test_the_plot_is_about_whoever_has_the_trouble(premise, cast, hero):
    plot = known_plot(Brief(premise, cast=tuple(map(parse_character, cast))))
    assert re.match(rf"At first, {hero} [a-z]+\b(?<!and)", plot)


def test_every_plot_is_fit_for_a_child_and_for_any_hero():
    plots = [plot for trouble in load_toml("troubles")["trouble"] for plot in trouble["plots"]]
    assert [plot for plot in plots if find_unfit(plot.format(hero="Mia"))] == []
    assert [plot for plot in plots if re.search(r"\{hero\} w(as|ere)\b|\b(s?he|his|her)\b", plot)] == []


def test_the_writer_is_told_a_known_plot_or_its_own_or_none():
    def prompt(premise, *first):
        engine = Scripted(*first, [reply(*PAGES)])
        write_story(engine, Brief(premise, 4), "arc", quick=True, title="Sal")
        return engine.requests[-1].prompt

    assert "not so scary after all" in prompt(CRAB.premise)
    assert "What happens: She paddles.\n" in prompt("A crab and the waves", ["She paddles. And th"])
    assert "What happens" not in prompt("A crab is afraid of the waves until she paddles")


@pytest.mark.parametrize(
    ("changed", "gaps"),
    [
        ({}, []),
        ({0: "Once there was a crab named Sal.", 1: 'Sal ran. "Hello!" she said.'}, ["want", "obstacle"]),
        ({1: "But Sal was sad.", 3: "Sal swam off."}, ["try", "speech"]),
        ({2: "Sal was still sad.", 3: RESCUE}, ["act", "rescue"]),
        ({2: "Then Sal took a deep breath. She put her paw in."}, ["body"]),
    ],
)
def test_each_missing_part_of_a_story_is_named(changed, gaps):
    pages = [changed.get(index, page) for index, page in enumerate(PAGES)]
    assert [gap.kind for gap in find_gaps(read_pages(pages), len(pages))] == gaps


def test_the_ending_judge_prefers_an_ending_that_the_middle_leads_to(critic):
    first = "Once there was a girl named Mia."
    cake = ["Mia mixed eggs and flour in a bowl.", "She put the tin in the oven.", "The cake was delicious."]
    kite = ["Mia tied a string to two sticks.", "She ran up the windy hill.", "The kite flew high."]
    for (*middle, ending), other in ((cake, kite[-1]), (kite, cake[-1])):
        right, wrong = (
            ending_pmi([first, *middle, last], critic._checker.scorer) for last in (ending, other)
        )
        assert right > wrong + 0.5


@pytest.mark.parametrize("place", [0, 2])
def test_the_draft_whose_hero_acts_and_speaks_is_chosen(place, critic):
    mute = [re.sub(r' "[^"]+" she \w+\.', "", page) for page in PAGES]
    drafts = [reply(*PAGES[:3], RESCUE), reply(*mute)]
    drafts.insert(place, reply(*PAGES))
    assert write_story(Scripted(drafts), CRAB, "arc", title="Sal", critic=critic).pages == PAGES


def test_a_stranger_who_saves_the_day_is_written_out(critic):
    engine = Scripted([reply(*PAGES[:3], RESCUE)], [f"\n\n{PAGES[3]}"])
    assert write_story(engine, CRAB, "arc", title="Sal", critic=critic).pages == PAGES
    assert engine.requests[-1].prefill == "\n\n".join(PAGES[:3])


def test_a_book_is_still_made_where_the_critics_models_cannot_be_had(monkeypatch, tmp_path):
    monkeypatch.setattr(analysis, "LANGUAGE_MODEL", str(tmp_path / "missing.gguf"))
    engine = Scripted([reply(*PAGES[:3], RESCUE), reply(*PAGES)])
    with pytest.warns(StoryWarning, match="without the models of `check`"):
        assert write_story(engine, CRAB, "arc", title="Sal").pages == PAGES


STORY = "\n\n".join(PAGES)


@pytest.mark.parametrize(
    ("ending", "kept"),
    [
        ("Sal learned that waves are fun. And that is a good feeling.", ""),
        ("She realized that sometimes you must be brave.", ""),
        ("And that, my dear little friend, is the end of our story.", ""),
        ("Sal was a good crab. She knew that she was special.", ""),
        ("From that day on, Sal swam. And she never gave up.", " From that day on, Sal swam."),
        ("Sal learned to dive.", " Sal learned to dive."),
        (
            'Sal learned that Bo was near. "Come in!" she said.',
            ' Sal learned that Bo was near. "Come in!" she said.',
        ),
    ],
)
def test_a_moral_goes_and_the_story_stays(ending, kept):
    assert strip_moral(f"{STORY} {ending}") == STORY + kept


@given(
    st.lists(st.sampled_from([*PAGES, "Sal learned that it was fun.", "Sal was a good crab."]), min_size=1)
)
def test_only_the_end_of_a_story_is_ever_dropped(parts):
    story = " ".join(parts)
    kept = strip_moral(story)
    assert story.startswith(kept)
    assert kept.count('"') == story.count('"')
    assert len(kept) > len(story) / 3


@pytest.mark.parametrize(
    ("brief", "options", "method"),
    [
        (CRAB, {}, "arc"),
        (Brief("A crab", age=14), {}, "draft"),
        (CRAB, {"writer": "another-writer.gguf"}, "draft"),
        (CRAB, {"adapter": "voice"}, "draft"),
        (Brief("A crab", 1, beats=("It swims",)), {}, "plan"),
    ],
)
def test_the_default_method_suits_the_request(brief, options, method):
    assert choose_method("default", brief, **options) == method
    with pytest.raises(StoryError, match="no writing method"):
        choose_method("magic", brief, **options)
