"""`train rcnn`: fine-tune the trunk, cache its features, and fit the SVMs and the box regressors."""

import zlib
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import torch

from talewright.papers.rcnn.linear import (
    NEAR_ENOUGH_TO_SHIFT,
    Line,
    Pool,
    Reader,
    Rows,
    fit_regression,
    fit_svm,
)
from talewright.papers.rcnn.model import CACHE, Config, Rcnn
from talewright.papers.rcnn.regions import Search, typical_shapes
from talewright.papers.rcnn.settings import Layer, RcnnSettings
from talewright.papers.rcnn.tuning import Tuning
from talewright.research.datasets.boxes import AnnotatedImage
from talewright.research.detection.course import begin_course, draws, even_odds
from talewright.research.training.loop import train_loop
from talewright.research.training.run import Run
from talewright.runtime.memo import ArrayCache
from talewright.runtime.model_files import canonical_name
from talewright.runtime.progress import track
from talewright.vision.boxes import best_iou, stack_boxes

__all__ = ["Config", "build", "fit"]

_FEWEST_A_PICTURE = 32
# Shares of the time that is left.
_FOR_TUNING, _FOR_FEATURES = 0.6, 0.7

build = Rcnn


def fit(data: Path, settings: RcnnSettings, run: Run) -> Rcnn:
    course = begin_course(data, settings, run)
    shapes = typical_shapes(course.training) if settings.shape_prior else ()
    config = Config(
        trunk=canonical_name(settings.trunk),
        stages=settings.stages,
        labels=course.labels,
        search=Search(regions=settings.regions, size=settings.search_size, shapes=shapes),
        side=settings.side,
        context=settings.context,
        layers=("upper", "lower", "mean") if settings.layer == "all" else (settings.layer,),
    )
    with run.downloading():
        model = Rcnn(config).to(run.accelerator.device)
    model.cache = ArrayCache(CACHE)
    if settings.stages:
        examples = draws(course.training, course.validation, settings)
        tuning = Tuning(model, settings)
        train_loop(
            run,
            "tuning",
            tuning,
            *examples,
            settings,
            time_share=_FOR_TUNING,
            on_best=run.checkpointer(model),
        )
    pools = _pools(model, _by_turns(course.training, course.labels), settings.svm_regions, run)
    _fit_lines(model, pools, settings)
    run.count_params([*model.svms.parameters(), *model.regression.parameters()])
    model.config = config.model_copy(update={"has_svms": True})
    model.config = model.config.model_copy(update={"even_odds": even_odds(model.find, course, run)})
    return model


def _by_turns(examples: Sequence[AnnotatedImage], labels: Sequence[str]) -> list[AnnotatedImage]:
    """Order the pictures so that every class is among the first, however few there is time for."""
    queues = {label: list[int]() for label in (*labels, "")}
    for number, each in enumerate(examples):
        for label in {thing.label for thing in each.objects if not thing.is_difficult} or {""}:
            queues[label].append(number)
    order = dict.fromkeys(chain.from_iterable(zip_longest(*queues.values())))
    return [examples[number] for number in order if number is not None]


def _pools(model: Rcnn, examples: Sequence[AnnotatedImage], most_regions: int, run: Run) -> list[Pool]:
    """Choose the regions to learn from, and put their features in the cache."""
    each_has = model.config.search.regions
    if most_regions:
        each_has = min(max(most_regions // len(examples), _FEWEST_A_PICTURE), each_has)
        examples = examples[: max(most_regions // each_has, len(model.labels))]
    now = run.elapsed()
    deadline, pools = now + _FOR_FEATURES * (run.budget - now), list[Pool]()
    for boxed in track("Describing regions", examples, hidden=not run.is_main):
        if len(pools) >= len(model.labels) and run.elapsed() > deadline:
            run.print(f"There is time for the SVMs to learn from {len(pools):,} pictures only.")
            run.ending = "out of time"
            break
        pools.append(_pool(model, boxed, each_has))
        model.features(boxed.picture, pools[-1].regions)
    return pools


def _pool(model: Rcnn, boxed: AnnotatedImage, count: int) -> Pool:
    things, regions = stack_boxes(boxed.objects), model.regions(boxed.picture)
    regions = regions[
        np.random.default_rng(zlib.crc32(boxed.picture.name.encode())).permutation(len(regions))
    ]
    # Few regions are near enough for box regression, so up to a third of the places are theirs.
    near = np.flatnonzero(best_iou(regions, things)[0] >= NEAR_ENOUGH_TO_SHIFT)[: count // 3]
    return Pool(boxed, np.vstack([things, regions[near], np.delete(regions, near, 0)[: count - len(near)]]))


def _fit_lines(model: Rcnn, pools: Sequence[Pool], settings: RcnnSettings) -> None:
    def reader(layer: Layer | None) -> Reader:
        def read(pool: Pool) -> Rows:
            rows = torch.from_numpy(model.features(pool.boxed.picture, pool.regions)).float()
            return (model.network.layer(rows, layer) if layer else rows).numpy()

        return Reader(pools, read)

    layers, whole = {layer: reader(layer) for layer in model.config.layers}, reader(None)
    for number, label in enumerate(track("Fitting the SVMs", model.labels)):
        for layer, read in layers.items():
            _put(fit_svm(label, read, settings.svm_cost), model.svms[layer], number)
        rows = slice(4 * number, 4 * number + 4)
        _put(fit_regression(label, whole, settings.ridge), model.regression, rows)


def _put(line: Line, layer: torch.nn.Module, rows: int | slice) -> None:
    for name, values in (("weight", line.weights), ("bias", line.bias)):
        layer.get_parameter(name).detach()[rows] = torch.tensor(values).float()
