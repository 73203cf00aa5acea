"""The methods of seeing, and how each is opened. Nothing here imports torch until it is called."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from talewright.errors import StoryError
from talewright.files.reading import read_json
from talewright.papers.frozen.settings import FrozenSettings, ScratchSettings
from talewright.papers.overfeat.settings import ClassifyingSettings, OverfeatChoices, OverfeatSettings
from talewright.papers.rcnn.settings import RcnnChoices, RcnnSettings
from talewright.papers.swin.settings import DEFAULT_SWIN, SwinSettings
from talewright.research.training.learners import NetworkLearner
from talewright.runtime.checkpoints import read_checkpoint, shipped_folder
from talewright.runtime.model_files import checkpoint_folder
from talewright.vision.labels import Detector, ThingCaptioner, class_name
from talewright.vision.pictures import Picture

if TYPE_CHECKING:
    from talewright.papers.frozen.model import Frozen
    from talewright.papers.overfeat.model import Overfeat
    from talewright.papers.rcnn.model import Rcnn
    from talewright.papers.swin.classifier import Classifier

DEFAULT_DETR = "facebook/detr-resnet-50"
DEFAULT_VLM = "HuggingFaceTB/SmolVLM-500M-Instruct"
FROZEN_METHODS = ("frozen", "blind", "lm-tuned", "from-scratch")
CAPTIONERS = ("vlm", "swin", *FROZEN_METHODS)
CLASSIFIERS = ("swin", "overfeat")
DETECTORS = ("detr", "rcnn", "overfeat")
"""In each, the first is the default."""

SWIN_LEARNER = NetworkLearner("swin", "classify", SwinSettings, "talewright.papers.swin.training")
RCNN_LEARNER = NetworkLearner("rcnn", "detect", RcnnSettings, "talewright.papers.rcnn.training")
OVERFEAT_LEARNERS = [
    NetworkLearner("overfeat", job, settings, "talewright.papers.overfeat.training")
    for job, settings in (
        ("detect", OverfeatSettings),
        ("localise", OverfeatSettings),
        ("classify", ClassifyingSettings),
    )
]
FROZEN_LEARNERS = {
    name: NetworkLearner(
        name,
        "caption",
        ScratchSettings if name == "from-scratch" else FrozenSettings,
        "talewright.papers.frozen.training",
    )
    for name in FROZEN_METHODS
}


class Captioner(Protocol):
    def caption(self, pictures: Sequence[Picture]) -> list[str]: ...


class Answerer(Captioner, Protocol):
    def answer(self, picture: Picture, question: str) -> str: ...


class LabelCaptioner:
    """Says only what a classifier takes the picture for."""

    def __init__(self, classifier: "Classifier | Overfeat") -> None:
        self._classifier = classifier

    def caption(self, pictures: Sequence[Picture]) -> list[str]:
        labels = self._classifier.labels
        return [naming(class_name(labels[int(row.argmax())])) for row in self._classifier.chances(pictures)]


def naming(label: str) -> str:
    return f"{'An' if label[:1] in 'aeiouAEIOU' else 'A'} {label}."


def trained_method(model: str | None) -> str | None:
    """Return the method of a folder that `train` made, or None for any other model."""
    checkpoint = None if model is None else read_checkpoint(Path(model))
    if checkpoint and checkpoint.recipe.job not in ("classify", "caption", "localise", "detect"):
        raise StoryError(
            f"{model} was trained for the {checkpoint.recipe.job} job, not to look at pictures. "
            "Give a folder that `train` made by swin, frozen, rcnn or overfeat."
        )
    return checkpoint.recipe.method if checkpoint else None


def method_for(method: str, model: str | None, known: Sequence[str]) -> str:
    """Return the real name of the method asked for."""
    if method not in ("default", *known):
        raise StoryError(f'There is no method "{method}" for this. Choose from: {", ".join(known)}.')
    trained = trained_method(model)
    if trained and (trained not in known or method not in ("default", trained)):
        wanted = " or ".join(known[:2]) if method == "default" else method
        raise StoryError(f"{model} was trained by {trained}, and this needs {wanted}. Give another model.")
    if model is not None and method in (*FROZEN_METHODS, *DETECTORS[1:]) and not trained:
        raise StoryError(f"{model} is not a folder that `talewright train {method}` made. Check the path.")
    return trained or (known[0] if method == "default" else method)


def load_swin(model: str | None) -> "Classifier":
    from talewright.papers.swin.classifier import Classifier

    if method_for("swin", model, ["swin"]) == trained_method(model):
        classifier: Classifier = SWIN_LEARNER.load(Path(str(model)))
        return classifier
    return Classifier.pretrained(model or DEFAULT_SWIN)


def open_frozen(method: str, model: str | None) -> "Frozen":
    method = method_for(method, model, FROZEN_METHODS)
    folder = shipped_folder("caption", method) if model is None else Path(model)
    frozen: Frozen = FROZEN_LEARNERS[method].load(folder)
    return frozen


def load_answerer(method: str, model: str | None) -> Answerer:
    if method_for(method, model, ("vlm", *FROZEN_METHODS)) == "vlm":
        from talewright.vision.vlm import Vlm

        return Vlm(model or DEFAULT_VLM)
    from talewright.papers.frozen.replying import FrozenCaptioner

    return FrozenCaptioner(open_frozen(method, model))


def open_overfeat(model: str | None, settings: Mapping[str, object]) -> "Overfeat":
    folder = shipped_folder("detect", "overfeat") if model is None else Path(model)
    choices = OverfeatChoices.from_overrides(settings)
    overfeat: Overfeat = OVERFEAT_LEARNERS[0].load(folder)
    overfeat.choose(choices)
    return overfeat


def load_detector(method: str, model: str | None, settings: Mapping[str, object] | None = None) -> Detector:
    method = method_for(method, model, DETECTORS)
    if method == "overfeat":
        if model is not None and not finds_boxes(model):
            raise StoryError(f"{model} was trained to label whole pictures. Train it with --job detect.")
        return open_overfeat(model, settings or {})
    if method == "rcnn":
        choices = RcnnChoices.from_overrides(settings or {})
        rcnn: Rcnn = RCNN_LEARNER.load(shipped_folder("detect", method) if model is None else Path(model))
        rcnn.choose(choices)
        return rcnn
    refuse_settings(method, settings)
    from talewright.vision.detr import Detr

    return Detr(model or DEFAULT_DETR)


def refuse_settings(method: str, settings: Mapping[str, object] | None) -> None:
    if settings:
        raise StoryError(f"The method {method} has no settings. Leave --set out.")


def _kind_on_the_hub(model: str) -> object:
    return read_json(checkpoint_folder(model) / "config.json", "Choose another model.").get("model_type")


def is_swin(model: str | None) -> bool:
    return model is not None and (trained_method(model) or _kind_on_the_hub(model)) == "swin"


def finds_boxes(model: str | None) -> bool:
    if model is not None and (checkpoint := read_checkpoint(Path(model))):
        return checkpoint.recipe.job in ("localise", "detect")
    return model is not None and _kind_on_the_hub(model) == "detr"


def open_labeller(model: str | None) -> "Classifier | Overfeat":
    return open_overfeat(model, {}) if trained_method(model) == "overfeat" else load_swin(model)


def labels_pictures(model: str | None) -> bool:
    return is_swin(model) or (trained_method(model) == "overfeat" and not finds_boxes(model))


def load_captioner(method: str, model: str | None) -> Captioner:
    if method in DETECTORS or (method == "default" and finds_boxes(model)):
        return ThingCaptioner(load_detector(method, model))
    if (method == "default" and labels_pictures(model)) or method_for(method, model, CAPTIONERS) == "swin":
        return LabelCaptioner(open_labeller(model))
    return load_answerer(method, model)
