"""The eval jobs on photos that several methods share: classify, localise, detect and caption."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar, runtime_checkable

from PIL import Image

from talewright.errors import StoryError, warn
from talewright.research.datasets.boxes import AnnotatedImage, clip_annotations, read_boxes
from talewright.research.datasets.captions import read_captions
from talewright.research.datasets.labelled import read_labelled
from talewright.research.datasets.picture_sets import SPLITS, eval_examples
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.detection import IOU_THRESHOLD, detection_scores
from talewright.research.metrics.scores import Scores, ratio_scores, sum_by_document
from talewright.research.metrics.text import cider_d, meteor, multi_reference_bleu, rouge_l
from talewright.runtime.extras import require_models
from talewright.runtime.progress import track
from talewright.story.fingerprints import text_key
from talewright.vision import methods
from talewright.vision.boxes import Boxes, Detection, best_iou, box_areas, stack_boxes
from talewright.vision.labels import canonical_label, class_name, imagenet_classes, normalise_label
from talewright.vision.methods import CAPTIONERS, CLASSIFIERS, DETECTORS
from talewright.vision.pictures import Picture, drop_unreadable

_TOP_K = {"accuracy": 1, "top5": 5}
_RECALL_IOUS = {"proposal_recall": IOU_THRESHOLD, "proposal_recall70": 0.7}


class HasPicture(Protocol):
    @property
    def picture(self) -> Picture: ...


@runtime_checkable
class RegionDetector(Protocol):
    """What R-CNN adds to a `Detector`."""

    def enable_cache(self) -> None: ...

    def propose(self, picture: Picture) -> Boxes: ...

    def top_activations(
        self, pictures: Sequence[Picture]
    ) -> Sequence[tuple[int, str, list[Image.Image]]]: ...


@runtime_checkable
class CachingCaptioner(Protocol):
    """A captioner, such as Frozen, that can keep a data set's image features on disk."""

    def cache_features(self, pictures: Sequence[Picture]) -> None: ...


Example = TypeVar("Example", bound=HasPicture)


def select_examples(
    request: EvalRequest, splits: Mapping[str, Sequence[Example]]
) -> tuple[list[Example], int]:
    """Return the examples to score, and how many were left out because the model was trained on them."""
    # In the order of their hashes, so that --limit takes a fair sample and not the first classes.
    shuffled = sorted(eval_examples(splits, request.split), key=lambda each: each.picture.digest)
    examples, left_out = request.select(shuffled, lambda each: each.picture.digest)
    return drop_unreadable(examples, lambda each: each.picture), left_out


def mean_scores(
    pictures: Sequence[Picture], values: Mapping[str, Sequence[float | None]], left_out: int
) -> Scores:
    """Return each metric's mean, skipping None, with an interval that resamples whole photos."""
    ratios = sum_by_document(
        (name, picture.digest, (value, 1))
        for name, column in values.items()
        for picture, value in zip(pictures, column, strict=True)
        if value is not None
    )
    return ratio_scores(len(pictures), ratios, left_out)


def _score_classify(request: EvalRequest) -> Scores:
    require_models("The classify job")
    splits = read_labelled(request.require_data("a folder with a folder of pictures for each label"))
    examples, left_out = select_examples(request, splits)
    if not examples:
        return Scores(0, {}, left_out=left_out)
    classifier = methods.load_classifier(request.method, request.model, request.settings)
    targets = {label: _class_ids(label, classifier.labels) for label in sorted({e.label for e in examples})}
    if unknown := [label for label, ids in targets.items() if not ids]:
        if len(unknown) == len(targets):
            raise _no_known_label(unknown[0], "`talewright train swin`")
        warn(f"The model has no class for {', '.join(unknown[:10])}, so those pictures count as wrong.")
    pictures = [each.picture for each in examples]
    ranked = classifier.predict_proba(pictures).argsort(dim=1, descending=True)[:, :5].tolist()
    hits = {
        name: [bool(targets[each.label] & {*row[:k]}) for each, row in zip(examples, ranked, strict=True)]
        for name, k in _TOP_K.items()
    }
    return mean_scores(pictures, hits, left_out)


def _class_ids(label: str, model_labels: Sequence[str]) -> set[int]:
    """Return the model's classes that match a data set's label, which may be a name or an ImageNet synset."""
    if label in model_labels:
        return {model_labels.index(label)}
    name = class_name(label).replace("_", " ").casefold()
    ids = {
        i
        for i, each in enumerate(model_labels)
        if name in imagenet_classes().get(each, each).replace("_", " ").casefold().split(", ")
    }
    # Two synsets may share a name, so a synset's index settles which is meant.
    synsets = list(imagenet_classes())
    return ids & {synsets.index(label)} or ids if label in synsets else ids


def _no_known_label(example: str, command: str) -> StoryError:
    return StoryError(
        f'The model knows none of these labels, such as "{example}". Teach it them with {command}, '
        "and give --model DIR."
    )


def _score_boxes(request: EvalRequest) -> Scores:
    """Score the detect or the localise job."""
    require_models(f"The {request.job} job")
    splits = read_boxes(request.require_data("a folder with VOC's XML or COCO's JSON"))
    examples, left_out = select_examples(request, splits)
    examples = clip_annotations(examples)
    if not (labels := {obj.label for each in examples for obj in each.objects if not obj.is_difficult}):
        return Scores(0, {}, left_out=left_out * (not examples))
    detector = methods.load_detector(request.method, request.model, request.settings)
    if isinstance(detector, RegionDetector):
        detector.enable_cache()
    names = map_labels(detector.labels, labels)
    detections = [
        [found._replace(label=names.get(found.label, found.label)) for found in detector.detect(each.picture)]
        for each in track("Finding things", examples)
    ]
    if request.job == "localise":
        return _localisation_scores(examples, detections, left_out)
    scores = detection_scores(detections, [each.objects for each in examples])
    if request.plots:
        from talewright.research.vision.plots import plot_detections, plot_units

        plot_detections(request.plots, examples, detections)
        if isinstance(detector, RegionDetector):
            plot_units(request.plots / "units.png", detector.top_activations([e.picture for e in examples]))
    recall = _proposal_recall(detector, examples) if isinstance(detector, RegionDetector) else Scores(0, {})
    metrics, intervals = {**scores.metrics, **recall.metrics}, {**scores.intervals, **recall.intervals}
    return replace(scores, metrics=metrics, intervals=intervals, left_out=left_out)


def map_labels(model_labels: Sequence[str], data_labels: set[str]) -> dict[str, str]:
    """Return the data set's name for each of the model's labels that it has."""
    names: dict[str, str] = {}
    # Synonyms only pair what is left, since a user's model may tell a van from a truck.
    for key in (normalise_label, canonical_label):
        unpaired = {key(label): label for label in sorted(data_labels - {*names.values()})}
        names = {label: unpaired[key(label)] for label in model_labels if key(label) in unpaired} | names
    unknown = sorted(data_labels - {*names.values()})
    if len(unknown) == len(data_labels):
        raise _no_known_label(unknown[0], "`talewright train rcnn` or `talewright train overfeat`")
    if unknown:
        warn(f"The model has no class for {', '.join(unknown[:10])}, so those count as missed.")
    return names


def _localisation_scores(
    examples: Sequence[AnnotatedImage], detections: Sequence[Sequence[Detection]], left_out: int
) -> Scores:
    """As in ILSVRC, an image has one label, here its largest object's, and any box of that label counts."""
    pictures, hits = [], {name: list[bool]() for name in _TOP_K}
    for example, predicted in zip(examples, detections, strict=True):
        if objects := [obj for obj in example.objects if not obj.is_difficult]:
            label = objects[box_areas(stack_boxes(objects)).argmax()].label
            ious, _ = best_iou(stack_boxes(predicted), stack_boxes(o for o in objects if o.label == label))
            correct = [
                p.label == label and iou >= IOU_THRESHOLD for p, iou in zip(predicted, ious, strict=True)
            ]
            pictures.append(example.picture)
            for name, k in _TOP_K.items():
                hits[name].append(any(correct[:k]))
    return mean_scores(pictures, hits, left_out)


def _proposal_recall(detector: RegionDetector, examples: Sequence[AnnotatedImage]) -> Scores:
    pictures, ious = [], []
    for example in examples:
        gt_boxes = stack_boxes(obj for obj in example.objects if not obj.is_difficult)
        ious += best_iou(gt_boxes, detector.propose(example.picture))[0].tolist()
        pictures += [example.picture] * len(gt_boxes)
    hits = {name: [iou >= threshold for iou in ious] for name, threshold in _RECALL_IOUS.items()}
    return mean_scores(pictures, hits, 0)


def _score_caption(request: EvalRequest) -> Scores:
    require_models("The caption job")
    splits = read_captions(request.require_data("Flickr8k, COCO or Conceptual Captions"))
    examples, left_out = select_examples(request, splits)
    if not examples:
        return Scores(0, {}, left_out=left_out)
    captioner = methods.load_captioner(request.method, request.model)
    pictures = [each.picture for each in examples]
    if isinstance(captioner, CachingCaptioner):
        captioner.cache_features(pictures)
    hypotheses = [text_key(text).split() for text in captioner.caption(pictures)]
    references = [[text_key(text).split() for text in each.captions] for each in examples]
    per_image = {
        "cider": cider_d(hypotheses, references),
        "meteor": list(map(meteor, hypotheses, references)),
        "rouge_l": list(map(rouge_l, hypotheses, references)),
    }
    scores = mean_scores(pictures, per_image, left_out)
    corpus_level = {
        "bleu": multi_reference_bleu(hypotheses, references),
        "bleu_1": multi_reference_bleu(hypotheses, references, order=1),
        "distinct": len(set(map(tuple, hypotheses))) / len(hypotheses),
    }
    return replace(scores, metrics={**scores.metrics, **corpus_level})


JOBS = [
    Job("classify", CLASSIFIERS, _score_classify, SPLITS, model_optional=("swin",), takes_settings=True),
    Job(
        "localise",
        DETECTORS,
        _score_boxes,
        SPLITS,
        takes_model=DETECTORS,
        models_of="detect",
        infer_method=methods.trained_method,
        takes_settings=True,
    ),
    Job("detect", DETECTORS, _score_boxes, SPLITS, DETECTORS, takes_settings=True, has_plots=True),
    Job("caption", CAPTIONERS, _score_caption, SPLITS, takes_model=CAPTIONERS),
]
