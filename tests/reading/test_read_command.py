import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from saving import save_book
from typer.testing import CliRunner

import talewright
from talewright import StoryError, StoryWarning
from talewright.cli import app
from talewright.files.books import Book
from talewright.reading.representations import REPRESENTATION_KINDS
from talewright.story import Character, Page, Story

SOURCE = Path(talewright.__file__).parents[1]
STORY = '# The Kite\n\nZoë found a kite. She did not fly it.\n\n---\n\n"I found a drum," said Ben.\n'


@pytest.fixture
def draft(tmp_path: Path) -> Path:
    (tmp_path / "kite.md").write_text(STORY, encoding="utf-8")
    return tmp_path / "kite.md"


def read(*arguments: object) -> str:
    result = CliRunner().invoke(
        app, ["read", *map(str, arguments)], catch_exceptions=False, env={"COLUMNS": "160"}
    )
    assert result.exit_code == 0
    return result.stdout


def python(*arguments: object, **environment: str) -> subprocess.CompletedProcess[str]:
    paths = os.pathsep.join(filter(None, [str(SOURCE), os.environ.get("PYTHONPATH")]))
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": paths, **environment},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def test_json_keeps_the_contract(draft: Path) -> None:
    found = json.loads(read(draft, "--json"))
    assert list(found) == ["cast", "sentences", "quotes", "chains"]
    assert {member["name"] for member in found["cast"]} == {"Zoë", "Ben"}
    assert found["quotes"] == [{"text": "I found a drum,", "speaker": "@ben"}]
    assert found["sentences"][0]["text"] == "Zoë found a kite."
    assert (
        found["sentences"][0]["events"][0].items()
        >= {"subject": "@zoë", "verb": "find", "object": "kite"}.items()
    )


def test_the_tables_say_who_does_what(draft: Path) -> None:
    shown = read(draft)
    for words in (
        "Zoë | find | kite",
        "Zoë | not fly | kite",
        "Ben | find | drum (said)",
        "Quotes",
        "Chains",
    ):
        assert words in shown


@pytest.mark.parametrize("kind", REPRESENTATION_KINDS)
def test_every_form_of_events_can_be_asked_for(draft: Path, kind: str) -> None:
    representation = json.loads(read(draft, "--events", kind, "--json"))["representation"]
    subject, verb, target, modifier = representation["rows"][0]["events"][0]
    assert (representation["kind"], subject, modifier) == (
        kind,
        "Zoë" if kind == "words" else "<CHAR>0",
        None,
    )
    assert f"({subject}, {verb}, {target}, ∅)" in read(draft, "--events", kind)


def test_an_unknown_form_of_events_is_refused(draft: Path) -> None:
    with pytest.raises(StoryError, match="Choose from words, numbered"):
        talewright.read(draft, events="triples")  # type: ignore[arg-type]


@pytest.mark.parametrize("flags", [[], ["--split-and-prune"], ["--json"]])
def test_the_users_text_cannot_drive_the_terminal(draft: Path, flags: list[str]) -> None:
    draft.write_text("Mia saw [bold]a[/nothing] :smile: \x1b[2J \x9b kite.", encoding="utf-8")
    shown = read(draft, *flags)
    assert "\x1b" not in shown and "\x9b" not in shown
    assert "[bold]a[/nothing]" in shown


def test_a_books_own_cast_is_used(tmp_path: Path) -> None:
    cast = (Character(id="hero", name="Pip", kind="crab"),)
    save_book(Book(Story(title="Pip", cast=cast, pages=(Page(id="p1", text="The crab hid."),))), tmp_path)
    assert talewright.read(tmp_path).sentences[0].events[0].subject == "@hero"


def test_another_language_is_read_with_a_warning(draft: Path) -> None:
    draft.write_text("Había una vez una niña que tenía una cometa roja.", encoding="utf-8")
    with pytest.warns(StoryWarning, match="only English"):
        assert len(talewright.read(draft).sentences) == 1


def test_a_pipe_that_cannot_carry_a_name_does_not_stop_the_command(draft: Path) -> None:
    result = python("-X", "importtime", "-m", "talewright", "read", draft, PYTHONIOENCODING="ascii")
    assert result.returncode == 0
    assert "Zo\\xeb | find | kite" in result.stdout
    assert "spacy" in result.stderr and "sklearn" not in result.stderr


def test_a_bad_file_gets_one_message(draft: Path) -> None:
    draft.write_bytes(b"")
    result = python("-X", "importtime", "-m", "talewright", "read", draft)
    said = [line for line in result.stderr.splitlines() if not line.startswith("import time")]
    assert (result.returncode, result.stdout, len(said)) == (2, "", 1)
    assert "is empty" in said[0]
    assert "thinc" not in result.stderr, "it should be refused before the parser is loaded"
