"""Teach the detectors, by planting faults in sound books.

A fault counts as found if any of its suspects is believed, and a sound book as wronged if any of its own
is. So the loss is over bags of suspects, and not over single ones.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from talewright.checking.analysis import AnalysedStory, CheckModels
from talewright.checking.detectors import (
    DETECTOR_NAMES,
    Detector,
    DetectorName,
    Detectors,
    DocumentFrequencies,
    StandardScaler,
    find_candidates,
)
from talewright.errors import StoryError
from talewright.research.jobs.faults.planting import Pages, plant
from talewright.research.jobs.faults.settings import DetectorSettings
from talewright.research.training.run import Run
from talewright.runtime.progress import progress

_TRAINING_FAULTS: dict[DetectorName, tuple[str, ...]] = {
    "name": ("name", "name", "name", "stranger"),
    "pronoun": ("pronoun", "pronoun", "pronoun"),
    "foreign": ("foreign", "ending"),
}
_FOLDS = 5


class Bag(NamedTuple):
    book: int
    fault: str | None
    """None for a book as it was published."""
    features: Sequence[Mapping[str, float]]


def train_detectors(books: Sequence[Pages], settings: DetectorSettings, run: Run) -> Detectors:
    bags: dict[DetectorName, list[Bag]] = {detector_name: [] for detector_name in DETECTOR_NAMES}
    with CheckModels() as models, progress("Reading", 2 * len(books), hidden=not run.is_main) as advance:
        stories = []
        for pages in books:
            stories.append(AnalysedStory.of(pages, models))
            advance(1)
        words = count_words(stories)
        for number, story in enumerate(stories):
            for detector_name in DETECTOR_NAMES:
                bags[detector_name] += _make_bags(number, story, detector_name, books, words, models)
            advance(1)
            if run.elapsed() > run.budget:
                run.ending = "out of time"
                break
    detectors = {}
    for detector_name in DETECTOR_NAMES:
        detectors[detector_name], found = cross_validate(bags[detector_name], detector_name, settings)
        run.metrics |= {f"cross_validated_{fault}": share for fault, share in found.items()}
    run.num_params = sum(len(unit) for detector in detectors.values() for unit in detector.units)
    return Detectors(words=words, **detectors)


def count_words(stories: Sequence[AnalysedStory]) -> DocumentFrequencies:
    forms = ({form for word in story.words for form in (word.lower, word.lemma.lower())} for story in stories)
    counts = Counter(form for each in forms for form in each if form.isalpha())
    shared = {form: counts[form] for form in sorted(counts) if counts[form] > 1}
    return DocumentFrequencies(books=len(stories), counts=shared)


def _make_bags(
    number: int,
    story: AnalysedStory,
    detector_name: DetectorName,
    books: Sequence[Pages],
    words: DocumentFrequencies,
    models: CheckModels,
) -> Iterator[Bag]:
    innocent = find_candidates(story, detector_name, words)
    yield Bag(number, None, [each.features for each in innocent])
    known = {each.key for each in innocent}
    for seed, fault in enumerate(_TRAINING_FAULTS[detector_name]):
        if planted := plant(fault, books[number], books, seed):
            found = find_candidates(AnalysedStory.of(planted.pages, models), detector_name, words)
            new = [
                each for each in found if each.finding.page == planted.faulty + 1 and each.key not in known
            ]
            yield Bag(number, fault, [each.features for each in new])


def cross_validate(
    bags: Sequence[Bag], detector_name: DetectorName, settings: DetectorSettings
) -> tuple[Detector, dict[str, float]]:
    """Return the mean of the folds' networks, and the share of each fault that was found when unseen."""
    if len({bag.fault is None for bag in bags if bag.features}) < 2:
        raise StoryError(
            f"These books give nothing to teach the {detector_name} detector with. Give more stories."
        )
    rows = [row for bag in bags for row in bag.features]
    scale = StandardScaler.of(rows)
    table = torch.tensor(scale.table(rows), dtype=torch.float32)
    owners = torch.tensor([number for number, bag in enumerate(bags) for _ in bag.features])
    faults, folds = np.array([bag.fault or "" for bag in bags]), np.array([bag.book % _FOLDS for bag in bags])
    unseen, units = np.zeros(len(bags)), []
    for fold in range(_FOLDS):
        taught = torch.tensor(folds != fold)[owners]
        network = _train_mlp(table[taught], owners[taught], torch.tensor(faults != ""), settings)
        with torch.no_grad():
            marks = network(table)[:, 0]
            highest = torch.full([len(bags)], -1e9).scatter_reduce(0, owners, marks, "amax").numpy()
            unseen[folds == fold] = highest[folds == fold]
            weights, biases, says = network.parameters()
            units += torch.cat([weights, biases[:, None], says.T / _FOLDS], 1).tolist()
    threshold = float(np.quantile(unseen[faults == ""], 1 - getattr(settings, f"{detector_name}_alarms")))
    detector = Detector(scaler=scale, units=np.round(units, 4).tolist(), threshold=round(threshold, 4))
    return detector, {
        fault: float((unseen[faults == fault] > threshold).mean())
        for fault in sorted({bag.fault for bag in bags if bag.fault})
    }


def _train_mlp(table: Tensor, owners: Tensor, is_fault: Tensor, settings: DetectorSettings) -> nn.Sequential:
    """All the examples fit in one batch and take seconds, so the resumable loop would only be in the way."""
    network = nn.Sequential(
        nn.Linear(table.shape[1], settings.hidden), nn.ReLU(), nn.Linear(settings.hidden, 1, bias=False)
    )
    optimiser = torch.optim.Adam(
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
    )
    used, places = torch.unique(owners, return_inverse=True)
    wanted = is_fault[used].float()
    # False alarms must be rare, so the sound books outweigh the faults.
    weights = torch.where(is_fault[used], 1 / wanted.sum(), settings.caution / (1 - wanted).sum())
    for _ in range(settings.epochs):
        marks = network(table + settings.noise * torch.randn_like(table))[:, 0].clamp(-30, 30)
        pooled = torch.zeros(len(used)).index_add(0, places, marks.exp()).log()
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(pooled, wanted, weights, reduction="sum")
        torch.autograd.backward(loss)
        optimiser.step()
    return network
