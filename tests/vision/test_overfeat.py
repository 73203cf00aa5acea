"""OverFeat's networks, fine stride, merging and voting, each beside a plain computation."""

import itertools

import numpy as np
import pytest
import tiny
import torch
import toy_images
from safetensors.torch import load_file
from torch.nn.functional import linear, max_pool2d

import talewright
from talewright import StoryError
from talewright.papers.overfeat.lessons import matches
from talewright.papers.overfeat.merging import merged, mismatches
from talewright.papers.overfeat.model import Config, Overfeat, by_window
from talewright.papers.overfeat.network import Network, Shape
from talewright.papers.overfeat.settings import OverfeatChoices, OverfeatSettings
from talewright.papers.overfeat.training import scales_for
from talewright.research.datasets.boxes import AnnotatedImage
from talewright.runtime.pixels import to_pixel_values
from talewright.vision.boxes import Annotation, best_iou, stack_boxes
from talewright.vision.methods import load_detector
from talewright.vision.pictures import Picture


def narrow(trunk, **changes):
    torch.manual_seed(0)
    return Network(Shape(trunk=trunk, narrowing=32, **changes), 5, 1).eval().requires_grad_(False)


@pytest.mark.parametrize(
    ("trunk", "window", "stride", "millions"), [("fast", 231, 32, 145), ("accurate", 221, 36, 144)]
)
def test_the_networks_have_the_papers_sizes(trunk, window, stride, millions):
    with torch.device("meta"):
        network = Network(Shape(trunk=trunk), 1000, 0)
    assert (network.window, network.step * network.classifier.pool) == (window, stride)
    assert sum(each.numel() for each in network.parameters()) // 10**6 == millions
    for side, places in ((window, 1), (window + stride - 1, 1), (window + stride, 2)):
        maps = network.maps(torch.empty(1, 3, side, window, device="meta"))
        assert network.classifier(maps, fine=False).shape == (1, 1000, places, 1)


@pytest.mark.parametrize("fine", [True, False])
@pytest.mark.parametrize("trunk", ["fast", "accurate"])
def test_dense_evaluation_equals_window_by_window(trunk, fine):
    network = narrow(trunk, padded=False)
    pixels = torch.randn(1, 3, network.window + 40, network.window + 75)
    for head in (network.classifier, network.regressor):
        dense = head(network.maps(pixels), fine=fine)
        windows = network.windows(dense, fine=fine).astype(int)
        crops = torch.cat([pixels[..., top:bottom, left:right] for left, top, right, bottom in windows])
        values = max_pool2d(network.trunk(crops), head.pool).flatten(1)
        first, *rest = (each for each in head.modules() if isinstance(each, torch.nn.Conv2d))
        values = linear(values, first.weight.flatten(1), first.bias)
        for layer in rest:
            values = linear(values.relu(), layer.weight.flatten(1), layer.bias)
        assert len(windows) >= 6
        assert values.std(0).min() > 1e-3
        torch.testing.assert_close(by_window(dense), values, atol=1e-5, rtol=0)


def test_fine_stride_interleaves_the_nine_offsets():
    head, maps = narrow("accurate").classifier, torch.randn(1, 32, 20, 23)
    fine = head(maps)
    assert fine.shape[2:] == (6, 9)
    for down, across in itertools.product(range(3), repeat=2):
        coarse = head(maps[..., down:, across:], fine=False)
        torch.testing.assert_close(fine[..., down::3, across::3], coarse, atol=1e-5, rtol=0)


@pytest.mark.parametrize("seed", range(8))
def test_merging_equals_a_search_of_all_pairs_at_each_join(seed):
    chance = np.random.default_rng(seed)
    count = 5 * seed
    corners, confidences = chance.uniform(0, 30, (count, 2)), chance.uniform(0.1, 1, count)
    boxes = np.hstack([corners, corners + chance.uniform(15, 25, (count, 2))])
    plain = list(zip(boxes, confidences, strict=True))
    while pairs := [
        (mismatches(one[0][None], other[0][None]).item(), at, later)
        for (at, one), (later, other) in itertools.combinations(enumerate(plain), 2)
    ]:
        least, at, later = min(pairs)
        if least > 0.7:
            break
        (one, weight), (other, more) = plain[at], plain.pop(later)
        plain[at] = (weight * one + more * other) / (weight + more), weight + more
    ours = sorted(np.column_stack(merged(boxes, confidences, 0.7)).tolist())
    np.testing.assert_allclose(ours, sorted([*box, total] for box, total in plain))
    assert len(ours) < count or count < 10


def test_more_overlap_is_a_better_match():
    others = np.array([[0, 0, 10, 10], [5, 0, 15, 10], [20, 0, 30, 10]], float)
    assert mismatches(others[:1], others)[0].tolist() == [0, 1, 3]


def test_a_tall_thing_belongs_to_the_window_of_its_area():
    windows = np.array([[0, 0, 64, 64], [64, 0, 128, 64]], float)
    matched = matches(windows, np.array([[20, -16, 44, 80]], float), [2])
    assert (matched.overlaps.tolist(), matched.classes[0]) == ([1, 0], 2)
    assert matches(windows, np.zeros((0, 4)), []).classes.tolist() == [-1, -1]


def test_scales_reach_a_rare_small_class(tmp_path):
    picture = Picture(toy_images.save(toy_images.blob_image("hen", 0).resize((96, 96)), tmp_path / "a.png"))
    things = (*[Annotation("cow", (0, 0, 72, 72))] * 50, Annotation("bee", (0, 0, 18, 18)))
    assert scales_for([AnnotatedImage(picture, things, tmp_path)], OverfeatSettings()) == [
        1,
        1.414,
        2,
        2.828,
        4,
    ]


def test_classes_are_the_mean_of_each_looks_best_window(tmp_path):
    torch.manual_seed(0)
    shape = Shape(trunk=str(tiny.write_swin(tmp_path / "swin")), narrowing=64)
    model = Overfeat(Config(job="classify", shape=shape, labels=tuple("abc"), scales=(2,), networks=2))
    image = toy_images.farm(1)[0].resize((64, 64))
    picture, pixels = Picture(toy_images.save(image, tmp_path / "a.png")), to_pixel_values([image])
    for network in model.members:
        network.classifier.rest[-1].weight.detach().mul_(30)
    bests = [
        network.classifier(network.maps(each)).softmax(1).flatten(2).max(2).values
        for network in model.eval().members
        for each in (pixels, pixels.flip(3))
    ]
    for choices, used in (({}, bests), ({"networks": 1}, bests[:2]), ({"flips": False}, bests[::2])):
        model.choose(OverfeatChoices(**choices))
        torch.testing.assert_close(model.chances([picture]), sum(used) / sum(used).sum())
    with pytest.raises(StoryError, match="networks are 2"):
        model.choose(OverfeatChoices(networks=3))


def test_two_networks_with_a_regressor_for_each_class_find_animals_in_a_large_photo(tmp_path):
    settings = toy_images.SMALL_OVERFEAT | {"networks": 2, "per_class": True, "held_out": 0, "steps": 80}
    talewright.train(
        "overfeat", toy_images.write_voc(tmp_path / "farms"), tmp_path / "model", settings=settings
    )
    weights = load_file(tmp_path / "model/model.safetensors")
    last = [weights[f"networks.{at}.regressor.rest.5.bias"] for at in range(2)]
    assert len(last[0]) == 4 * len(toy_images.ANIMALS)
    assert not torch.equal(*last)
    image, things = toy_images.farm("new")
    photo = Picture(toy_images.save(image.resize((1920, 1280)), tmp_path / "large.jpg"))
    truths = 20 * np.array([box for _, box in things], float)

    def fit(**choices):
        found = load_detector("default", str(tmp_path / "model"), choices).find(photo)[: len(things)]
        assert sorted(each.label for each in found) == sorted(label for label, _ in things)
        return best_iou(truths, stack_boxes(found))[0].min()

    usual = fit()
    assert min(usual, fit(flips=True), fit(networks=1)) > 0.65
    assert fit(regression=False) < usual
