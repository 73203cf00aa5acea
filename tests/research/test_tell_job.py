import pytest

import talewright
from talewright.research.jobs.tell import book_metrics
from talewright.story import Character
from talewright.writing.brief import Brief

BRIEF = Brief("Mia loses her kite", pages=2, cast=(Character(id="mia", name="Mia"),))
FIRST = "A girl named Mia lost her kite."
PERFECT = {
    "pages_whole": (1, 1),
    "premise_kept": (1, 1),
    "cast_present": (1, 1),
    "pages_repeated": (0, 2),
    "grade_met": (1, 1),
}


@pytest.mark.parametrize(
    ("pages", "faults"),
    [
        ([FIRST, '"Got it!" she said.'], {}),
        ([FIRST, "She ran to"], {"pages_whole": (0, 1)}),
        ([FIRST, "and ran."], {"pages_whole": (0, 1)}),
        ([FIRST, "Mia lost her kite."], {"pages_repeated": (1, 2)}),
        ([FIRST, "There was a child called Mia."], {"pages_repeated": (1, 2)}),
        ([FIRST, "Meteorological circumstances deteriorated."], {"grade_met": (0, 1)}),
        (["A goat sat.", "It ran."], {"premise_kept": (0, 1), "cast_present": (0, 1)}),
    ],
)
def test_each_fault_moves_its_own_metric(pages, faults):
    assert book_metrics(pages, BRIEF) == PERFECT | faults


def test_the_held_out_half_of_a_table_is_scored(small_gguf, tmp_path):
    table = tmp_path / "premises.csv"
    table.write_text("Premise;Cast;Age;Pages\nA hen;;five;2\nA girl sings;Zoë: girl;4;2\n", encoding="utf-8")
    result = talewright.evaluate("tell", "one-shot", table, split="held-out", model=small_gguf)
    assert (result.examples, result.metrics["cast_present"]) == (1, 1)
    with pytest.raises(talewright.StoryError, match=r"Row 2: The age column .* whole number"):
        talewright.evaluate("tell", data=table, model=small_gguf)
