"""Checkpoints of format 1, as they were saved, must still give the scores that they gave then."""

import json
import shutil

import errands
import pytest
from commands import FIXTURES

import talewright
from talewright.jobs import all_learners

STORED = FIXTURES / "checkpoints-1"
WRITE_DATA = {
    "cloze": errands.write_cloze,
    "order": errands.write_cloze,
    "faults": errands.write_books,
    "dialogue": errands.write_dialogues,
}


@pytest.mark.parametrize(
    "learner", [each for each in all_learners() if each.job != "perplexity"], ids=lambda each: each.name
)
def test_a_stored_model_scores_as_it_did(learner, tmp_path, monkeypatch):
    monkeypatch.chdir(STORED)  # Those that were tuned name their encoder by a path from here.
    wanted = json.loads((STORED / "scores.json").read_text(encoding="utf-8"))[learner.name]
    folder = shutil.copytree(learner.name, tmp_path / "model")
    data = WRITE_DATA[learner.job](tmp_path / wanted["data"])
    scored = talewright.evaluate(learner.job, data=data, model=folder)
    assert (scored.method, scored.left_out) == (learner.name, wanted["left_out"])
    assert {name: scored.metrics[name] for name in wanted["metrics"]} == pytest.approx(
        wanted["metrics"], 1e-3
    )
