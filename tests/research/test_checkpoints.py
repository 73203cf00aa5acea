"""Saving and loading checkpoints: atomic writes, damaged files, and the migration from format 1."""

import itertools
import json
import os
import re
import shutil
from pathlib import Path

import pytest
import torch
from commands import FIXTURES
from safetensors.torch import load_file, save_file

import talewright
from talewright import StoryError
from talewright.research.catalog import all_learners
from talewright.runtime.checkpoints import FORMAT, SHIPPED, read_checkpoint, write_checkpoint
from talewright.runtime.migrations import Migration

STORED = FIXTURES / "checkpoints-1"


def write(folder, name, steps):
    stored = read_checkpoint(STORED / "lora")
    checkpoint = stored.model_copy(update={"result": stored.result.model_copy(update={"steps": steps})})

    def save(scratch):
        for each in (name, "both.json"):
            (scratch / each).write_text(str(steps), encoding="utf-8")

    write_checkpoint(folder, checkpoint, save)


def state(folder):
    steps = read_checkpoint(folder).result.steps
    files = set(folder.glob("*.json")) - {folder / "checkpoint.json"}
    return steps, {file.name: file.read_text(encoding="utf-8") for file in files}


def test_a_kill_at_any_point_of_saving_leaves_the_old_checkpoint_or_the_new(tmp_path, monkeypatch):
    folder, moments = tmp_path / "model", itertools.count()
    write(folder, "old.json", 1)

    def copying_first(operation):
        def copy_then(*arguments, **options):
            shutil.copytree(folder, tmp_path / f"killed-{next(moments)}")
            return operation(*arguments, **options)

        return copy_then

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(Path, name, copying_first(getattr(Path, name)))
        write(folder, "new.json", 2)
    old, new = (1, {"old.json": "1", "both.json": "1"}), (2, {"new.json": "2", "both.json": "2"})
    states = [state(tmp_path / f"killed-{moment}") for moment in range(next(moments))]
    assert states == [old] + [new] * 6
    assert state(folder) == new


@pytest.mark.skipif(os.name == "nt", reason="It limits the size of files with setrlimit.")
def test_a_full_disk_leaves_the_old_checkpoint_and_no_scratch_files(tmp_path):
    import resource

    write(tmp_path, "old.json", 1)
    before, limits = (state(tmp_path), set(tmp_path.iterdir())), resource.getrlimit(resource.RLIMIT_FSIZE)

    def save(scratch):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            save_file({"weight": torch.zeros(1000)}, scratch / "model.safetensors")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    with pytest.raises(StoryError, match=r"Cannot write to .*free space"):
        write_checkpoint(tmp_path, read_checkpoint(tmp_path), save)
    assert (state(tmp_path), set(tmp_path.iterdir())) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "cut off or damaged"),
        (lambda text: text.replace('"format": 1', '"format": 3'), "format 3.*Upgrade"),
        (lambda text: text.replace('"trained_on"', '"other"'), "damaged: at trained_on"),
        (lambda text: text.replace('"README.md"', '"../README.md"'), "damaged: at files"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_refused(change, message, tmp_path):
    text = (STORED / "lora/checkpoint.json").read_text(encoding="utf-8")
    (tmp_path / "checkpoint.json").write_text(change(text), encoding="utf-8")
    with pytest.raises(StoryError, match=message):
        read_checkpoint(tmp_path)


@pytest.mark.parametrize("method", ["lora", "prefix", "prompt", "full"])
def test_checkpoints_of_format_1_still_score_what_peft_did(method, monkeypatch):
    monkeypatch.chdir(STORED)
    result = talewright.evaluate("perplexity", data="story.md", model=method)
    expected = json.loads(Path("perplexities.json").read_text(encoding="utf-8"))[method]
    assert (result.method, result.metrics["perplexity"]) == (method, pytest.approx(expected, rel=1e-4))


def test_a_migration_renames_whole_parts_by_their_old_names():
    migration = Migration(
        weights={"ask": "qkv", "block.mix": "block.proj", "a": "b", "b": "a"},
        config={"shape": "sizes", "shape.wide": "width", "rows.n": "count"},
        settings={"n": "size"},
    )
    weights = dict.fromkeys(["0.ask.weight", "0.task.weight", "block.mix.bias", "mix.bias", "a.b"])
    expected = ["0.qkv.weight", "0.task.weight", "block.proj.bias", "mix.bias", "b.a"]
    assert list(migration.rename_weights(weights)) == expected
    config = {"shape": {"wide": 8, "n": 1}, "wide": 2, "rows": [{"n": 3}]}
    expected = {"sizes": {"width": 8, "n": 1}, "wide": 2, "rows": [{"count": 3}]}
    assert migration.rename_config(config) == expected
    assert migration.rename_settings({"n": 1, "wide": 2}) == {"size": 1, "wide": 2}


def test_format_1_loads_unchanged_on_disk_and_round_trips_as_format_2(tmp_path):
    learner = next(each for each in all_learners() if (each.job, each.name) == ("clevr", "rn-pixels"))
    old, new = shutil.copytree(STORED / "clevr-rn-pixels", tmp_path / "old"), tmp_path / "new"
    before = {file.name: file.read_bytes() for file in old.iterdir()}
    model, stored = learner.load(old), load_file(old / "model.safetensors")
    assert {file.name: file.read_bytes() for file in old.iterdir()} == before
    assert torch.equal(model.head.g[0].weight.cpu(), stored["relate.g.0.weight"].float())

    manifest = read_checkpoint(old).model_copy(update={"format": FORMAT})
    write_checkpoint(new, manifest, lambda folder: learner.save(model, folder))
    assert (read_checkpoint(old).format, read_checkpoint(new).format) == (1, 2)
    assert "head.g.0.weight" in load_file(new / "model.safetensors")
    torch.testing.assert_close(learner.load(new).state_dict(), model.state_dict(), atol=0, rtol=0)

    # Only format 1 is migrated.
    shutil.copy(old / "model.safetensors", new)
    with pytest.raises(StoryError, match="missing, spare or of another size"):
        learner.load(new)


@pytest.mark.parametrize("folder", sorted(SHIPPED.glob("*/*/")), ids=lambda f: f"{f.parent.name}-{f.name}")
def test_a_shipped_checkpoint_loads_and_holds_no_training_log(folder):
    checkpoint = read_checkpoint(folder)
    assert {file.name for file in folder.iterdir()} == {*checkpoint.files, "checkpoint.json"}
    assert not {"log.jsonl", "loss.png"} & {*checkpoint.files}
    key = checkpoint.recipe.job, checkpoint.recipe.method
    learner = next(each for each in all_learners() if (each.job, each.name) == key)
    learner.load(folder)
    card = (folder / "README.md").read_text(encoding="utf-8")
    command = dict(re.findall(r"--set (\w+)=(\S*)", card))
    assert learner.settings.from_overrides(command) == learner.settings.from_overrides(
        checkpoint.recipe.settings
    )
