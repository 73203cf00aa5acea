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
from talewright.papers.overfeat.config import (
    NetworkConfig,
    OverFeatConfig,
    OverFeatEvalSettings,
    OverFeatSettings,
)
from talewright.papers.overfeat.losses import assign_targets
from talewright.papers.overfeat.model import (
    OverFeat,
    OverFeatNet,
    flatten_windows,
    match_distances,
    merge_boxes,
)
from talewright.papers.overfeat.train import choose_scales
from talewright.research.datasets.boxes import AnnotatedImage
from talewright.runtime.pixels import to_pixel_values
from talewright.vision.boxes import Annotation, best_iou, stack_boxes
from talewright.vision.methods import load_detector
from talewright.vision.pictures import Picture


def small_network(backbone, **changes):
    torch.manual_seed(0)
    return (
        OverFeatNet(NetworkConfig(backbone=backbone, width_divisor=32, **changes), 5, 1)
        .eval()
        .requires_grad_(False)
    )


@pytest.mark.parametrize(
    ("backbone", "window", "stride", "millions"), [("fast", 231, 32, 145), ("accurate", 221, 36, 144)]
)
def test_the_networks_have_the_papers_sizes(backbone, window, stride, millions):
    with torch.device("meta"):
        network = OverFeatNet(NetworkConfig(backbone=backbone), 1000, 0)
    assert (network.window_size, network.stride * network.classifier.pool) == (window, stride)
    assert sum(each.numel() for each in network.parameters()) // 10**6 == millions
    for side, places in ((window, 1), (window + stride - 1, 1), (window + stride, 2)):
        maps = network.features(torch.empty(1, 3, side, window, device="meta"))
        assert network.classifier(maps, fine_stride=False).shape == (1, 1000, places, 1)


@pytest.mark.parametrize("fine", [True, False])
@pytest.mark.parametrize("backbone", ["fast", "accurate"])
def test_dense_evaluation_equals_window_by_window(backbone, fine):
    network = small_network(backbone, padded=False)
    pixels = torch.randn(1, 3, network.window_size + 40, network.window_size + 75)
    for head in (network.classifier, network.regressor):
        dense = head(network.features(pixels), fine_stride=fine)
        windows = network.windows(dense, fine_stride=fine).astype(int)
        crops = torch.cat([pixels[..., top:bottom, left:right] for left, top, right, bottom in windows])
        values = max_pool2d(network.backbone(crops), head.pool).flatten(1)
        first, *rest = (each for each in head.modules() if isinstance(each, torch.nn.Conv2d))
        values = linear(values, first.weight.flatten(1), first.bias)
        for layer in rest:
            values = linear(values.relu(), layer.weight.flatten(1), layer.bias)
        assert len(windows) >= 6
        assert values.std(0).min() > 1e-3
        torch.testing.assert_close(flatten_windows(dense), values, atol=1e-5, rtol=0)


def test_fine_stride_interleaves_the_nine_offsets():
    head, maps = small_network("accurate").classifier, torch.randn(1, 32, 20, 23)
    fine = head(maps)
    assert fine.shape[2:] == (6, 9)
    for down, across in itertools.product(range(3), repeat=2):
        coarse = head(maps[..., down:, across:], fine_stride=False)
        torch.testing.assert_close(fine[..., down::3, across::3], coarse, atol=1e-5, rtol=0)


@pytest.mark.parametrize("seed", range(8))
def test_merging_equals_a_search_of_all_pairs_at_each_join(seed):
    rng = np.random.default_rng(seed)
    count = 5 * seed
    corners, confidences = rng.uniform(0, 30, (count, 2)), rng.uniform(0.1, 1, count)
    boxes = np.hstack([corners, corners + rng.uniform(15, 25, (count, 2))])
    plain = list(zip(boxes, confidences, strict=True))
    while pairs := [
        (match_distances(one[0][None], other[0][None]).item(), at, later)
        for (at, one), (later, other) in itertools.combinations(enumerate(plain), 2)
    ]:
        least, at, later = min(pairs)
        if least > 0.7:
            break
        (one, weight), (other, more) = plain[at], plain.pop(later)
        plain[at] = (weight * one + more * other) / (weight + more), weight + more
    ours = sorted(np.column_stack(merge_boxes(boxes, confidences, 0.7)).tolist())
    np.testing.assert_allclose(ours, sorted([*box, total] for box, total in plain))
    assert len(ours) < count or count < 10


def test_more_overlap_is_a_better_match():
    others = np.array([[0, 0, 10, 10], [5, 0, 15, 10], [20, 0, 30, 10]], float)
    assert match_distances(others[:1], others)[0].tolist() == [0, 1, 3]


def test_a_tall_object_belongs_to_the_window_of_its_area():
    windows = np.array([[0, 0, 64, 64], [64, 0, 128, 64]], float)
    matched = assign_targets(windows, np.array([[20, -16, 44, 80]], float), [2])
    assert (matched.ious.tolist(), matched.classes[0]) == ([1, 0], 2)
    assert assign_targets(windows, np.zeros((0, 4)), []).classes.tolist() == [-1, -1]


def test_scales_reach_a_rare_small_class(tmp_path):
    picture = Picture(toy_images.save(toy_images.blob_image("hen", 0).resize((96, 96)), tmp_path / "a.png"))
    objects = (*[Annotation("cow", (0, 0, 72, 72))] * 50, Annotation("bee", (0, 0, 18, 18)))
    assert choose_scales([AnnotatedImage(picture, objects, tmp_path)], OverFeatSettings()) == [
        1,
        1.414,
        2,
        2.828,
        4,
    ]


def test_classes_are_the_mean_of_each_views_best_window(tmp_path):
    torch.manual_seed(0)
    network_config = NetworkConfig(backbone=str(tiny.write_swin(tmp_path / "swin")), width_divisor=64)
    model = OverFeat(
        OverFeatConfig(
            job="classify", network=network_config, labels=tuple("abc"), scales=(2,), num_networks=2
        )
    )
    image = toy_images.farm(1)[0].resize((64, 64))
    picture, pixels = Picture(toy_images.save(image, tmp_path / "a.png")), to_pixel_values([image])
    for network in model.members:
        network.classifier.fc_pointwise[-1].weight.detach().mul_(30)
    bests = [
        network.classifier(network.features(each)).softmax(1).flatten(2).max(2).values
        for network in model.eval().members
        for each in (pixels, pixels.flip(3))
    ]
    for overrides, used in (({}, bests), ({"networks": 1}, bests[:2]), ({"flips": False}, bests[::2])):
        model.configure(OverFeatEvalSettings(**overrides))
        torch.testing.assert_close(model.predict_proba([picture]), sum(used) / sum(used).sum())
    with pytest.raises(StoryError, match="networks are 2"):
        model.configure(OverFeatEvalSettings(networks=3))


def test_two_networks_with_a_regressor_for_each_class_find_animals_in_a_large_photo(tmp_path):
    settings = toy_images.SMALL_OVERFEAT | {"networks": 2, "per_class": True, "held_out": 0, "steps": 80}
    talewright.train(
        "overfeat", toy_images.write_voc(tmp_path / "farms"), tmp_path / "model", settings=settings
    )
    weights = load_file(tmp_path / "model/model.safetensors")
    last = [weights[f"networks.{at}.regressor.fc_pointwise.5.bias"] for at in range(2)]
    assert len(last[0]) == 4 * len(toy_images.ANIMALS)
    assert not torch.equal(*last)
    image, objects = toy_images.farm("new")
    photo = Picture(toy_images.save(image.resize((1920, 1280)), tmp_path / "large.jpg"))
    gt_boxes = 20 * np.array([box for _, box in objects], float)

    def worst_iou(**overrides):
        found = load_detector("default", str(tmp_path / "model"), overrides).detect(photo)[: len(objects)]
        assert sorted(each.label for each in found) == sorted(label for label, _ in objects)
        return best_iou(gt_boxes, stack_boxes(found))[0].min()

    usual = worst_iou()
    assert min(usual, worst_iou(flips=True), worst_iou(networks=1)) > 0.65
    assert worst_iou(regression=False) < usual
