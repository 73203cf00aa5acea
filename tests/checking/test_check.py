"""`check` with its shipped detectors, on stories that they were not trained on."""

import json
import random

import openpyxl
import pytest
from commands import FIXTURES, refusal, run
from toy_stories import write_draft
from typer.testing import CliRunner

import talewright
from talewright import StoryError, StoryWarning
from talewright.checking.sequence import find_repeated_pages
from talewright.cli import app
from talewright.research.jobs.faults import FAULTS, plant

KITE = (
    "Once upon a time there was a girl named Mia. She had a red kite.",
    "One windy day Mia took her kite to the beach. She ran along the sand.",
    "The wind pulled hard. Mia held the string with both her hands.",
    "Snap! The string broke. Mia watched her kite fly over the rocks, and she began to cry.",
    "Mia climbed the rocks. She looked everywhere for her kite.",
    "At last Mia saw the kite in a bush. She pulled it free.",
    "Mia tied a new string to her kite. She flew it all the way home.",
)
BAKER = (
    "There was once a baker called Omar. He baked bread for the whole town.",
    "One night the oven went cold. Omar had no wood, and he could not bake.",
    "Omar knocked on every door. He asked for one log at each.",
    "Soon the oven was hot again. Omar gave everyone a loaf of his bread.",
)


def changed(index, text):
    return (*KITE[:index], text, *KITE[index + 1 :])


@pytest.fixture
def check(tmp_path):
    return lambda pages, **options: talewright.check(write_draft(tmp_path / "story.md", pages), **options)


@pytest.mark.parametrize("pages", [KITE, BAKER, KITE[:1], ("Hello.",), ("…", "!")])
def test_a_sound_story_of_any_length_is_left_alone(pages, check):
    report = check(pages)
    assert (report.findings, report.method) == ((), "continuity")
    assert 0 < report.score <= 1


@pytest.mark.parametrize(
    ("pages", "page", "kind", "words", "remedy"),
    [
        (changed(4, KITE[4].replace("Mia", "Lucy")), 5, "name", "Lucy", "“Mia”"),
        (changed(2, KITE[2].replace("Mia", "Maia")), 3, "name", "Maia", "“Mia”"),
        (changed(5, KITE[5].replace("She", "He")), 6, "pronoun", "He", "“She”"),
        (changed(2, KITE[2].replace("her", "his")), 3, "pronoun", "his", "“her”"),
        (changed(4, KITE[4] + " Gregor dropped his paintbrush."), 5, "stranger", "Gregor", "who Gregor is"),
        ((*KITE[:5], KITE[1], *KITE[5:]), 6, "repeat", "One windy day", "Take one"),
        ((*KITE[:3], BAKER[1], *KITE[3:]), 4, "foreign", "One night", "Take it out"),
        ((*KITE[1:3], KITE[0], *KITE[3:]), 3, "order", "Once upon a time", "front"),
        (changed(6, BAKER[3]), 7, "ending", "Soon the oven", "characters"),
    ],
)
def test_a_fault_is_found_with_its_page_words_and_remedy(pages, page, kind, words, remedy, check):
    report = check(pages)
    (finding,) = report.findings
    assert (finding.page, finding.kind) == (page, kind)
    assert finding.words.startswith(words)
    assert finding.words in pages[page - 1]
    assert words in finding.message
    assert remedy in finding.remedy
    assert report.score < check(KITE).score


def test_someone_who_is_introduced_and_a_refrain_are_no_faults(check):
    helped = changed(
        4, "Mia climbed the rocks. A boy named Sam came to help her. He looked for the kite too."
    )
    assert check(helped).findings == ()
    refrain = "Fly, little kite, fly!"
    assert check((*KITE[:2], refrain, *KITE[2:4], refrain, *KITE[4:], refrain)).findings == ()


@pytest.mark.filterwarnings("error::talewright.StoryWarning")  # It must be taken for English.
def test_a_story_of_200_pages_is_checked_to_its_end(check):
    rng = random.Random(0)
    things = ["shell", "crab", "stone", "feather", "boat", "bucket", "gull", "net"]
    pages = [KITE[0], *(f"Mia saw a {rng.choice(things)} at step {number}." for number in range(198))]
    # Only a stretch that has a pronoun is read by the language model, which is slow.
    pages[-1] += " She flew her kite over it."
    findings = check([*pages, pages[50]]).findings
    assert [(each.page, each.kind) for each in findings] == [(200, "repeat")]


def test_hard_words_go_by_age_and_leave_the_score_alone(check):
    pages = changed(2, "The enormous wind pulled relentlessly. Mia held the string with both her hands.")
    (finding,) = check(pages, age=4).findings
    assert (finding.page, finding.kind) == (3, "hard-word")
    assert "relentlessly" in finding.words
    assert check(pages, age=14).findings == ()
    assert check(pages, age=4).score == check(pages).score


def test_a_short_bookish_word_is_hard_and_a_long_one_that_can_be_pointed_at_is_not(check):
    (finding,) = check(["The morose caterpillar rode on a soggy strawberry."], age=4).findings
    assert finding.words == "morose"


def test_a_slip_within_the_only_page_is_found(tmp_path):
    draft = tmp_path / "story.txt"
    draft.write_text("Page 1: " + " ".join(changed(4, KITE[4].replace("Mia", "Maia"))), encoding="utf-8")
    assert [(each.page, each.words) for each in talewright.check(draft).findings] == [(1, "Maia")]


def test_a_changed_name_is_traced_to_the_hero_and_not_to_her_dog(check):
    pages = [
        "Mia had a red kite. She took it to the park with her dog, Biscuit.",
        *KITE[2:4],
        "Biscuit barked and barked. A kind gardener came over with a ladder.",
        "The gardener climbed up and got the kite. Lucy clapped her hands.",
        "Lucy said thank you. Then she walked home with Biscuit and her red kite.",
    ]
    (finding,) = check(pages).findings
    assert "write “Mia”" in finding.remedy


def test_closing_words_cost_nothing_and_a_memory_is_no_opening(check):
    assert check((*KITE, "The End")).score == check(KITE).score
    assert check(changed(2, f"Long ago, this beach had been a field. {KITE[2]}")).findings == ()


def test_the_faults_job_uses_the_shipped_detectors_and_no_model_of_another_job(tmp_path):
    for name, pages in (("Kite", KITE), ("Baker", BAKER)):
        write_draft(tmp_path / f"{name}.md", pages, name)
    metrics = talewright.evaluate("faults", data=tmp_path).metrics
    assert (metrics["false_alarms"], metrics["found_repeat"]) == (0, 1)
    with pytest.raises(StoryError, match="trained for the order job, not for faults"):
        talewright.evaluate("faults", data=tmp_path, model=FIXTURES / "checkpoints-1/dorn")


@pytest.mark.parametrize("name", ["lines.txt", "commas.csv", "sheet.xlsx"])
def test_a_word_list_allows_its_words_their_regular_endings_and_names(name, check, tmp_path):
    known = ["The", "dog", "HOP", "to", "a", "pond", "don’t"]
    if name.endswith("xlsx"):
        book = openpyxl.Workbook()
        book.active.append(known)
        book.save(tmp_path / name)
    else:
        (tmp_path / name).write_text(("\r\n" if "lines" in name else "; ").join(known), encoding="utf-8-sig")
    pages = ["Zoë hopped to the pond.", "The dogs don't hop to Zoë's puddle.", "A puddle, a pond."]
    findings = check(pages, words=tmp_path / name).findings
    assert [(each.page, each.kind, each.words) for each in findings] == [(2, "word-list", "puddle")]


def test_a_book_gives_its_own_age_and_cast(tmp_path):
    pages = changed(2, "The wind pulled relentlessly. Mia held the string with both her hands.")
    draft = write_draft(tmp_path / "story.md", pages)
    talewright.illustrate(draft, tmp_path / "book", age=4, cast=["Mia: girl"])
    assert [(each.page, each.kind) for each in talewright.check(tmp_path / "book").findings] == [
        (3, "hard-word")
    ]


def test_another_language_is_only_checked_for_repeats(check):
    pages = ["El perro corre por la casa y no quiere comer.", "La niña está en el jardín con su madre."]
    with pytest.warns(StoryWarning, match="not seem to be English"):
        report = check([*pages, pages[0]])
    assert [(each.page, each.kind) for each in report.findings] == [(3, "repeat")]
    assert report.score == 0.5 * 0.75


def test_the_command_needs_no_torch_and_exits_with_1_on_a_finding(tmp_path):
    plain = "sys.modules.update(torch=None, llama_cpp=None)"
    draft = write_draft(tmp_path / "story.md", (*KITE[:3], KITE[1]))
    result = run("check", draft, "--json", before=plain)
    report = json.loads(result.stdout)
    assert (result.returncode, result.stderr) == (1, "")
    assert [(each["page"], each["kind"]) for each in report["findings"]] == [(4, "repeat")]
    assert "repeats page 2" in report["findings"][0]["message"]
    result = CliRunner().invoke(app, ["check", str(write_draft(draft, KITE[:3]))])
    assert (result.exit_code, result.stdout[:13]) == (0, "Nothing found")
    assert 'pip install "talewright[models]"' in refusal(run("check", draft, "--method", "nli", before=plain))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "Choose from: continuity"),
        ({"age": 0}, "--age from 1"),
        ({"model": "x"}, "--method nli"),
        ({"words": "none.txt"}, "none.txt"),
    ],
)
def test_a_wrong_option_is_refused(options, message, check):
    with pytest.raises(StoryError, match=message):
        check(KITE, **options)


def test_entailment_finds_an_ending_that_contradicts_the_story(check):
    options = {"method": "nli", "model": "cross-encoder/nli-deberta-v3-base"}
    sound, wrong = (check(pages, **options) for pages in (KITE, changed(6, "Mia never found her kite.")))
    assert sound.findings == ()
    assert [(each.page, each.kind) for each in wrong.findings] == [(7, "ending")]
    assert wrong.score < sound.score


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_leaves_the_pages_before_it_and_changes_its_own(fault):
    for seed in range(15):
        pages, faulty = plant(fault, KITE, [BAKER], seed)
        assert pages != KITE
        assert pages[faulty : faulty + 1] != KITE[faulty : faulty + 1]
        assert fault == "order" or pages[:faulty] == KITE[:faulty]


def test_a_repeat_is_found_whatever_its_case_spacing_and_marks():
    again = KITE[2].upper().replace(".", "!").replace(" ", "\n")
    assert [each.page for each in find_repeated_pages([*KITE, again])] == [8]
