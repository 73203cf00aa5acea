import json
import shutil
from pathlib import Path

import jsonschema
import pytest
from commands import FIXTURES

import talewright
from talewright import Story, StoryError

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "docs/reference/story.schema.json").read_text(encoding="utf-8"))
# Saved by the release that brought in each format. They are never edited or made again.
RELEASED = sorted(FIXTURES.glob("format-*"))


@pytest.fixture
def edited(tmp_path):
    """Return a function that changes a copy of the first format's book."""

    def edit(change):
        folder = shutil.copytree(FIXTURES / "format-1", tmp_path / "book")
        data = json.loads((folder / "story.json").read_bytes())
        change(data)
        (folder / "story.json").write_text(json.dumps(data), encoding="utf-8")
        return folder

    return edit


def within(saved, loaded):
    """Tell whether all that was saved is still there. A later release may add keys."""
    if isinstance(saved, dict):
        return all(key in loaded and within(value, loaded[key]) for key, value in saved.items())
    if isinstance(saved, list):
        return len(saved) == len(loaded) and all(map(within, saved, loaded))
    return saved == loaded


@pytest.mark.parametrize(
    "folder", [*RELEASED, *sorted(ROOT.glob("examples/*/"))], ids=lambda folder: folder.name
)
def test_a_saved_book_opens_whole_and_publishes(folder, tmp_path):
    saved = json.loads((folder / "story.json").read_bytes())
    jsonschema.validate(saved, SCHEMA)
    assert within(saved, talewright.load(folder).model_dump(mode="json"))
    talewright.export(folder, tmp_path / "book.html")
    assert (tmp_path / "book.html").read_text(encoding="utf-8").count("<img") > len(saved["pages"])


def test_the_published_schema_is_that_of_the_records():
    assert {key: value for key, value in SCHEMA.items() if key != "$schema"} == Story.model_json_schema()


def test_unknown_keys_survive_a_redo(edited):
    def add_keys(data):
        data["shelf"] = {"row": 2}
        data["cast"][0]["voice"] = "low"
        data["pages"][0]["sound"] = data["pages"][1]["scene"]["figures"][0]["glow"] = [1]

    folder = edited(add_keys)
    talewright.redo(folder, 1, picture=True)
    data = json.loads((folder / "story.json").read_bytes())
    assert (data["shelf"], data["cast"][0]["voice"]) == ({"row": 2}, "low")
    assert data["pages"][0]["sound"] == data["pages"][1]["scene"]["figures"][0]["glow"] == [1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.update(format=2, pages="another shape"), "format 2.*Upgrade"),
        (lambda data: data.update(pages=[]), "at pages"),
        (lambda data: data["pages"][1].pop("text"), r"at pages\.1\.text"),
        (lambda data: data["pages"][1].update(id="p1"), 'two pages have the id "p1"'),
        (lambda data: data["cast"][0].update(name=""), r"at cast\.0\.name"),
        (lambda data: data.update(cast=[]), "not in the cast"),
        (lambda data: data["cover"]["figures"][0].update(x=float("nan")), "finite"),
        (lambda data: data.update(title="\ud800"), "not valid JSON"),
        (lambda data: data["cast"][0].update(art="asset:gone.svg"), "gone.svg"),
        *(
            (lambda data, name=name: data["cast"][0].update(art=f"asset:{name}"), "outside its folder")
            for name in ("../../x.svg", "/x.svg", "C:\\x.svg", "..\\x.svg")
        ),
    ],
)
def test_a_faulty_book_is_refused_and_left_alone(edited, change, message):
    folder = edited(change)
    before = (folder / "story.json").read_bytes()
    with pytest.raises(StoryError, match=message):
        talewright.redo(folder, 1, picture=True)
    assert (folder / "story.json").read_bytes() == before


def test_an_asset_that_links_outside_is_refused(edited, tmp_path):
    folder = edited(lambda data: data["cast"][0].update(art="asset:link.svg"))
    (tmp_path / "private.svg").write_text("<svg/>", encoding="utf-8")
    (folder / "assets/link.svg").symlink_to(tmp_path / "private.svg")
    with pytest.raises(StoryError, match="outside its folder"):
        talewright.load(folder)
