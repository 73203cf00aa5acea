"""Every method that `train` knows, from data to score."""

import json
import math
import shlex
import subprocess
import sys
import time

import pytest
import tiny
import torch
import toy_images
import toy_library
import toy_qa
import toy_stories
from commands import refusal, run, start
from PIL import Image
from safetensors.torch import load_file
from toy_aesop import write_aesop

import talewright
from talewright import StoryError, StoryWarning
from talewright.research.catalog import all_learners
from talewright.runtime.checkpoints import read_checkpoint

LEARNERS = list(all_learners())


@pytest.mark.parametrize("method", [each.name for each in LEARNERS if each.job == "perplexity"])
def test_more_tuning_lowers_perplexity(method, stories, writers, tmp_path):
    scores = []
    for steps in (1, 6):
        folder = tmp_path / str(steps)
        talewright.train(method, stories, folder, settings={"writer": str(writers["llama"]), "steps": steps})
        scores.append(talewright.evaluate("perplexity", method, stories, model=folder))
    assert scores[1].metrics["perplexity"] < scores[0].metrics["perplexity"]
    low, high = scores[1].intervals["perplexity"]
    assert low < scores[1].metrics["perplexity"] < high


@pytest.fixture(scope="session")
def lessons(stories, writers, tmp_path_factory):
    """For each method: data, settings, and a metric with the range that only learning could bring it into."""
    folder = tmp_path_factory.mktemp("lessons")
    cloze, books = toy_stories.write_cloze(folder / "cloze.csv"), toy_stories.write_books(folder / "books")
    dialogues = toy_stories.write_dialogues(folder / "dialogues.txt")
    encoder = str(tiny.write_encoder(folder / "encoder", toy_stories.WORDS))
    picker = {"encoder": encoder, "layers": 0, "steps": 25, "learning_rate": 0.01}
    small = {"width": 32, "layers": 1, "warmup_steps": 2, "learning_rate": 0.01, "batch_size": 16}
    right = ("accuracy", 0.9, 1)
    tuning = (stories, {"writer": str(writers["llama"]), "steps": 1}, "perplexity", 1, math.inf)
    lstm = {"width": 32, "steps": 60, "warmup_steps": 2, "learning_rate": 0.02, "vectors": False}
    continuing = {each.name: (cloze, lstm, "perplexity", 1, 2) for each in LEARNERS if each.job == "continue"}
    panels = write_aesop(folder / "aesop.json", 60)
    gru = {"width": 16, "steps": 40, "batch_size": 16, "warmup_steps": 2, "learning_rate": 0.03, "dropout": 0}
    gru |= {"vectors": False, "forgetting": 0, "trunk": str(tiny.write_trunk(folder / "trunk"))}
    infilling = {"writer": str(writers["gpt2"]), "steps": 20, "learning_rate": 0.01}
    photos, swin = toy_images.write_labelled(folder / "photos"), str(tiny.write_swin(folder / "swin"))
    eyes = {"writer": str(tiny.write_echo(folder / "echo")), "encoder": swin, "dropout": 0}
    eyes |= {"steps": 60, "learning_rate": 0.01, "patience": 99}
    farms, windows = toy_images.write_voc(folder / "farms"), toy_images.SMALL_OVERFEAT
    babi, clevr = toy_qa.write_babi(folder / "babi"), toy_qa.write_clevr(folder / "clevr")
    relating = {"g": "32,32", "f": "32", "lstm": 16, "kernels": "8,8,8,8", "batch_size": 32, "steps": 40}
    relating |= {"warmup_steps": 2, "learning_rate": 0.03, "small_steps": 0}
    sorting = relating | {"scenes": 400, "steps": 30, "small_steps": 2, "batch_size": 8, "g": "48,48"}
    asking = relating | {"generated": 0, "steps": 25, "batch_size": 56, "kernels": "4,4,4,4,4"}
    return (
        dict.fromkeys(("lora", "prefix", "prompt", "full"), tuning)
        | continuing
        | {
            ("illustrate", "aesop"): (panels, gru, "iou", 0.7, 1),
            ("illustrate", "unimodal"): (panels, gru, "iou", 0.4, 0.8),
            ("illustrate", "one-to-one"): (panels, gru, "iou", 0.4, 0.8),
            ("illustrate", "pixel"): (panels, gru, "iou", 0.4, 1),
            **{
                ("infill-text", name): (panels, gru, "rouge_l", 0.5, 1)
                for name in ("aesop", "one-to-one", "pixel")
            },
            ("infill-text", "unimodal"): (panels, infilling, "swapped_panels", 0.6, 1),
            "swin": (photos, {"start": swin, "steps": 80, "learning_rate": 0.03, "stages": 2}, *right),
            **dict.fromkeys(("frozen", "lm-tuned", "from-scratch"), (photos, eyes, "rouge_l", 0.8, 1)),
            "rcnn": (farms, toy_images.SMALL_RCNN, "map50", 0.8, 1),
            ("detect", "overfeat"): (farms, windows, "map50", 0.8, 1),
            ("localise", "overfeat"): (farms, windows, "top5", 0.7, 1),
            ("classify", "overfeat"): (photos, windows | {"batch_size": 16, "narrowing": 32}, *right),
            "blind": (photos, eyes, "distinct", 0.05, 0.2),
            "event2event": (cloze, lstm | {"vectors": True}, "perplexity", 1, 1.5),
            ("next-event", "counts"): (cloze, {}, "perplexity", 1, 1.5),
            "event2sentence": (cloze, lstm, "kept", 0.9, 1),
            "tuned": (cloze, picker, *right),
            "ending-only": (cloze, picker, *right),
            "dssm": (cloze, {"hidden": 32, "width": 16, "steps": 30, "learning_rate": 0.01}, *right),
            "chains-stories": (cloze, {}, *right),
            "chains-other": (cloze, {}, *right),
            "dorn": (cloze, small | {"steps": 60}, "kendall_tau", 0.8, 1),
            "continuity": (books, {"epochs": 30}, "found_pronoun", 0.7, 1),
            "counts": (dialogues, {}, "perplexity", 1.3, 3),
            **{("babi", name): (babi, relating, *right) for name in ("rn", "mlp")},
            **{
                ("sort-of-clevr", name): (None, sorting, "accuracy", 0.33, 1)
                for name in ("rn", "mlp", "rn-states", "mlp-states")
            },
            **{("clevr", name): (clevr, asking, *right) for name in ("rn", "mlp", "rn-pixels")},
            "question-only": (clevr, asking, "accuracy", 0.6, 0.7),
            **{("physics", name): (None, sorting, "all_links", 0.05, 0.2) for name in ("rn", "mlp")},
            "kprn": (
                toy_library.write_recbole(folder / "films"),
                toy_library.SMALL_KPRN,
                "hit@10_all",
                0.85,
                1,
            ),
            "dialogbert": (dialogues, small | {"steps": 120}, "perplexity", 1, 1.2),
        }
    )


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: f"{learner.job}-{learner.name}")
def test_a_method_trains_reloads_and_is_scored(learner, lessons, tmp_path):
    data, settings, metric, lowest, highest = (
        lessons.get((learner.job, learner.name)) or lessons[learner.name]
    )
    folder = tmp_path / "model"
    trained = talewright.train(learner.name, data, folder, job=learner.job, settings=settings)
    scope = toy_qa.SCOPES.get(learner.job, {})
    scored = talewright.evaluate(learner.job, learner.name, data, model=folder, **scope)
    assert lowest <= scored.metrics[metric] <= highest
    # These jobs have splits of their own, so there is nothing to leave out.
    is_split = learner.job in (*toy_qa.SCOPES, "recommend")
    assert is_split or scored.left_out >= trained.examples > scored.examples > 0

    (tmp_path / "again").mkdir()
    learner.save(learner.load(folder), tmp_path / "again")
    checkpoint = read_checkpoint(folder)
    assert checkpoint.result == trained
    assert not trained.steps or Image.open(folder / "loss.png").width > 300
    assert len({(folder / name).stat().st_mode for name in checkpoint.files}) == 1
    for file in folder.glob("*.safetensors"):
        torch.testing.assert_close(load_file(tmp_path / "again" / file.name), load_file(file), atol=0, rtol=0)

    if (folder / "model.json").exists():
        assert (tmp_path / "again/model.json").read_bytes() == (folder / "model.json").read_bytes()

    card = (folder / "README.md").read_text(encoding="utf-8")
    command = shlex.split(next(line for line in card.splitlines() if "talewright train" in line))
    told = dict(word.split("=", 1) for word in command if "=" in word)
    assert learner.settings.from_overrides(told).model_dump() == checkpoint.recipe.settings
    assert (
        learner.settings.from_overrides({"preset": "paper"}) != learner.settings()
        or learner.name == "continuity"
    )


def arguments(stories, folder, settings):
    changes = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    return ["train", "lora", "--data", str(stories), "-o", str(folder), "--json", *changes]


def weights(folder):
    return load_file(folder / "adapter_model.safetensors")


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(stories, writers, tmp_path):
    settings = {"writer": str(writers["gpt2"]), "steps": 12, "validate_every": 4, "dropout": 0.1}
    with start(*arguments(stories, tmp_path / "killed", settings)) as process:
        while not (tmp_path / "killed/checkpoint.json").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        process.kill()
    with pytest.warns(StoryWarning, match="has not finished"):
        read_checkpoint(tmp_path / "killed")
    talewright.train("lora", stories, tmp_path / "killed", settings=settings, resume=True)
    talewright.train("lora", stories, tmp_path / "whole", settings=settings)
    torch.testing.assert_close(weights(tmp_path / "killed"), weights(tmp_path / "whole"), atol=0, rtol=0)


def test_two_processes_reach_the_loss_of_one(stories, writers, tmp_path):
    # Seven to a batch share out unevenly, and an epoch's last batch leaves one process with nothing.
    settings = {"writer": str(writers["llama"]), "batch_size": 7, "epochs": 2, "held_out": 0.1}
    one = talewright.train("lora", stories, tmp_path / "one", settings=settings)
    assert one.examples % 7 == 1
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    command = [*launch, "--main_process_port", "0", "-m", "talewright"]
    done = subprocess.run(
        command + arguments(stories, tmp_path / "two", settings), capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["metrics"] == pytest.approx(one.metrics, abs=1e-5)
    assert done.stderr.count("This will take") == 1
    assert one.metrics["validation_loss"] < one.metrics["validation_loss_before"] - 0.1
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), atol=1e-4, rtol=0)


def test_eval_without_weights_says_how_to_train_some(stories):
    with pytest.raises(StoryError, match="talewright train prefix --data"):
        talewright.evaluate("perplexity", "prefix", stories)


def test_the_plain_install_gives_the_install_line(stories, tmp_path):
    result = run("tune", stories, "-o", tmp_path / "voice", before="sys.modules.update(torch=None)")
    assert 'pip install "talewright[models]"' in refusal(result)
