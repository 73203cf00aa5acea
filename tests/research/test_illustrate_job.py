"""The illustrate job's scores and the checks on a picture, each shown to detect a wrong one."""

import pytest
from drawing.rasters import hidden_faces

from talewright.drawing.looks.dressing import dress_cast
from talewright.drawing.looks.parsing import parse_character
from talewright.drawing.staging.scenes import has_same_content, is_same_picture
from talewright.errors import StoryError
from talewright.research.eval import evaluate
from talewright.research.jobs.illustrate import Label, compare_with_label, load_labels
from talewright.story import Figure, Scene

CAST = dress_cast(map(parse_character, ["Mia: girl", "Anansi: boy", "Rex: dog"]), seed=0)
MIA = Figure(id="mia", cast="mia", x=300, y=380)


def thing(art: str, label: str = "", x: float = 500, y: float = 380) -> Figure:
    return Figure(id=art, art=f"builtin:{art}", label=label, x=x, y=y)


def errors_in(figures, characters=(), things=(), allowed=()):
    label = Label("book.md", 1, "", "test", list(characters), list(things), list(allowed))
    return compare_with_label(Scene(figures=tuple(figures)), CAST, label)


def test_a_right_picture_has_no_faults():
    figures = [MIA, Figure(id="rex", cast="rex", x=100, y=380), thing("bird"), thing("ball")]
    assert errors_in(figures, [["Mia", "girl"], ["puppy"]], [["sparrow"]], [["ball"]]) == ([], [], [])


def test_a_figure_is_judged_by_its_art_and_not_by_its_label():
    mislabelled = thing("carrot", label="kite")
    assert errors_in([mislabelled], things=[["kite"]]) == ([], [["kite"]], [mislabelled])


def test_a_spider_drawn_as_a_boy_is_wrong():
    anansi = Figure(id="anansi", cast="anansi", x=100, y=380)
    assert errors_in([anansi], [["Anansi", "spider"]]) == ([["Anansi", "spider"]], [], [anansi])


def test_one_figure_is_not_two_characters():
    assert len(errors_in([MIA], [["girl"], ["child"]]).missing_characters) == 1


@pytest.mark.parametrize(
    ("figures", "hidden"),
    [
        ([MIA, thing("apple", x=305, y=285)], [MIA]),
        ([thing("apple", x=305, y=285), MIA], []),
        ([MIA, thing("apple", x=305, y=380)], []),
        ([MIA.replace(x=695)], [MIA.replace(x=695)]),
    ],
)
def test_hidden_faces(figures, hidden):
    assert list(hidden_faces(Scene(figures=tuple(figures)), CAST)) == hidden


def test_a_nudge_is_the_same_picture_and_a_move_is_the_same_content():
    scene, nudged, moved, sad = (
        Scene(figures=(MIA.replace(**change),))
        for change in ({}, {"x": 310}, {"x": 450}, {"expression": "sad"})
    )
    assert is_same_picture(scene, nudged)
    assert has_same_content(scene, moved) and not is_same_picture(scene, moved)
    assert not has_same_content(scene, sad)


def test_the_splits_share_no_book():
    test, validation = ({label.file for label in load_labels(split)} for split in ("test", "validation"))
    assert (len(test), len(validation), test & validation) == (25, 15, set())


def test_eval_refuses_a_folder_without_the_labelled_text(tmp_path):
    with pytest.raises(StoryError, match="holds no stories"):
        evaluate("illustrate", "rules", tmp_path, split="validation")
    book = tmp_path / load_labels("validation")[0].file
    book.parent.mkdir(parents=True)
    book.write_text("# Another Book\n\n##\nMia ran.\n", encoding="utf-8")
    with pytest.raises(StoryError, match="Give --data the folder"):
        evaluate("illustrate", "rules", tmp_path, split="test")
    with pytest.raises(StoryError, match="not the text that was labelled"):
        evaluate("illustrate", "rules", tmp_path, split="validation")
