"""The jobs of seeing: classify, localise, detect, caption, vqa and few-shot."""

from collections.abc import Callable
from importlib import import_module

from talewright.research.datasets.picture_sets import SPLITS
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Scores
from talewright.runtime.extras import require_models
from talewright.vision.few_shot.settings import LIKENESS_METHODS
from talewright.vision.methods import (
    CAPTIONERS,
    CLASSIFIERS,
    DETECTORS,
    FROZEN_LEARNERS,
    FROZEN_METHODS,
    OVERFEAT_LEARNERS,
    RCNN_LEARNER,
    SWIN_LEARNER,
    trained_method,
)


def _scored_by(module: str) -> Callable[[EvalRequest], Scores]:
    def score(request: EvalRequest) -> Scores:
        require_models(f"The {request.job} job")
        scores: Scores = import_module(f"{__name__}.{module}").score(request)
        return scores

    return score


_ANSWERERS, _NAMERS = ("vlm", *FROZEN_METHODS), (*LIKENESS_METHODS, *FROZEN_METHODS)

LEARNERS = [SWIN_LEARNER, RCNN_LEARNER, *OVERFEAT_LEARNERS, *FROZEN_LEARNERS.values()]
JOBS = [
    Job("classify", CLASSIFIERS, _scored_by("labels"), SPLITS, model_optional=("swin",), takes_settings=True),
    Job(
        "localise",
        DETECTORS,
        _scored_by("boxes"),
        SPLITS,
        takes_model=DETECTORS,
        models_of="detect",
        infer_method=trained_method,
        takes_settings=True,
    ),
    Job("detect", DETECTORS, _scored_by("boxes"), SPLITS, DETECTORS, takes_settings=True, has_plots=True),
    Job("caption", CAPTIONERS, _scored_by("captions"), SPLITS, takes_model=CAPTIONERS),
    *(
        Job(
            name,
            methods,
            _scored_by(module),
            SPLITS,
            takes_model=methods,
            models_of="caption",
            infer_method=trained_method,
            takes_settings=True,
        )
        for name, methods, module in (("vqa", _ANSWERERS, "questions"), ("few-shot", _NAMERS, "few_shot"))
    ),
]
