"""`corpus stats` and `corpus lint`."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path

import pytest
from saving import save_book
from typer.testing import CliRunner

from talewright import StoryError, StoryWarning, corpus_lint, corpus_stats
from talewright.cli import app
from talewright.files.books import Book
from talewright.reading.corpus.loading import load_corpus
from talewright.story import Page, Story

ROC = ["storyid", "storytitle", *(f"sentence{number}" for number in range(1, 6))]
CLOZE = [
    "InputStoryid",
    *(f"InputSentence{number}" for number in range(1, 5)),
    *("RandomFifthSentenceQuiz1", "RandomFifthSentenceQuiz2", "AnswerRightEnding"),
]
KITE = ["Mia bought a kite.", "She went to the park.", "The wind blew.", "Her dog barked.", "Mia went home."]
TRIP = ["Ben was bored.", "He planned a trip.", "He bought a map.", "He went to the sea.", "Ben swam."]


def table(path: Path, *rows: Sequence[object]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def roc(tmp_path: Path) -> Path:
    return table(tmp_path / "roc.csv", ROC, ["a", "A Day Out", *KITE], ["b", "A day at sea", *TRIP])


def rules(path: Path) -> list[str]:
    return [finding.rule for finding in corpus_lint(path).findings]


def test_stats_match_a_manual_count(roc: Path) -> None:
    stats = corpus_stats(roc, top=2)
    assert (stats.stories, stats.sentences, stats.words) == (2, 10, 36)
    assert [length.mean_words for length in stats.length_by_position] == [3.5, 4.5, 3.5, 4.0, 2.5]
    assert stats.length_by_position[0].mean_characters == (18 + 14) / 2
    assert [(event.text, event.count) for event in stats.top_events] == [("go", 3), ("buy", 2)]
    assert "trip" in [noun.text for noun in corpus_stats(roc).top_event_nouns]
    assert [(gram.text, gram.count) for gram in stats.title_ngrams[2]] == [("a day", 2), ("at sea", 1)]
    assert stats.title_ngrams[5] == ()


def test_a_folder_of_drafts_gives_the_same_stats_as_its_table(roc: Path, tmp_path: Path) -> None:
    folder = tmp_path / "drafts"
    pages = tuple(Page(id=f"p{number}", text=text) for number, text in enumerate(TRIP))
    save_book(
        Book(Story(title="A day at sea", pages=pages)),
        folder / "class" / "trip",
    )
    (folder / "class/trip/notes.txt").write_text("Not a story.", encoding="utf-8")
    (folder / "kite.txt").write_text("A Day Out\n\n" + " ".join(KITE), encoding="utf-8")
    for name in ("README.md", "~$kite.docx", ".hidden.txt", "photo.jpg"):
        (folder / name).write_bytes(b"\xff")
    assert corpus_stats(folder) == corpus_stats(roc)


def test_a_bad_draft_is_reported_and_the_rest_are_done(roc: Path) -> None:
    (roc.parent / "broken.docx").write_bytes(b"PK")
    (roc.parent / "old.doc").write_bytes(b"old")
    with pytest.warns(StoryWarning, match="Left out"):
        stats = corpus_stats(roc.parent)
    assert (stats.stories, list(stats.unread)) == (2, ["broken.docx", "old.doc"])
    assert [(fault.story, fault.rule) for fault in corpus_lint(roc.parent).findings] == [
        ("broken.docx", "unreadable"),
        ("old.doc", "unreadable"),
    ]


def test_nothing_to_read_is_an_error(tmp_path: Path) -> None:
    with pytest.raises(StoryError, match="holds no stories"):
        corpus_stats(tmp_path)
    with pytest.raises(StoryError, match="no column named sentence5"):
        corpus_stats(table(tmp_path / "short.csv", ROC[:-1]))
    with pytest.raises(StoryError, match="no file or folder"):
        corpus_lint(tmp_path / "missing")


@pytest.mark.parametrize(
    ("last", "broken"),
    [
        ("M" + "m" * 68 + ".", []),
        ("M" + "m" * 69 + ".", ["length"]),
        ("", ["sentences"]),
        ("Mia went home. She slept.", ["sentences"]),
        ("Mia saw Dr. Li at 5 p.m. today.", []),
        ('Mia said, "Go home."', ["quotation"]),
        ("Mia said, ‘I can’t.’", ["quotation"]),
        ("The girls' dog didn't eat Mia's 12\" pie.", []),
        ("Mia was gonna go home.", ["informal"]),
        ("Mia went home :)", ["informal"]),
        ("Mia sorted a kind of lolly.", []),
    ],
)
def test_the_writing_rules(tmp_path: Path, last: str, broken: list[str]) -> None:
    assert rules(table(tmp_path / "roc.csv", ROC, ["a", "Kite", *KITE[:4], last])) == broken


def test_a_missing_title_and_a_repeat_are_found_and_can_be_ignored(tmp_path: Path) -> None:
    file = table(tmp_path / "roc.csv", ROC, ["a", "Kite", *KITE], ["b", "", *map(str.upper, KITE)])
    assert [(fault.story, fault.rule) for fault in corpus_lint(file).findings] == [
        ("b", "title"),
        ("b", "duplicate"),
    ]
    assert corpus_lint(file, ignore=["title"]).by_rule == {"duplicate": 1}
    with pytest.raises(StoryError, match="no rule called"):
        corpus_lint(file, ignore=["titel"])


@pytest.mark.parametrize(
    ("wrong", "answer", "broken"),
    [
        ("She hated kites.", 1, []),
        ("The dog flew away.", 2, []),
        ("The wind knocked her over.", "1.0", []),
        ("Peter ate his lunch.", 1, ["character"]),
        ("The shop was shut.", 1, ["character"]),
        ("Mia went  home!", 1, ["same-endings"]),
        ("Mia fell. She cried.", 1, ["sentences"]),
        ("", 1, ["sentences"]),
        ('Mia yelled "No!"', 3, ["answer", "quotation"]),
    ],
)
def test_the_rules_for_endings(tmp_path: Path, wrong: str, answer: object, broken: list[str]) -> None:
    assert rules(table(tmp_path / "cloze.csv", CLOZE, ["a", *KITE, wrong, answer])) == broken


def test_only_unanimous_pairs_pass_the_raters_filter(tmp_path: Path) -> None:
    scores = {  # For endings 1 and 2; the second is right.
        "good": ([0, 0, 0], [1, 1, 1]),
        "doubted": ([0, 0, 0], [1, 0, 1]),
        "senseless": ([-1, -1, -1], [1, 1, 1]),
        "swapped": ([1, 1, 1], [0, 0, 0]),
        "few": ([0, 0], [1, 1, 1]),
        "unrated": ([], []),
    }
    pairs = table(
        tmp_path / "cloze.csv", CLOZE, *([name, *KITE[:4], "She wept.", KITE[4], 2] for name in scores)
    )
    rated = ([name, end, score] for name in scores for end in (1, 2) for score in scores[name][end - 1])
    ratings = table(tmp_path / "ratings.csv", ["InputStoryid", "Ending", "Score"], *rated)
    result = corpus_lint(pairs, ratings=ratings, ignore=["duplicate"])
    assert result.kept == ("good",)
    assert {fault.story for fault in result.findings} == scores.keys() - {"good"}
    assert {side: length.mean_words for side, length in corpus_stats(pairs).ending_length.items()} == {
        "right": 3,
        "wrong": 2,
    }
    with pytest.raises(StoryError, match="a score -1, 0 or 1"):
        corpus_lint(pairs, ratings=table(ratings, ["InputStoryid", "ending", "score"], ["good", 1, 5]))


def test_copies_without_ids_titles_or_answers_are_read(tmp_path: Path) -> None:
    (story,) = load_corpus(table(tmp_path / "roc.csv", ROC[2:], KITE)).stories
    assert (story.id, story.title, story.sentences) == ("story 1", "", tuple(KITE))
    (row,) = load_corpus(table(tmp_path / "test.csv", CLOZE[:-1], ["a", *KITE, "She wept."])).stories
    assert (row.pair.endings, row.pair.right) == ((KITE[4], "She wept."), None)
    assert rules(tmp_path / "test.csv") == []


def test_the_commands_print_and_exit_by_their_findings(roc: Path) -> None:
    def run(*arguments: str) -> tuple[int, str]:
        result = CliRunner().invoke(app, ["corpus", *arguments, str(roc)], catch_exceptions=False)
        return result.exit_code, result.stdout

    assert run("lint") == (0, "Stories checked: 2. Findings: none.\n")
    assert "go (3), buy (2)" in run("stats")[1]
    assert json.loads(run("stats", "--json")[1])["title_ngrams"]["2"][0] == {"text": "a day", "count": 2}
    table(roc, ROC, ["\x1b[2Ja", "", *KITE])
    code, shown = run("lint")
    assert (code, shown.splitlines()[0]) == (1, "\\x1b[2Ja: title: The story has no title.")
    code, shown = run("lint", "--json")
    assert (code, json.loads(shown)["by_rule"]) == (1, {"title": 1})
