"""AESOP's published format: reading it, and showing it in our own art. Every story here is made up."""

import json
import math
import random
import warnings

import pytest
import resvg_py
from commands import refusal, run
from toy_aesop import angles, clip, made_up_stories, write_aesop, write_stories

from talewright.drawing.art import draw_art, get_art
from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.doll.figure import EXPRESSIONS
from talewright.drawing.geometry import place_box
from talewright.drawing.render import render_scene, sprite_of
from talewright.errors import StoryError, StoryWarning
from talewright.files.books import books_in, load_book
from talewright.papers.aesop.clip_art import BACKGROUNDS, clip_table, nouns_for
from talewright.papers.aesop.clip_books import convert_story, save_as_books
from talewright.reading.corpus.aesop import is_aesop, read_aesop
from talewright.reading.corpus.loading import load_corpus

pytestmark = pytest.mark.filterwarnings("error::talewright.errors.StoryWarning")


@pytest.fixture
def story_with(tmp_path):
    """Read story 0000 with these objects in its second panel."""

    def read(*objects, **changes):
        [raw] = made_up_stories(1)
        raw |= {"image_data": [[], [*objects], []], "bg": [2, 2, 2], **changes}
        return read_aesop(write_stories(tmp_path / "stories.json", [raw]))[0]

    return read


def figures(story):
    return convert_story(story).pages[1].scene.figures


def test_everything_in_a_story_is_read(story_with):
    story = story_with(
        clip("tree", "largeObject", 2, x=10, y=20, depth=4, flip=1),
        clip("Doll06", "human", pose=[0.5] * 15, expression=7),
        clip("Cat01", "animal", pose=3),
        title="Zoë's day",
        theme=["sad", "moral"],
        text=["One.", "Two.", "Three."],
    )
    assert (story.id, story.title, story.themes, story.split) == ("0000", "Zoë's day", ("sad", "moral"), None)
    assert [(panel.background, panel.text) for panel in story.panels] == [
        (2, "One."),
        (2, "Two."),
        (2, "Three."),
    ]
    assert [tuple(each.model_dump().values()) for each in story.panels[1].clips] == [
        ("tree", "largeObject", "tree--2", 10, 20, 4, True, None, None, None),
        ("Doll06", "human", "Doll06", 350, 250, 2, False, (0.5,) * 15, None, 7),
        ("Cat01", "animal", "Cat01", 350, 250, 2, False, None, 3, None),
    ]


def test_gzip_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    marked = tmp_path / "marked.json"
    marked.write_text(json.dumps(made_up_stories(), indent=2), encoding="utf-8-sig", newline="\r\n")
    plain = read_aesop(write_aesop(tmp_path / "plain.json"))
    for file in (marked, write_aesop(tmp_path / "packed.json.gz")):
        assert is_aesop(file)
        assert read_aesop(file) == plain


def test_the_release_is_read_once_with_its_splits(tmp_path):
    data = tmp_path / "aesop" / "data"
    for name, count in {"train.json": 3, "train.json.gz": 3, "test.json.gz": 2}.items():
        write_aesop(data / name, count)
    sample = write_aesop(data / "sample" / "sample_train.json", 1)
    assert is_aesop(tmp_path)
    assert [story.split for story in read_aesop(tmp_path)] == ["train"] * 3 + ["test"] * 2
    assert [story.split for story in read_aesop(sample.parent)] == [None]
    assert [story.split for story in load_corpus(tmp_path).stories] == ["train"] * 3 + ["test"] * 2


def test_a_story_that_names_its_split_keeps_it(tmp_path):
    file = write_stories(tmp_path / "train.json", [made_up_stories(1)[0] | {"split": "test"}])
    assert read_aesop(file)[0].split == "test"


def test_other_files_and_folders_are_not_aesop(tmp_path):
    write_aesop(tmp_path / "book" / "story.json")
    write_aesop(tmp_path / "book" / "assets" / "train.json")
    other = write_stories(tmp_path / "questions" / "train.json", [{"question": "Why?"}])
    for path in (tmp_path, tmp_path / "book", tmp_path / "book" / "story.json", other, tmp_path / "no.json"):
        assert not is_aesop(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'[{"availableObject": [], "sceneType": "Extended-All"}]', "editor"),
        (b'{"title": "T", "theme": [], "bg": [1, 1, 1], "story": ["", "", ""]}', "editor"),
        (b'[{"storyid": "00', "cut off"),
        (b"[]", "a list of stories"),
        (b"[3]", "entry 1"),
    ],
)
def test_the_wrong_file_is_told_which_to_give(tmp_path, content, cause):
    (tmp_path / "scene.json").write_bytes(content)
    with pytest.raises(StoryError, match=rf"scene\.json.*{cause}.*train\.json or test\.json"):
        read_aesop(tmp_path / "scene.json")


def test_a_damaged_split_is_not_passed_over(tmp_path):
    write_aesop(tmp_path / "data" / "train.json")
    (tmp_path / "data" / "test.json.gz").write_bytes(b"not gzip")
    with pytest.raises(StoryError, match=r"test\.json\.gz"):
        read_aesop(tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"x": None}, '"x" is missing'),
        ({"x": "left"}, "\"x\" is 'left', and should be a valid number"),
        ({"y": math.nan}, '"y" is nan'),
        ({"depth": 5}, '"depth" is 5'),
        ({"objclass": "plant"}, "\"objclass\" is 'plant'"),
        ({"pose": [0.0] * 14}, '"pose" has 14 angles'),
        ({"pose": 3}, '"pose" is 3, and should be a valid list'),
        ({"expression": -1}, '"expression" is -1'),
    ],
)
def test_a_malformed_object_is_named_with_its_story_and_panel(story_with, change, cause):
    with pytest.raises(StoryError) as error:
        story_with(clip("apple"), clip("Doll01", "human") | change)
    assert f"stories.json, story 0000, panel 2, object 2 (Doll01): {cause}" in str(error.value)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": ["One.", "Two."]}, 'story 0000: "text" has 2 entries'),
        ({"bg": None}, 'story 0000: "bg" is missing'),
        ({"bg": [1, 1, "park"]}, 'story 0000, panel 3: "bg"'),
        ({"image_data": [[], [7], []]}, 'story 0000, panel 2: "image_data"'),
        ({"theme": [1]}, 'story 0000: "theme"'),
    ],
)
def test_a_malformed_story_is_named(story_with, change, cause):
    with pytest.raises(StoryError, match=cause):
        story_with(**change)


@pytest.mark.parametrize("pose", [None, [], [None] * 15])
def test_someone_with_a_null_pose_stands(story_with, pose):
    story = story_with(
        clip("Doll01", "human", pose=pose, expression=None), clip("Cat01", "animal", pose=None)
    )
    assert [(each.angles, each.pose) for each in story.panels[1].clips] == [(None, None)] * 2
    assert [(each.pose, each.expression) for each in figures(story)] == [("stand", "neutral"), (None, None)]


def test_a_toddlers_eight_angles_become_fifteen(story_with):
    story = story_with(clip("Doll19", "human", pose=[0, 1, 2, 3, 4, 5, 6, 7]))
    assert story.panels[1].clips[0].angles == (0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 6, 7)


def test_what_cannot_be_shown_is_read_and_left_out_with_one_warning(story_with):
    story = story_with(clip("HoverBoard2"), clip("apple"), clip("grill", "largeObject"), bg=[1, 9, 1])
    assert len(story.panels[1].clips) == 3
    with pytest.warns(StoryWarning, match="story 0000 .* HoverBoard2, grill and background 9") as caught:
        assert [each.art for each in figures(story)] == ["builtin:apple"]
    assert len(caught) == 1


def test_empty_and_crowded_panels_are_kept(story_with):
    crowd = [clip("apple", x=30 * number) for number in range(22)]
    book = convert_story(story_with(image_data=[[], crowd, None]))
    assert [len(page.scene.figures) for page in book.pages] == [0, 22, 0]
    assert all(page.alt for page in book.pages)


def test_the_table_names_real_art():
    table = clip_table()
    assert (len(table.people), len(table.things)) == (20, 138)
    assert set(table.expressions) <= set(EXPRESSIONS)
    assert set(BACKGROUNDS.values()) <= set(BACKDROPS)
    for thing in table.things.values():
        assert all(noun and noun == noun.lower().strip() for noun in thing.nouns)
        assert not thing.art or draw_art(thing.art, thing.colour).svg


@pytest.mark.parametrize(
    ("name", "nouns"),
    [
        ("soccer", ("soccer ball", "ball", "football")),
        ("Doll06", ("jenny",)),
        ("Doll09", ("man",)),
        ("Doll", ("doll", "toy")),
        ("HoverBoard02", ("hover board", "board")),
        ("42", ("thing",)),
    ],
)
def test_nouns(name, nouns):
    assert nouns_for(name) == nouns


@pytest.mark.parametrize("flip", [0, 1])
@pytest.mark.parametrize(
    ("limbs", "pose"),
    [
        ((0, 0, 0, 0), "stand"),
        ((1.5, 0, 0.3, 1.2), "sit"),
        ((0, -1.6, 0, 0), "kneel"),
        ((1.6, 1.6, 1.6, 1.6, 1.6), "sleep"),
        ((-1.6, -1.6, -1.6, -1.6, -1.6), "fall"),
    ],
)
def test_angles_give_the_same_pose_facing_either_way(story_with, limbs, pose, flip):
    turned = [(-angle if flip else angle) + math.tau for angle in angles(*limbs)]
    [figure] = figures(story_with(clip("Doll03", "human", pose=turned, flip=flip)))
    assert (figure.pose, figure.flip) == (pose, not flip)


def test_a_centre_becomes_a_bottom_centre_and_depth_a_scale(story_with):
    near, far = figures(story_with(*(clip("cloud", "largeObject", y=90, depth=depth) for depth in (0, 4))))
    assert far.scale / near.scale == pytest.approx(0.95**4, abs=0.001)
    assert near.y - get_art("cloud").height * near.scale / 2 == pytest.approx(90, abs=0.1)


def test_people_sit_on_seats_and_hold_things_and_food_is_on_the_table(story_with):
    sofa, sitter, table, pie, holder, cup = figures(
        story_with(
            clip("Couch", "largeObject", x=150, y=280),
            clip("Doll06", "human", x=150, y=250, pose=angles(1.5, 0, 0, 0)),
            clip("Table", "largeObject", x=400, y=320),
            clip("pie", x=400, y=275),
            clip("Doll01", "human", x=620, y=220, pose=angles(0, 0, 1.57, 1.57)),
            clip("cup", x=520, y=185),
        )
    )
    assert sitter.y == pytest.approx(place_box(get_art("sofa").surface, sofa).top, abs=12)
    assert pie.y == pytest.approx(place_box(get_art("table").surface, table).top, abs=3)
    assert cup.held_by == holder.id


def test_people_are_called_what_the_text_calls_them(story_with):
    dolls = [clip(name, "human") for name in ("Doll01", "Doll04", "Doll03", "Doll05")]
    book = convert_story(story_with(*dolls, text=["Steve met Susan.", "It rained.", ""]))
    assert [each.name for each in book.cast] == ["Steve", "Susan", "the man", "another man"]
    assert convert_story(story_with(dolls[1])).cast[0].look == book.cast[1].look


@pytest.mark.parametrize("seed", range(4))
def test_any_story_can_be_drawn_with_every_face_in_view(story_with, seed):
    rng, table = random.Random(seed), clip_table()

    def anything():
        spot = {"x": rng.uniform(-50, 750), "y": rng.uniform(-50, 450), "depth": rng.randint(0, 4)}
        spot["flip"] = rng.randint(0, 1)
        if rng.random() < 0.3:
            pose = [rng.uniform(-7, 7) for _ in range(15)]
            return clip(rng.choice([*table.people]), "human", pose=pose, expression=rng.randint(0, 9), **spot)
        return clip(rng.choice([*table.things]), rng.choice(["animal", "smallObject", "largeObject"]), **spot)

    for _ in range(8):
        panels = [[anything() for _ in range(rng.randint(0, 20))] for _ in range(3)]
        story = story_with(image_data=panels, bg=rng.choices([*BACKGROUNDS], k=3))
        with warnings.catch_warnings(action="ignore"):
            book = convert_story(story)
            assert book == convert_story(story)
        for page, panel in zip(book.pages, panels, strict=True):
            drawable = [
                each for each in panel if each["name"] in table.people or table.things[each["name"]].art
            ]
            assert len(page.scene.figures) == len(drawable)
            assert render_scene(page.scene, book.cast)
            for figure in (each for each in page.scene.figures if each.cast):
                face = place_box(sprite_of(figure, book.cast).face, figure)
                assert face.left > -2 and face.right < 702 and face.top > -2 and face.bottom < 402
    assert resvg_py.svg_to_bytes(svg_string=render_scene(book.cover, book.cast), width=70)


def test_the_command_writes_books_that_export_opens_without_torch(tmp_path):
    file, shelf = write_aesop(tmp_path / "train.json"), tmp_path / "books"
    chosen = ("--story", "3", "--story", "0007")
    result = run("corpus", "books", file, "-o", shelf, *chosen, before="sys.modules['torch'] = None")
    assert result.stdout.splitlines() == [str(folder) for folder in books_in(shelf)], result.stderr
    raw, book = made_up_stories()[3], load_book(books_in(shelf)[0]).story
    assert (book.title, book.themes) == (raw["title"], raw["theme"])
    assert [page.text for page in book.pages] == raw["text"]
    assert "non-commercial" in " ".join(book.credits)
    assert run("export", *books_in(shelf), "-o", tmp_path / "two.html").returncode == 0
    assert 'no story "99"' in refusal(run("corpus", "books", file, "-o", shelf, "--story", "99"))


def test_nothing_is_written_if_one_book_is_there_unless_forced(tmp_path):
    file, shelf = write_aesop(tmp_path / "train.json"), tmp_path / "books"
    [mine] = save_as_books(file, shelf, ids=["0002"])
    with pytest.raises(StoryError, match="--force"):
        save_as_books(file, shelf)
    assert books_in(shelf) == [mine]
    assert save_as_books(file, shelf, limit=4, force=True) == books_in(shelf)


def test_odd_titles_and_ids_stay_in_the_folder(tmp_path):
    names = [("../up", "/etc/x"), ("..", ""), ("..", ""), ("C:\\", "nul\0" * 200)]
    stories = [made_up_stories(1)[0] | {"storyid": id, "title": title} for id, title in names]
    folders = save_as_books(write_stories(tmp_path / "odd.json", stories), tmp_path / "books")
    assert {folder.resolve().parent for folder in folders} == {(tmp_path / "books").resolve()}
    assert len(list(tmp_path.rglob("story.json"))) == 4


def test_a_corpus_has_their_titles_and_three_pages(tmp_path):
    entries = load_corpus(write_aesop(tmp_path / "mine.json", 2)).stories
    assert [(each.title, [*each.pages]) for each in entries] == [
        (raw["title"], raw["text"]) for raw in made_up_stories(2)
    ]
