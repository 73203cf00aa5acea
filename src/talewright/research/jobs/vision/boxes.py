"""The detect and localise jobs."""

from collections.abc import Sequence
from dataclasses import replace

from talewright.errors import StoryError, warn
from talewright.papers.rcnn.model import CACHE, Rcnn
from talewright.research.datasets.boxes import AnnotatedImage, clip_annotations, read_boxes
from talewright.research.job import EvalRequest
from talewright.research.jobs.vision.examples import by_photo, chosen
from talewright.research.metrics.detection import IOU_THRESHOLD, detection_scores
from talewright.research.metrics.scores import Scores
from talewright.runtime.memo import ArrayCache
from talewright.runtime.progress import track
from talewright.vision.boxes import Detection, best_iou, box_areas, stack_boxes
from talewright.vision.labels import Detector, canonical_label, normalise_label
from talewright.vision.methods import load_detector

_GUESSES = {"accuracy": 1, "top5": 5}
_TIGHT_OVERLAP = 0.7


def score(request: EvalRequest) -> Scores:
    splits = read_boxes(request.require_data("a folder with VOC's XML or COCO's JSON"))
    examples, left_out = chosen(request, splits, lambda each: each.picture)
    examples = clip_annotations(examples)
    if not (labels := {thing.label for each in examples for thing in each.objects if not thing.is_difficult}):
        return Scores(0, {}, left_out=left_out * (not examples))
    detector = load_detector(request.method, request.model, request.settings)
    if isinstance(detector, Rcnn):
        detector.cache = ArrayCache(CACHE)
    found = _found(detector, examples, _renaming(detector, labels))
    if request.job == "localise":
        return _localised(examples, found, left_out)
    scores = detection_scores(found, [each.objects for each in examples])
    if request.plots:
        from talewright.research.jobs.vision.plots import plot_all

        plot_all(request.plots, detector, examples, found)
    recall = _proposal_recall(detector, examples) if isinstance(detector, Rcnn) else Scores(0, {})
    metrics, intervals = {**scores.metrics, **recall.metrics}, {**scores.intervals, **recall.intervals}
    return replace(scores, metrics=metrics, intervals=intervals, left_out=left_out)


def _renaming(detector: Detector, labels: set[str]) -> dict[str, str]:
    """Return the data's name for each of the detector's labels that it has."""
    names: dict[str, str] = {}
    # Synonyms only pair what is left, since a model of one's own may tell a van from a truck.
    for key in (normalise_label, canonical_label):
        theirs = {key(label): label for label in sorted(labels - {*names.values()})}
        names = {own: theirs[key(own)] for own in detector.labels if key(own) in theirs} | names
    unknown = sorted(labels - {*names.values()})
    if len(unknown) == len(labels):
        raise StoryError(
            f'The model knows none of these labels, such as "{unknown[0]}". Teach it them with '
            "`talewright train rcnn` or `talewright train overfeat`, and give --model DIR."
        )
    if unknown:
        warn(f"The model has no class for {', '.join(unknown[:10])}, so those count as missed.")
    return names


def _found(
    detector: Detector, examples: Sequence[AnnotatedImage], names: dict[str, str]
) -> list[list[Detection]]:
    return [
        [found._replace(label=names.get(found.label, found.label)) for found in detector.find(each.picture)]
        for each in track("Finding things", examples)
    ]


def _localised(
    examples: Sequence[AnnotatedImage], found: Sequence[Sequence[Detection]], left_out: int
) -> Scores:
    """As at ILSVRC, a picture has one label, here its largest thing's, and any box of that will do."""
    pictures, hits = [], {name: list[bool]() for name in _GUESSES}
    for each, guesses in zip(examples, found, strict=True):
        if things := [thing for thing in each.objects if not thing.is_difficult]:
            label = things[box_areas(stack_boxes(things)).argmax()].label
            overlaps, _ = best_iou(stack_boxes(guesses), stack_boxes(e for e in things if e.label == label))
            are_right = [
                e.label == label and o >= IOU_THRESHOLD for e, o in zip(guesses, overlaps, strict=True)
            ]
            pictures.append(each.picture)
            for name, count in _GUESSES.items():
                hits[name].append(any(are_right[:count]))
    return by_photo(pictures, hits, left_out)


def _proposal_recall(model: Rcnn, examples: Sequence[AnnotatedImage]) -> Scores:
    pictures, overlaps = [], []
    for each in examples:
        things = stack_boxes(thing for thing in each.objects if not thing.is_difficult)
        overlaps += best_iou(things, model.regions(each.picture))[0].tolist()
        pictures += [each.picture] * len(things)
    bars = {"proposal_recall": IOU_THRESHOLD, "proposal_recall70": _TIGHT_OVERLAP}
    return by_photo(pictures, {name: [each >= bar for each in overlaps] for name, bar in bars.items()}, 0)
