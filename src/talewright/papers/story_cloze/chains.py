"""Narrative chains (Chambers and Jurafsky, ACL 2008): which events tend to befall the same character."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, PositiveInt

from talewright.papers.story_cloze.examples import Marks, context_of
from talewright.papers.story_cloze.settings import ChainSettings
from talewright.reading.corpus.formats import ClozeStory
from talewright.reading.reader import read_pages
from talewright.reading.records import ChainEvent
from talewright.research.datasets.stories import Sentences, prepare_stories
from talewright.research.training.learners import Learner
from talewright.runtime.checkpoints import read_config, write_config
from talewright.runtime.progress import track

if TYPE_CHECKING:
    from talewright.research.training.run import Run


def event_of(link: ChainEvent) -> str:
    return f"{link.verb} {link.role}"


def chains_in(story: Sentences) -> list[list[str]]:
    """Return each character's different events, if they have several."""
    chains = (dict.fromkeys(map(event_of, chain.events)) for chain in read_pages([" ".join(story)]).chains)
    return [list(chain) for chain in chains if len(chain) > 1]


class ChainCounts(BaseModel, frozen=True, extra="forbid"):
    events: dict[str, PositiveInt]
    """How many pairs each event stood in, rare ones included."""
    pairs: dict[str, dict[str, PositiveInt]]
    """How many chains held both events. Each pair is listed under the one that sorts first."""

    @classmethod
    def count(cls, chains: Iterable[Sequence[str]], fewest: int) -> "ChainCounts":
        together = Counter(pair for chain in chains for pair in combinations(sorted(chain), 2))
        events: Counter[str] = Counter()
        pairs: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for (one, other), count in sorted(together.items()):
            events.update({one: count, other: count})
            if count >= fewest:
                pairs[one][other] = count
        return cls(events=events, pairs=pairs)

    @cached_property
    def pmi(self) -> dict[str, dict[str, float]]:
        """log P(a, b) / (P(a) P(b)), under each of the two events."""
        total = sum(self.events.values())
        table: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for one, partners in self.pairs.items():
            for other, count in partners.items():
                expected = self.events.get(one, count) * self.events.get(other, count) / max(total, 1)
                table[one][other] = table[other][one] = math.log(count / expected)
        return dict(table)

    def expected_with(self, known: Iterable[str]) -> Counter[str]:
        """Return each event's PMI with the known ones, summed. A pair that was not kept adds nothing."""
        sums: Counter[str] = Counter()
        for event in known:
            sums.update(self.pmi.get(event, {}))
        return sums

    def marks(self, stories: Sequence[ClozeStory]) -> Marks:
        return [
            [sum(self._fits(context_of(story), ending)) for ending in story.endings]
            for story in track("Reading", stories)
        ]

    def _fits(self, context: str, ending: str) -> Iterator[float]:
        reading = read_pages([context, ending])
        for chain in reading.chains:
            before, after = (
                [event_of(link) for link in chain.events if reading.sentences[link.sentence].page == page]
                for page in (0, 1)
            )
            yield from (self.pmi.get(new, {}).get(old, 0) for new in after for old in before)


@dataclass(frozen=True)
class ChainCounter(Learner[ChainCounts, ChainSettings]):
    def fit(self, data: Path, settings: ChainSettings, run: "Run") -> ChainCounts:
        training, validation = prepare_stories(data, settings.held_out, run)
        stories, chains = training + validation, []
        for story in track("Reading", stories, hidden=not run.is_main):
            chains += chains_in(story)
            if run.elapsed() > run.budget:
                run.ending = "out of time"
                break
        counts = ChainCounts.count(chains, settings.fewest)
        run.num_params = sum(map(len, counts.pairs.values()))
        run.metrics |= {"chains": len(chains), "events": len(counts.events)}
        return counts

    def save(self, model: ChainCounts, folder: Path) -> None:
        write_config(model, folder)

    def load(self, folder: Path) -> ChainCounts:
        return read_config(ChainCounts, folder)
