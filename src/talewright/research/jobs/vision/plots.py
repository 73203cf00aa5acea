"""`eval detect --plots`: precision against recall, and the analyses of the R-CNN paper."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from talewright.files.atomic import replacing
from talewright.papers.rcnn.model import Rcnn
from talewright.papers.rcnn.units import top_regions
from talewright.research.datasets.boxes import AnnotatedImage
from talewright.research.metrics.detection import (
    ASPECT_BINS,
    FALSE_POSITIVE_TYPES,
    SIZE_BINS,
    ClassMatches,
    average_precision,
    false_positive_types,
    match_detections,
    normalised_precisions,
    percentile_bins,
)
from talewright.research.metrics.scores import ratio_interval
from talewright.vision.boxes import Annotation, Detection
from talewright.vision.labels import Detector, are_similar

_ACROSS = 5
_TRUNCATION = ("whole", "truncated")


def plot_all(
    folder: Path, detector: Detector, examples: Sequence[AnnotatedImage], found: Sequence[Sequence[Detection]]
) -> None:
    judged = match_detections(found, [each.objects for each in examples])
    _curves(folder / "precision-recall.png", judged)
    _false_positives(folder / "false-positives.png", judged, [each.objects for each in examples])
    _sensitivity(folder / "sensitivity.png", judged, examples)
    if isinstance(detector, Rcnn):
        _units(folder / "units.png", detector, examples)


@contextmanager
def _drawing(file: Path, width: float, height: float) -> Iterator[Figure]:
    # A label with two dollar signs is not a formula.
    with rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with replacing(file) as scratch:
            figure.savefig(scratch, format="png")


def _curves(file: Path, judged: Mapping[str, ClassMatches]) -> None:
    across = min(len(judged), _ACROSS)
    down = math.ceil(len(judged) / across)
    with _drawing(file, 2.6 * across + 0.4, 2.4 * down + 0.3) as figure:
        for at, (label, ranking) in enumerate(judged.items(), 1):
            recall, precision = ranking.pr_curve()
            axes = figure.add_subplot(down, across, at, xlim=(0, 1.02), ylim=(0, 1.05))
            axes.set_title(f"{label}: AP {average_precision(recall, precision):.2f}")
            axes.step([0, *recall], [*precision[:1], *precision] or [0])
        figure.supxlabel("recall")
        figure.supylabel("precision")


def _false_positives(
    file: Path, judged: Mapping[str, ClassMatches], marked: Sequence[Sequence[Annotation]]
) -> None:
    kinds = {label: false_positive_types(label, each, marked, are_similar) for label, each in judged.items()}
    # A class's first, as many as it has things: the tail of any ranking is background.
    tops = {label: own[: judged[label].num_gt.sum()] for label, own in kinds.items()}
    rows = {f"{label} ({len(own)})": own for label, own in tops.items()}
    rows[f"all classes ({sum(map(len, tops.values()))})"] = [kind for own in tops.values() for kind in own]
    with _drawing(file, 7.5, 1.4 + 0.28 * len(rows)) as figure:
        axes = figure.add_subplot(xlim=(0, 1), xlabel="share of the best-scored false positives")
        left = np.zeros(len(rows))
        for kind in FALSE_POSITIVE_TYPES:
            shares = [own.count(kind) / max(len(own), 1) for own in rows.values()]
            axes.barh(list(rows), shares, left=left, label=kind)
            left += shares
        axes.set_ylim(len(rows) - 0.4, -0.6)
        figure.legend(loc="outside upper center", ncols=len(FALSE_POSITIVE_TYPES))


def sensitivity(
    judged: Mapping[str, ClassMatches], examples: Sequence[AnnotatedImage]
) -> dict[str, dict[str, list[tuple[int, float]]]]:
    """For each trait and each of its bins, return every thing's picture and normalised precision."""
    traits = {"size": SIZE_BINS, "aspect": ASPECT_BINS, "truncation": _TRUNCATION}
    table = {trait: {name: list[tuple[int, float]]() for name in names} for trait, names in traits.items()}
    typical = sum(each.num_gt.sum() for each in judged.values()) / len(judged)
    for label, ranking in judged.items():
        things = {
            (picture, at): thing
            for picture, each in enumerate(examples)
            for at, thing in enumerate(each.objects)
            if thing.label == label and not thing.is_difficult
        }
        sides = {at: (e.box[2] - e.box[0], e.box[3] - e.box[1]) for at, e in things.items()}
        bins = {
            "size": percentile_bins({at: width * height for at, (width, height) in sides.items()}, SIZE_BINS),
            "aspect": percentile_bins(
                {at: width / height for at, (width, height) in sides.items()}, ASPECT_BINS
            ),
            "truncation": {at: _TRUNCATION[_is_cut(e, examples[at[0]])] for at, e in things.items()},
        }
        precisions = normalised_precisions(ranking, typical)
        for trait, names in bins.items():
            for place, name in names.items():
                table[trait][name].append((place[0], precisions.get(place, 0)))
    return table


def _is_cut(thing: Annotation, boxed: AnnotatedImage) -> bool:
    """COCO has no such flag, and many labellers leave VOC's alone, so a box at the edge counts too."""
    (left, top, right, bottom), (width, height) = thing.box, boxed.picture.size
    return thing.is_truncated or min(left, top, width - right, height - bottom) < 1


def _sensitivity(file: Path, judged: Mapping[str, ClassMatches], examples: Sequence[AnnotatedImage]) -> None:
    table = sensitivity(judged, examples)
    with _drawing(file, 10, 3.2) as figure:
        panels = figure.subplots(1, len(table), sharey=True, width_ratios=list(map(len, table.values())))
        for axes, (trait, bins) in zip(panels, table.items(), strict=True):
            for name, rows in bins.items():
                pictures = [
                    [value for at, value in rows if at == picture] for picture in {at for at, _ in rows}
                ]
                ends = ratio_interval([(sum(each), len(each)) for each in pictures])
                column = f"{name}\n({len(rows)})"
                axes.bar(column, np.mean([value for _, value in rows] or [0]), color="C0")
                if ends:
                    axes.plot([column] * 2, ends, color="black")
            axes.set(title=trait, ylim=(0, 1))
        panels[0].set_ylabel("normalised AP, with 95% interval")


def _units(file: Path, model: Rcnn, examples: Sequence[AnnotatedImage]) -> None:
    units = top_regions(model, [each.picture for each in examples])
    with _drawing(file, 12, 0.1 + 1.25 * len(units)) as figure:
        for axes, unit in zip(figure.subplots(len(units), squeeze=False)[:, 0], units, strict=True):
            axes.imshow(
                np.hstack(
                    [
                        np.pad(np.asarray(each), ((0, 0), (0, 4), (0, 0)), constant_values=255)
                        for each in unit.regions
                    ]
                )
            )
            axes.set_title(f"unit {unit.number}, which counts most for {unit.label}", loc="left", size=10)
            axes.set_axis_off()
