"""Fine-tuning, where any region that overlaps a thing by half counts as that thing."""

import random
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from joblib import Parallel, delayed
from PIL import Image, ImageOps
from torch import Tensor, nn

from talewright.papers.rcnn.model import Rcnn
from talewright.papers.rcnn.regions import warped
from talewright.papers.rcnn.settings import RcnnSettings
from talewright.research.datasets.boxes import AnnotatedImage
from talewright.research.detection.course import Draw, to_learn
from talewright.research.detection.views import colour_jitter
from talewright.research.training.objective import Objective
from talewright.runtime.progress import batches
from talewright.vision.boxes import Annotation, Boxes, Indices, best_iou, stack_boxes
from talewright.vision.pictures import box_scale

UNSURE = -1

_POSITIVE = 0.5
_PIXELS_AT_ONCE = 64 * 96**2


def tuning_classes(regions: Boxes, things: Sequence[Annotation], labels: Sequence[str]) -> Indices:
    """Return each region's class: `len(labels)` for the background, and UNSURE for a hard thing."""
    overlap, nearest = best_iou(regions, stack_boxes(things))
    classes = [labels.index(each.label) if to_learn([each], labels) else UNSURE for each in things]
    return np.where(overlap >= _POSITIVE, np.array([*classes, UNSURE])[nearest], len(labels))


class Tuning(Objective[Draw[AnnotatedImage]]):
    def __init__(self, model: Rcnn, settings: RcnnSettings) -> None:
        super().__init__()
        self.network, self._labels, self._propose = model.network, model.labels, model.regions
        self._settings = settings

    def forward(self, examples: Sequence[Draw[AnnotatedImage]]) -> Tensor:
        # A picture is searched when it is first needed, so the time budget covers that too.
        proposals = Parallel(torch.get_num_threads(), prefer="threads")(
            delayed(self._propose)(each.example.picture) for each in examples
        )
        samples = [
            sample
            for each, regions in zip(examples, proposals, strict=True)
            for sample in self._samples(each.example, regions, each.chance(self.training))
        ]
        if not samples:
            return self.network.softmax.bias.sum() * 0
        regions, classes = zip(*samples, strict=True)
        logits = self.network.softmax(self.network.layer(self.network(regions), "upper"))
        wanted = torch.tensor(classes, device=logits.device)
        return nn.functional.cross_entropy(logits, wanted, reduction="sum")

    def _samples(
        self, boxed: AnnotatedImage, regions: Boxes, chance: random.Random
    ) -> list[tuple[Image.Image, int]]:
        regions = np.vstack([stack_boxes(to_learn(boxed.objects, self._labels)), regions])
        classes, background = tuning_classes(regions, boxed.objects, self._labels), len(self._labels)
        picked: list[int] = []
        if present := sorted(set(classes.tolist()) - {UNSURE, background}):
            count = max(round(self._settings.positive_share * self._settings.samples), 1)
            # By class first, so that one rare thing among many common ones is seen as often.
            picked = [chance.choice(np.flatnonzero(classes == at)) for at in chance.choices(present, k=count)]
        if negatives := np.flatnonzero(classes == background).tolist():
            picked += chance.choices(negatives, k=self._settings.samples - len(picked))
        view = self.network.view(boxed.picture)
        boxes = regions[picked] * box_scale(boxed.picture, view)
        crops = warped(colour_jitter(view, chance), boxes, self.network.side, self.network.context)
        crops = [ImageOps.mirror(each) if chance.random() < 0.5 else each for each in crops]
        return list(zip(crops, classes[picked].tolist(), strict=True))

    def num_terms(self, example: Draw[AnnotatedImage]) -> int:
        return self._settings.samples

    def micro_batches(
        self, examples: Sequence[Draw[AnnotatedImage]]
    ) -> Iterable[Sequence[Draw[AnnotatedImage]]]:
        return batches(examples, max(_PIXELS_AT_ONCE // (self._settings.samples * self.network.side**2), 1))
