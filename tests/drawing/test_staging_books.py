"""Whole books: the cast, the cover, restaging, and what must hold of every picture."""

from itertools import pairwise

import pytest
from drawing.rasters import hidden_faces
from drawing.stories import box, draft, figure_of, figures_of, reading_of, restage, stage_text
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from talewright.drawing.art import all_art
from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.render import render_scene
from talewright.drawing.staging.pipeline import stage_story
from talewright.drawing.staging.scenes import is_same_picture
from talewright.errors import StoryError
from talewright.story import SCENE_HEIGHT, SCENE_WIDTH, Background, Figure, Story

KITE = (
    "Mia took her red kite to the beach with Dad.",
    "The wind blew and Mia ran.",
    '"Hold on," said Dad. Mia laughed.',
    "Mia and Dad went home.",
)


def with_scene(story: Story, index: int, **changes) -> Story:
    pages = list(story.pages)
    pages[index] = pages[index].replace(scene=pages[index].scene.replace(**changes))
    return story.replace(pages=tuple(pages))


@pytest.mark.parametrize(
    ("text", "count"),
    [("Two sisters found a mango.", 2), ("Four boys ran in the park.", 4), ("The children sang a song.", 3)],
)
def test_a_group_is_the_right_number_of_different_figures(text, count):
    story = stage_text(text)
    shown = {figure.cast for figure in story.pages[0].scene.figures} - {None}
    looks = {str(character.look) for character in story.cast if character.id in shown}
    assert len(shown) == len(looks) == count


def test_an_unnamed_group_is_played_by_those_given():
    story = stage_text(
        "Two sisters argued.", '"Mine," said the first sister.', cast=("Asha: girl", "Nila: girl")
    )
    assert [character.id for character in story.cast] == ["asha", "nila"]
    assert figures_of(story, "asha") and figures_of(story, "nila") and figures_of(story, "asha", 1)


def test_the_text_fills_in_a_look_but_never_overrules_it():
    story = stage_text(
        "Mia had curly hair and wore a green hat and a blue dress.", cast=("Mia: girl, yellow dress",)
    )
    look = story.cast[0].look
    assert (look["hair"], look["hat_colour"], look["top_colour"]) == ("curly", "green", "yellow")


def test_someone_who_is_only_ever_she_is_still_seen():
    assert figure_of(stage_text("She ran to the park."), "girl").pose == "run"


def test_a_child_of_ten_years_old_is_not_old():
    assert stage_text("Mia was ten years old.").cast[0].look["age"] == "child"


def test_a_name_does_not_decide_skin():
    skins = {
        stage_text(f"{name} ran. She was glad.").cast[0].look["skin"] for name in ("Emily", "Amara", "Mei")
    }
    assert len(skins) == 1


def test_a_bear_acts_and_has_a_bear_for_a_mother_but_a_pet_goes_on_four_legs():
    bears = stage_text("Benny was a little bear.", "His mother hugged him.").cast
    assert [(each.look["species"], each.look["age"]) for each in bears] == [
        ("bear", "child"),
        ("bear", "adult"),
    ]
    pet = stage_text("Mia had a dog called Rex.", "Mia threw a ball for Rex.").cast[1]
    assert pet.art == "builtin:dog"


def test_the_cover_has_those_given_and_the_main_place():
    story = stage_text(*KITE, cast=("Grandma: old woman",))
    assert {"mia", "grandma"} <= {figure.cast for figure in story.cover.figures}
    assert story.cover.background.art == "builtin:beach"


def test_events_refer_only_to_the_cast():
    story = stage_text("Two sisters saw some cows.", "The cows ate. The sisters waved at the cows.")
    named = {name for page in story.pages for e in page.events for name in (e.subject, e.object, e.modifier)}
    assert {name[1:] for name in named if name and name[0] == "@"} == {each.id for each in story.cast}


@pytest.mark.parametrize("pages", [KITE, ("Two sisters met a bear.", "The sisters and their parents ran.")])
def test_staging_is_repeatable_and_restaging_keeps_the_cast(pages):
    story = stage_text(*pages)
    assert restage(draft(*pages)) == story
    assert restage(story, seed=5).cast == story.cast


@pytest.mark.parametrize("seed", range(4))
def test_redoing_a_page_changes_that_page_visibly_and_nothing_else(seed):
    story = stage_text(*KITE)
    redone = restage(story, seed=seed, only_page=2)
    assert abs(figure_of(redone, "mia", 2).x - figure_of(story, "mia", 2).x) > 60
    assert redone.replace(pages=story.pages) == story
    assert [page for page in redone.pages if page not in story.pages] == [redone.pages[2]]


def test_redoing_a_page_that_is_not_there():
    with pytest.raises(StoryError, match=r"no page 10\. Choose one from 1 to 4"):
        restage(stage_text(*KITE), only_page=9)


@pytest.mark.parametrize("only_page", [None, 0])
def test_pinned_figures_photos_and_unknown_keys_survive(only_page):
    story = stage_text(*KITE)
    pinned = (
        figure_of(story, "mia").replace(x=600, y=380, pose="sit", pinned=True, note="mine"),
        Figure(id="f1-star", art="builtin:star", x=90, y=80, pinned=True),
    )
    photo = Background(art="asset:garden.jpg", zoom=1.2)
    story = with_scene(story, 0, figures=pinned, background=photo, mood="sunny")
    story = story.replace(
        shelf=3,
        cast=tuple(each.replace(voice="high") for each in story.cast),
        pages=tuple(page.replace(sound="sea") for page in story.pages),
    )
    again = restage(story, seed=3, only_page=only_page)
    scene = again.pages[0].scene
    assert tuple(figure for figure in scene.figures if figure.pinned) == pinned
    assert len(figures_of(again, "mia")) == len(figures_of(again, "dad")) == 1
    assert (scene.background, scene.mood, again.shelf) == (photo, "sunny", 3)
    assert (again.cast[0].voice, again.pages[0].sound) == ("high", "sea")
    assert not list(hidden_faces(scene, again.cast))


def test_a_drawing_of_the_users_own_is_the_hero():
    drawing = (
        b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 10"><rect width="8" height="10"/></svg>'
    )
    story = draft("Rex ran.", "Rex ate an apple.", cast=("Rex",))
    story = story.replace(cast=(story.cast[0].replace(art="asset:rex.svg"),))
    story = stage_story(story, reading_of(story), {"rex.svg": drawing})
    assert story.cast[0].art == "asset:rex.svg"
    assert figure_of(story, "apple", 1).held_by == figure_of(story, "rex", 1).id


def test_another_language_gets_its_people_and_no_guesses():
    story = stage_text("Tom hat einen Bart.", "Die Kinder lachen.", "Tom will also fast weg.", language="de")
    assert [[figure.cast for figure in page.scene.figures] for page in story.pages] == [["tom"]] * 3


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_characters_unknown_keys_may_have_any_name(language):
    story, unknown = draft("Tom ran.", cast=("Tom: boy",), language=language), {"keys": 2, "count": "Dracula"}
    story = restage(story.replace(cast=(story.cast[0].replace(**unknown),)))
    assert story.cast[0].model_extra == unknown


def test_pages_with_no_text_or_nobody_named_keep_their_people_and_still_differ():
    story = stage_text("Mia went to the park.", "", "", "What a lovely place!")
    assert all(figures_of(story, "mia", page) for page in range(4))
    assert not any(is_same_picture(one.scene, other.scene) for one, other in pairwise(story.pages))


WHO = st.sampled_from(
    [
        "Mia",
        "Grandpa",
        "The baby",
        "Five girls",
        "The elephant",
        "A crab",
        "The owl",
        "Mia and Tom",
        "The fish",
    ]
)
THING = st.sampled_from(sorted(art.words[0] for art in all_art().values() if art.words))
DOING = st.sampled_from(
    [
        *(
            "held the",
            "rode the",
            "hugged the",
            "climbed the",
            "wore the",
            "saw nine",
            "sat on the",
            "sat in the",
        ),
        *("hid behind the", "slept under the", "flew over the", "stood by the", "swam with the"),
    ]
)
PLACE = st.sampled_from([backdrop.cues[0] for backdrop in BACKDROPS.values()])
SENTENCE = st.builds("{} {} {} in the {}.".format, WHO, DOING, THING, PLACE)


@settings(max_examples=60, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    st.lists(st.lists(SENTENCE, min_size=1, max_size=5).map(" ".join), min_size=2, max_size=3),
    st.integers(0, 99),
)
def test_no_face_is_ever_covered_or_off_the_page(pages, seed):
    story = restage(draft(*pages), seed=seed)
    for scene in (story.cover, *(page.scene for page in story.pages)):
        assert not list(hidden_faces(scene, story.cast))
        assert render_scene(scene, story.cast).startswith("<svg")
    assert all(page.scene.figures for page in story.pages)


GIVEN = ["Mia: girl, wheelchair", "Tom: bear, red hat", "Grandpa", "Zoë: crab", "민준: baby", "Blob: gizmo"]


@pytest.mark.filterwarnings("ignore:There is no picture")
@settings(max_examples=25, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    st.lists(st.lists(SENTENCE, max_size=3).map(" ".join), min_size=1, max_size=2),
    st.lists(st.sampled_from(GIVEN), max_size=3, unique=True),
    st.integers(0, 99),
    st.data(),
)
def test_any_staging_is_repeatable_keeps_pins_and_stays_on_the_page(pages, cast, seed, data):
    blank = draft(*pages, cast=tuple(cast))
    story = restage(blank, seed=seed)
    assert restage(blank, seed=seed) == story

    places = st.fixed_dictionaries({"x": st.integers(0, SCENE_WIDTH), "y": st.integers(0, SCENE_HEIGHT)})
    edited = tuple(
        figure.replace(pinned=True, held_by=None, **data.draw(places)) if data.draw(st.booleans()) else figure
        for figure in story.pages[0].scene.figures
    )
    only_page = data.draw(st.sampled_from([None, 0]))
    again = restage(with_scene(story, 0, figures=edited), seed=seed + 1, only_page=only_page)
    assert [each for each in again.pages[0].scene.figures if each.pinned] == [
        each for each in edited if each.pinned
    ]

    for book in (story, again):
        ids = {each.id for each in book.cast}
        assert [each.name for each in book.cast[: len(cast)]] == [each.name for each in blank.cast]
        for scene in (book.cover, *(page.scene for page in book.pages)):
            for figure in scene.figures:
                assert figure.cast in {*ids, None}
                assert figure.held_by in {*(each.id for each in scene.figures), None}
                room = box(book, figure)
                assert figure.pinned or (room.right > 0 and room.left < SCENE_WIDTH), figure
                assert figure.pinned or (room.bottom > 0 and room.top < SCENE_HEIGHT), figure
