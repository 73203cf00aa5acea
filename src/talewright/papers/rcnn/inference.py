"""Loads a trained R-CNN for `see`, `cutout` and `eval`."""

from collections.abc import Mapping
from pathlib import Path

from talewright.papers.rcnn.config import LEARNERS, RCNNEvalSettings
from talewright.papers.rcnn.model import RCNN
from talewright.runtime.checkpoints import shipped_folder


def load_detector(model: str | None, settings: Mapping[str, object]) -> RCNN:
    eval_settings = RCNNEvalSettings.from_overrides(settings)
    rcnn: RCNN = LEARNERS[0].load(shipped_folder("detect", "rcnn") if model is None else Path(model))
    rcnn.configure(eval_settings)
    return rcnn
