"""`train overfeat`: for each network, the classifier, and then the box regressor on its frozen features."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from talewright.errors import StoryError
from talewright.papers.overfeat.lessons import BoxLesson, ClassLesson, PictureLesson
from talewright.papers.overfeat.model import FILL, Config, Overfeat
from talewright.papers.overfeat.network import Shape
from talewright.papers.overfeat.settings import OWN_TRUNKS, OverfeatSettings
from talewright.research.datasets.boxes import AnnotatedImage
from talewright.research.detection.course import begin_course, draws, even_odds
from talewright.research.detection.labelling import begin_labelling
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run
from talewright.runtime.model_files import canonical_name
from talewright.vision.boxes import box_areas, stack_boxes
from talewright.vision.pictures import mean_side

__all__ = ["Config", "build", "fit"]

_CLASSIFYING_SCALES = 1.1, 1.9
_SCALE_STEP = math.sqrt(2)
_SMALLEST_SCALE = 0.75
_LARGEST_FOR_THE_LAST_STAGE = 4.5
# The classifier's, the regressor's and the scores' shares of the time.
_FOR_CLASSES, _FOR_BOXES, _FOR_SCORES = 0.62, 0.35, 0.03

build = Overfeat


def fit(data: Path, settings: OverfeatSettings, run: Run) -> Overfeat:
    if run.recipe.job == "classify":
        training, validation, labels = begin_labelling(data, settings, run)
        scales = np.geomspace(*_CLASSIFYING_SCALES, settings.scales or 4).tolist()
        model = _untrained(settings, run, labels, scales)
        lessons = [(1.0, PictureLesson(each, model.config)) for each in model.members]
        _learn(model, lessons, draws(training, validation, settings), settings, run)
        return model
    course = begin_course(data, settings, run)
    if run.recipe.job == "localise" and len(course.labels) == 1:
        raise StoryError(
            f"{data} has one label, and with no background class there is nothing to tell it from. "
            "Leave --job out: a detector can localise too."
        )
    model = _untrained(settings, run, course.labels, scales_for(course.training, settings))
    stages = [
        (share, kind(each, model.config))
        for each in model.members
        for share, kind in ((_FOR_CLASSES, ClassLesson), (_FOR_BOXES, BoxLesson))
    ]
    _learn(model, stages, draws(course.training, course.validation, settings), settings, run)
    model.config = model.config.model_copy(update={"even_odds": even_odds(model.find, course, run)})
    return model


def scales_for(examples: Sequence[AnnotatedImage], settings: OverfeatSettings) -> list[float]:
    """Return picture sizes, in windows, that bring nearly all things of each class to the size of one."""
    needs: dict[str, list[float]] = {}
    for each in examples:
        for thing, area in zip(each.objects, box_areas(stack_boxes(each.objects)), strict=True):
            if not thing.is_difficult:
                needs.setdefault(thing.label, []).append(FILL * mean_side(each.picture) / math.sqrt(area))
    ends = np.array([np.percentile(own, [15, 80]) for own in needs.values()])
    low, high = np.clip([ends.min(), ends.max()], _SMALLEST_SCALE, settings.largest_scale)
    count = settings.scales or 1 + round(math.log(high / low, _SCALE_STEP))
    scales = np.geomspace(low, high, count) if count > 1 else np.sqrt([low * high])
    return [round(float(each), 3) for each in scales]


def _untrained(
    settings: OverfeatSettings, run: Run, labels: Sequence[str], scales: Sequence[float]
) -> Overfeat:
    # The last stage's window is twice as wide, so small things would need four times the pixels.
    layer = settings.layer or (4 if max(scales) <= _LARGEST_FOR_THE_LAST_STAGE else 3)
    shape = Shape(
        trunk=settings.trunk if settings.trunk in OWN_TRUNKS else canonical_name(settings.trunk),
        layer=layer,
        **settings.model_dump(include={"stages", "narrowing", "padded", "dropout"}),
    )
    chosen = {"job": run.recipe.job, **settings.model_dump(include={"per_class", "networks"})}
    with run.downloading():
        model = Overfeat(Config(shape=shape, labels=tuple(labels), scales=tuple(scales), **chosen))
    return model.to(run.accelerator.device)


def _learn(
    model: Overfeat,
    lessons: Sequence[tuple[float, Objective[Any]]],
    examples: tuple[Sequence[Any], Sequence[Any]],
    settings: OverfeatSettings,
    run: Run,
) -> None:
    each_has = len(lessons) // len(model.members)
    for at, (share, lesson) in enumerate(lessons):
        name = f"{('classes', 'boxes')[at % each_has]}-{at // each_has + 1}"
        of_the_rest = share / (sum(later for later, _ in lessons[at:]) + _FOR_SCORES)
        train_loop(
            run, name, lesson, *examples, settings, time_share=of_the_rest, on_best=run.checkpointer(model)
        )
        run.metrics[f"validation_loss_{name.replace('-', '_')}"] = run.metrics["validation_loss"]
    model.eval()
