"""`train swin`: tuning a pretrained Swin on labelled pictures, or training one from nothing."""

from pathlib import Path

from talewright.papers.swin.classifier import Classifier, Config
from talewright.papers.swin.hub import read_pretrained
from talewright.papers.swin.settings import SIZES, SwinSettings
from talewright.research.detection.labelling import begin_labelling
from talewright.research.training.loop import train_loop
from talewright.research.training.run import Run
from talewright.runtime.model_files import canonical_name

__all__ = ["Config", "build", "fit"]

build = Classifier.to_train


def fit(data: Path, settings: SwinSettings, run: Run) -> Classifier:
    training, validation, labels = begin_labelling(data, settings, run)
    start = None if settings.start in SIZES else canonical_name(settings.start)
    with run.downloading():
        shape = read_pretrained(start).shape if start else SIZES[settings.start]
    shape = shape.changed(
        **settings.ablations, side=settings.side or shape.side, drop_path=settings.drop_path
    )
    model = build(
        Config(start=start, stages=settings.stages, shape=shape, labels=labels, smoothing=settings.smoothing)
    )
    train_loop(run, "labels", model, training, validation, settings, on_best=run.checkpointer(model))
    return model
