"""The faults job: how many planted faults are found, and how many sound books are complained of."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from talewright.checking.analysis import AnalysedStory, CheckModels
from talewright.checking.checker import find_faults
from talewright.checking.detectors import Detectors
from talewright.errors import StoryError
from talewright.reading.corpus.loading import CorpusStory
from talewright.research.datasets.stories import read_stories, story_key
from talewright.research.job import EvalRequest, Job
from talewright.research.jobs.faults.planting import FAULTS, MIN_PAGES, plant
from talewright.research.jobs.faults.settings import DetectorSettings
from talewright.research.metrics.scores import Scores, ratio_scores
from talewright.research.splits import is_held_out
from talewright.research.training.learners import Learner
from talewright.runtime.checkpoints import read_config, write_config
from talewright.runtime.progress import progress
from talewright.story.fingerprints import fingerprint

if TYPE_CHECKING:
    from talewright.research.training.run import Run

# What a finding on the faulty page must be called, for the fault to count as found.
_ACCEPTED_KINDS = {
    "name": ("name", "stranger"),
    "stranger": ("name", "stranger"),
    "pronoun": ("pronoun",),
    "repeat": ("repeat",),
    "foreign": ("foreign", "ending"),
    "ending": ("ending",),
    "order": ("order",),
}


def _read_books(path: Path) -> list[CorpusStory]:
    if not (books := [story for story in read_stories(path) if len(story.pages) >= MIN_PAGES]):
        raise StoryError(f"No story in {path} has {MIN_PAGES} pages. Give a folder of picture books' texts.")
    return books


@dataclass(frozen=True)
class DetectorLearner(Learner[Detectors, DetectorSettings]):
    def fit(self, data: Path, settings: DetectorSettings, run: "Run") -> Detectors:
        from talewright.research.jobs.faults.training import train_detectors

        books = {story_key(book): book.pages for book in _read_books(data)}
        books = {name: books[name] for name in sorted(books) if not is_held_out(name, settings.held_out)}
        run.register_data(len(books), map(fingerprint, books), repr(books))
        return train_detectors(list(books.values()), settings, run)

    def save(self, model: Detectors, folder: Path) -> None:
        write_config(model, folder)

    def load(self, folder: Path) -> Detectors:
        return read_config(Detectors, folder)


def _score(request: EvalRequest) -> Scores:
    detectors = LEARNERS[0].load(Path(str(request.model)))
    chosen, left_out = request.select(
        _read_books(request.require_data("a folder of picture books")), story_key
    )
    books = [book.pages for book in chosen]
    ratios: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    with CheckModels() as models, progress("Checking", len(books)) as advance:
        for pages in books:
            ratios["false_alarms"].append((bool(find_faults(AnalysedStory.of(pages, models), detectors)), 1))
            for fault in FAULTS:
                if planted := plant(fault, pages, books):
                    # Pronouns take longest, and bear on no other kind of finding.
                    findings = find_faults(
                        AnalysedStory.of(planted.pages, models), detectors, pronouns=fault == "pronoun"
                    )
                    kinds = {each.kind for each in findings if each.page == planted.faulty + 1}
                    ratios[f"found_{fault}"].append((not kinds.isdisjoint(_ACCEPTED_KINDS[fault]), 1))
            advance(1)
    return replace(ratio_scores(len(books), dict(sorted(ratios.items()))), left_out=left_out)


LEARNERS = [DetectorLearner("continuity", "faults", DetectorSettings)]
JOBS = [Job("faults", ("continuity",), _score)]
