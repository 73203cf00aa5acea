"""`train swin`: tuning a pretrained Swin on labelled pictures, or training one from nothing."""

from pathlib import Path

from talewright.runtime.engines.choice import lasting_name
from talewright.runtime.training.loop import descend
from talewright.runtime.training.run import Run
from talewright.see.labelling import begin_labelling
from talewright.see.swin.classifier import Classifier, Description
from talewright.see.swin.hub import read_pretrained
from talewright.see.swin.settings import SIZES, SwinSettings

__all__ = ["Description", "build", "fit"]

build = Classifier.to_train


def fit(data: Path, settings: SwinSettings, run: Run) -> Classifier:
    training, validation, labels = begin_labelling(data, settings, run)
    start = None if settings.start in SIZES else lasting_name(settings.start)
    with run.downloading():
        shape = read_pretrained(start).shape if start else SIZES[settings.start]
    shape = shape.changed(
        **settings.ablations, side=settings.side or shape.side, drop_path=settings.drop_path
    )
    model = build(
        Description(
            start=start, stages=settings.stages, shape=shape, labels=labels, smoothing=settings.smoothing
        )
    )
    descend(run, "labels", model, training, validation, settings, keep=run.keeping(model))
    return model
