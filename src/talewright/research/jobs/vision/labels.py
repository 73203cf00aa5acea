"""The classify job."""

from collections.abc import Sequence

from talewright.errors import StoryError, warn
from talewright.research.datasets.labelled import read_labelled
from talewright.research.job import EvalRequest
from talewright.research.jobs.vision.examples import by_photo, chosen
from talewright.research.metrics.scores import Scores
from talewright.vision.labels import class_name, imagenet_classes
from talewright.vision.methods import load_swin, open_overfeat, refuse_settings


def score(request: EvalRequest) -> Scores:
    splits = read_labelled(request.require_data("a folder with a folder of pictures for each label"))
    examples, left_out = chosen(request, splits, lambda each: each.picture)
    if not examples:
        return Scores(0, {}, left_out=left_out)
    is_swin = request.method == "swin"
    refuse_settings(request.method, request.settings if is_swin else None)
    classifier = load_swin(request.model) if is_swin else open_overfeat(request.model, request.settings)
    right = {label: _classes_of(label, classifier.labels) for label in sorted({e.label for e in examples})}
    if unknown := [label for label, classes in right.items() if not classes]:
        if len(unknown) == len(right):
            raise StoryError(
                f'The model knows none of these labels, such as "{unknown[0]}". Teach it them with '
                "`talewright train swin`, and give --model DIR."
            )
        warn(f"The model has no class for {', '.join(unknown[:10])}, so those pictures count as wrong.")
    pictures = [each.picture for each in examples]
    ranked = classifier.chances(pictures).argsort(dim=1, descending=True)[:, :5].tolist()
    hits = {
        name: [bool(right[each.label] & {*row[:count]}) for each, row in zip(examples, ranked, strict=True)]
        for name, count in (("accuracy", 1), ("top5", 5))
    }
    return by_photo(pictures, hits, left_out)


def _classes_of(label: str, known: Sequence[str]) -> set[int]:
    """A synset goes by its place among ImageNet's, since two of them may share a name."""
    if label in known:
        return {known.index(label)}
    name = class_name(label).replace("_", " ").casefold()
    named = {
        number
        for number, each in enumerate(known)
        if name in imagenet_classes().get(each, each).replace("_", " ").casefold().split(", ")
    }
    synsets = list(imagenet_classes())
    return named & {synsets.index(label)} or named if label in synsets else named
