"""What a page's text puts in its picture."""

import pytest
from drawing.stories import box, figure_of, figures_of, places, stage_text

from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.geometry import place_point
from talewright.drawing.render import sprite_of


@pytest.mark.parametrize(
    ("text", "pose"),
    [
        ("Mia ran across the park.", "run"),
        ("Mia jumped for joy.", "jump"),
        ("Mia sat down.", "sit"),
        ("At last Mia reached the forest.", "walk"),
        ("Mia fell asleep.", "sleep"),
        ("Mia fell down.", "fall"),
        ("Mia swam in the river.", "swim"),
        ("Mia began to cry.", "cry"),
        ('"Look at me!" cried Mia.', "talk"),
        ("Mia did not jump. She walked.", "walk"),
        ("Mia wanted to dance, but she sat still.", "sit"),
    ],
)
def test_the_pose_comes_from_what_really_happens(text, pose):
    assert figure_of(stage_text(text), "mia").pose == pose


@pytest.mark.parametrize(
    ("text", "expression"),
    [
        ("Mia was very sad.", "sad"),
        ("Mia stamped her foot angrily.", "angry"),
        ("The loud noise frightened Mia.", "scared"),
        ("Mia was not happy.", "sad"),
        ("Mia was not afraid any more.", "happy"),
        ("Mia was sad. Then she smiled.", "happy"),
        ('"I am so scared," said Mia.', "scared"),
    ],
)
def test_the_face_comes_from_the_feeling(text, expression):
    assert figure_of(stage_text(text), "mia").expression == expression


def test_a_feeling_lingers_but_not_into_a_happy_end():
    story = stage_text("Mia was sad.", "Mia sat down.", "Mia was sad again.", "At last Mia laughed.")
    assert [figure_of(story, "mia", page).expression for page in range(4)] == [
        "sad",
        "sad",
        "sad",
        "laughing",
    ]


def test_speakers_face_each_other_on_every_page():
    story = stage_text(*['"Hello," said Mia. "Hello," said Tom.'] * 4)
    for page in range(4):
        left, right = sorted(
            (figure_of(story, "mia", page), figure_of(story, "tom", page)), key=lambda figure: figure.x
        )
        assert (left.flip, right.flip) == (False, True)


@pytest.mark.parametrize(
    ("text", "thing"),
    [
        ("Mia held an apple.", "apple"),
        ("Mia flew her kite.", "kite"),
        ("Mia carried an umbrella.", "umbrella"),
    ],
)
def test_a_held_thing_is_in_the_hand(text, thing):
    story = stage_text(text)
    mia, held = figure_of(story, "mia"), figure_of(story, thing)
    x, y = place_point(sprite_of(mia, story.cast).grip, mia)
    around = box(story, held)
    assert held.held_by == mia.id
    assert around.left - 12 < x < around.right + 12 and around.top - 12 < y < around.bottom + 12


def test_numbers_and_colours_are_obeyed_and_a_thing_keeps_its_colour():
    story = stage_text("Mia had three green balloons.", "Mia saw seven ducks.", "Mia gave Tom a balloon.")
    assert [figure.colour for figure in figures_of(story, "balloon")] == ["green"] * 3
    assert len(figures_of(story, "duck", 1)) == 7
    assert figure_of(story, "balloon", 2).colour == "green"


def test_on_and_under():
    story = stage_text("Mia put an apple on the table. The ball was under the table.")
    table, apple, ball = (box(story, figure_of(story, name)) for name in ("table", "apple", "ball"))
    assert apple.bottom == pytest.approx(table.top, abs=8)
    assert ball.top > table.top and ball.bottom == pytest.approx(table.bottom, abs=10)
    assert all(table.left < each.left and each.right < table.right for each in (apple, ball))


@pytest.mark.parametrize(
    ("text", "host"),
    [
        ("Mia hid behind the tree.", "tree"),
        ("Mia hid behind the sofa.", "sofa"),
        ("Mia sat in a box.", "box"),
    ],
)
def test_whoever_is_behind_or_in_something_is_partly_hidden_by_it(text, host):
    story = stage_text(text)
    mia, cover, figures = figure_of(story, "mia"), figure_of(story, host), story.pages[0].scene.figures
    assert figures.index(mia) < figures.index(cover)
    assert box(story, mia).overlap(box(story, cover)) > 0.2 * box(story, mia).width * box(story, mia).height


def test_looking_under_the_bed_is_not_being_under_it():
    story = stage_text("Mia looked under the bed.")
    assert box(story, figure_of(story, "mia")).height > box(story, figure_of(story, "bed")).height


def test_a_rider_sits_on_what_is_ridden_even_when_the_page_does_not_name_it():
    story = stage_text("Noah rode his bicycle.", "Noah was glad.", "Noah was tired.", "He pedalled faster.")
    for page in (0, 3):
        noah, bicycle = figure_of(story, "noah", page), box(story, figure_of(story, "bicycle", page))
        assert noah.pose == "ride"
        assert bicycle.left < noah.x < bicycle.right and bicycle.top < noah.y < bicycle.bottom - 20


def test_a_sleeper_lies_in_bed_at_night():
    story = stage_text("Mia went to sleep.")
    mia, bed = box(story, figure_of(story, "mia")), box(story, figure_of(story, "bed"))
    assert (places(story), story.pages[0].scene.background.time) == (["bedroom"], "night")
    assert bed.left < mia.left and mia.right < bed.right and bed.top < mia.bottom < bed.bottom - 20


def test_birds_fly_and_fish_swim():
    story = stage_text("Mia stood by the river. She saw a bird and a fish.")
    background = story.pages[0].scene.background
    water, fish = BACKDROPS["river"].visible_water(background), figure_of(story, "fish")
    assert water.top < fish.y <= water.bottom
    assert figure_of(story, "bird").y < water.top


def test_a_small_hero_gets_a_close_up():
    story = stage_text("Sally the crab lived on the beach.")
    assert box(story, figure_of(story, "sally")).height > 110


@pytest.mark.parametrize(
    "text",
    [
        "Mia was sad, for there was no cake.",
        "Mia was as brave as a lion.",
        "A girl called Rose smiled.",
        "Mia dreamed of a pony.",
        "Mia looked for her ball.",
        "Mia saw a sea horse radish.",
        "Mia walked in the forest among the trees.",
        "Mia wore a red dress.",
        "Mia wanted a kite.",
        "Mia wanted a bunch of balloons.",
        "Mia did not have a bicycle.",
        "Mia was afraid of spiders.",
        "Mia was a real star.",
        '"I wish I had a horse," said Mia.',
    ],
)
def test_nothing_is_drawn_for(text):
    assert [figure.art for figure in stage_text(text).pages[0].scene.figures] == [None]


def test_a_word_with_no_art_gets_a_near_relative_or_nothing():
    story = stage_text("Mia saw a chaffinch and a spectrometer.")
    assert sorted(figure.art or "" for figure in story.pages[0].scene.figures) == ["", "builtin:bird"]


@pytest.mark.parametrize(
    ("text", "art"),
    [
        ("Why are bananas yellow?", "banana"),
        ('"Look at this shell!" said Mia.', "shell"),
        ("I will eat a pear.", "pear"),
    ],
)
def test_a_page_shows_what_it_asks_or_talks_about(text, art):
    assert figures_of(stage_text(text), art)


def test_a_kite_that_flies_away_is_seen_going_and_is_not_back_in_the_hand():
    story = stage_text("Mia held her kite.", "The kite flew away.", "Mia ran after her kite.")
    assert figure_of(story, "kite", 1).held_by is None
    assert not figures_of(story, "kite", 2)


def test_a_lost_thing_is_unseen_until_it_is_found():
    story = stage_text(
        "Tom loved his hat.",
        "His hat was missing.",
        "Tom asked if Mia had seen the hat.",
        "Tom found his hat.",
    )
    assert [len(figures_of(story, "hat", page)) for page in range(4)] == [1, 0, 0, 1]
    assert story.cast[0].look.get("hat") in (None, "none")


def test_the_place_persists_until_the_text_really_moves():
    story = stage_text(
        "Mia played on the beach.",
        "She dreamed of the forest.",
        '"Let us go to the farm," she said.',
        "She did not go to school.",
        "Then she went to the market.",
        "She was happy.",
    )
    assert places(story) == ["beach"] * 4 + ["market"] * 2


@pytest.mark.parametrize(
    ("text", "premise", "place"),
    [
        ("Sally the crab was shy.", "", "beach"),
        ("Finn the fish lived in the sea.", "", "underwater"),
        ("Mia baked a cake.", "", "kitchen"),
        ("Mia was sad.", "Mia loses her kite at the beach", "beach"),
        ("Mia looked at the moon from her bedroom.", "", None),
    ],
)
def test_the_place_is_guessed_where_the_text_names_none(text, premise, place):
    (found,) = places(stage_text(text, premise=premise))
    assert found == place if place else found != "space"


def test_night_and_rain_last_until_the_text_ends_them():
    story = stage_text("One night it rained.", "Mia sat down.", "The rain stopped.", "The next day Mia ran.")
    conditions = [(page.scene.background.time, page.scene.background.weather) for page in story.pages]
    assert conditions == [("night", "rain"), ("night", "rain"), ("night", "clear"), ("day", "clear")]


@pytest.mark.parametrize(
    ("text", "alt"),
    [
        ("Mia held three red balloons in the park.", "In a park, Mia is holding three red balloons."),
        (
            "In the kitchen there were five apples on the table.",
            "In a kitchen, there are five apples on a table.",
        ),
    ],
)
def test_the_alt_text_tells_what_is_in_the_picture(text, alt):
    assert stage_text(text).pages[0].alt == alt
