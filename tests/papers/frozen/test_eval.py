"""Episodes, VQA's accuracy, and the jobs that score them."""

import itertools
import json
from collections import Counter
from pathlib import Path

import pytest
import tiny
import torch
import toy_images
import transformers
from commands import refusal, run
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

import talewright
from talewright import StoryError
from talewright.papers.frozen import inference
from talewright.papers.frozen.config import FewShotSettings
from talewright.papers.frozen.data import classification_episodes, fast_vqa_episodes
from talewright.papers.frozen.inference import Completion, FrozenAnswerer
from talewright.research.datasets.boxes import read_boxes
from talewright.research.metrics.text import normalise_answer, vqa_accuracies
from talewright.vision.features import ImageEmbedder
from talewright.vision.few_shot import FEW_SHOT_METHODS, class_scores
from talewright.vision.pictures import LabelledImage, Picture

# Each photo has two boxes of its class.
CROPS = [
    LabelledImage(Picture(Path(f"{label}/{photo}"), (0, 0, 1, side)), label)
    for label, photo, side in itertools.product("abcdef", range(5), (1, 2))
]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("few-shot")
    photos, swin = toy_images.write_labelled(folder / "photos"), tiny.write_swin(folder / "swin")
    overrides = {
        "writer": str(tiny.write_writer("llama", folder / "llama")),
        "encoder": str(swin),
        "steps": 3,
    }
    talewright.train("frozen", photos, folder / "frozen", settings=overrides | {"held_out": 0.7})
    return folder


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(2, 6), st.integers(1, 4), st.integers(1, 3), st.integers(0, 99))
def test_an_episode_has_its_ways_shots_and_repeats_and_never_shows_the_answer(ways, shots, repeats, seed):
    overrides = {"ways": ways, "inner_shots": shots, "repeats": repeats, "seed": seed, "episodes": 5}
    nonsense, real = (
        classification_episodes(CROPS, FewShotSettings(task=t, **overrides))
        for t in ("open-ended", "real-name")
    )
    for episode, twin in zip(nonsense, real, strict=True):
        photos = Counter(each.picture.file for each in episode.supports)
        assert list(photos.values()) == [repeats] * (ways * shots)
        assert episode.query.file not in photos
        meanings = {(each.label, each.picture.file.parent.name) for each in episode.supports}
        assert len(meanings) == len(episode.names) == ways
        assert (episode.answer, episode.query.file.parent.name) in meanings
        assert (twin.query, twin.answer) == (episode.query, episode.query.file.parent.name)


def test_neither_a_name_nor_its_place_gives_the_answer_away():
    episodes = classification_episodes(CROPS, FewShotSettings(ways=2, inner_shots=1, episodes=2000))
    assert sum(each.answer == "dax" for each in episodes) == pytest.approx(1000, abs=80)
    assert sum(each.answer == each.supports[-1].label for each in episodes) == pytest.approx(1000, abs=80)


def test_questions_from_boxes_have_true_answers_and_supports_from_other_photos(tmp_path):
    scenes = read_boxes(toy_images.write_coco(tmp_path))["validation"]
    episodes = fast_vqa_episodes(scenes, FewShotSettings(task="real-fast-vqa", inner_shots=2))
    assert len(episodes) == 6 * 3
    for episode in episodes:
        hen_is = [
            "smaller",
            "higher up",
            "on the right" if int(episode.query.file.stem) % 2 else "on the left",
        ]
        assert episode.answer == ("hen" if episode.question[9:].partition(",")[0] in hen_is else "frog")
        assert len(episode.supports) == 4
        assert episode.query.file not in {each.picture.file for each in episode.supports}
    hidden = fast_vqa_episodes(scenes, FewShotSettings(task="fast-vqa", inner_shots=2))
    assert all("dax" in each.question and "hen" not in each.question for each in hidden)


def test_each_way_of_comparing_follows_its_own_rule():
    supports = torch.tensor([[1.0, 0], [0, 5], [4, 3]])
    asked, names = torch.tensor([[3.0, 0], [1, 1]]), ["wide", "wide", "narrow"]
    assert class_scores("nearest", supports, names, asked)["wide"].tolist() == pytest.approx([1, 0.5**0.5])
    assert class_scores("prototypes", supports, names, asked)["wide"].tolist() == pytest.approx([0.5**0.5, 1])
    assert class_scores("prototypes", supports, names, asked)["narrow"][0] == pytest.approx(0.8)


@pytest.mark.parametrize("method", FEW_SHOT_METHODS)
def test_features_tell_the_animals_apart(home, method):
    overrides = {"ways": 3, "episodes": 40}
    scored = talewright.evaluate("few-shot", method, home / "photos", model=home / "swin", settings=overrides)
    assert scored.metrics["accuracy"] > 0.75
    assert (scored.examples, scored.metrics["chance"]) == (40, 0.3333)


@pytest.mark.parametrize(
    ("said", "ended", "right"), [("{}.", True, 1), ("{}", False, 0), ("{} dog.", True, 0)]
)
def test_only_the_exact_name_and_an_end_count(home, monkeypatch, said, ended, right):
    def oracle(model, prompt, names):
        return Completion(said.format(prompt[-2].file.parent.name), ended), prompt[-2].file.parent.name

    monkeypatch.setattr(inference, "generate_and_choose", oracle)
    overrides = {"task": "real-name", "ways": 2, "inner_shots": 1}
    scored = talewright.evaluate(
        "few-shot", data=home / "photos", model=home / "frozen", settings=overrides, limit=9
    )
    assert scored.metrics == {"accuracy": right, "gave_a_name": right, "forced_choice": 1, "chance": 0.5}
    assert (scored.method, scored.examples) == ("frozen", 9)
    assert scored.left_out > 0


def test_fast_vqa_runs_from_the_command_line(home, tmp_path):
    command = [
        "eval",
        "few-shot",
        "--data",
        toy_images.write_coco(tmp_path),
        "--set",
        "task=fast-vqa",
        "--json",
    ]
    scored = json.loads(run(*command, "--model", home / "frozen", "--set", "inner-shots=1").stdout)
    low, high = scored["intervals"]["forced_choice"]
    assert (scored["examples"], scored["metrics"]["chance"]) == (18, 0.5)
    assert low <= scored["metrics"]["forced_choice"] <= high
    assert "has no settings" in refusal(run("eval", "caption", "--set", "ways=2"))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({}, "5 ways need as many labels with 4 photos each, and the data has 3"),
        ({"ways": 1}, 'ways cannot be "1"'),
        ({"shots": 1}, "Choose from: .*inner_shots"),
        ({"task": "fast-vqa"}, "cannot read a question"),
    ],
)
def test_an_episode_that_cannot_be_made_is_refused(home, overrides, message):
    with pytest.raises(StoryError, match=message):
        talewright.evaluate("few-shot", data=home / "photos", settings=overrides)


@pytest.mark.parametrize(
    ("answer", "form"),
    [
        ("The Two dogs.", "2 dogs"),
        ("none", "0"),
        ("1,000", "1000"),
        ("2.5 m.", "2.5 m"),
        ("black/white", "black white"),
        ("T-shirt", "t shirt"),
        ("t-shirt - red", "tshirt red"),
        ("Dont\tknow!", "don't know"),
        ("couldnt've", "couldn't've"),
        ("10:30", "10:30"),
        ("man's well", "man's well"),
    ],
)
def test_answers_take_the_official_normal_form(answer, form):
    assert normalise_answer(answer) == form


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.sampled_from(["red", "blue", "pink", "green"]), min_size=10, max_size=10))
def test_an_answers_credit_is_its_mean_over_each_nine_people(answers):
    for answer, credit in vqa_accuracies(answers).items():
        nines = itertools.combinations(answers, 9)
        assert credit == pytest.approx(sum(min(nine.count(answer) / 3, 1) for nine in nines) / 10)


def test_vqa_scores_by_kind_and_takes_its_shots_from_other_photos(home, tmp_path, monkeypatch):
    asked = [
        (toy_images.blob_image("hen", 50), "How many?", "number", ["2"] * 8 + ["3"] * 2),
        (toy_images.blob_image("frog", 50), "How many?", "number", ["3"] * 9 + ["two"]),
        (toy_images.blob_image("goat", 50), "Is it red?", "yes/no", ["no"] * 10),
    ]
    data, seen, answers = toy_images.write_vqa(tmp_path, asked), [], FrozenAnswerer.answer_prompts
    monkeypatch.setattr(
        FrozenAnswerer,
        "answer_prompts",
        lambda self, prompts: seen.extend(prompts) or ["Two."] * len(answers(self, prompts)),
    )
    scored = talewright.evaluate("vqa", data=data, model=home / "frozen", settings={"shots": 2})
    expected = {"accuracy": 1.3 / 3, "number": 0.65, "yes_no": 0, "chance": 1.6 / 3}
    assert scored.metrics == pytest.approx(expected, abs=1e-4)
    assert [len({part for part in prompt if isinstance(part, Picture)}) for prompt in seen] == [3, 3, 3]
    with pytest.raises(StoryError, match="only 2 questions about other photos"):
        talewright.evaluate("vqa", data=data, model=home / "frozen", settings={"shots": 3})


def test_a_dino_that_lacks_a_weight_is_refused(tmp_path):
    config = transformers.Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1)
    transformers.Dinov2Model(config).save_pretrained(tmp_path)
    assert ImageEmbedder(str(tmp_path)).dim == 8
    weights = {name: each.clone() for name, each in load_file(tmp_path / "model.safetensors").items()}
    del weights["layernorm.bias"]
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(StoryError, match="lacks the weight layernorm"):
        ImageEmbedder(str(tmp_path))
