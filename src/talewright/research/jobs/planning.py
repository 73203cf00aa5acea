"""What the jobs `next-event`, `realise` and `continue` share. Their papers' `eval.py` declare them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

from talewright.reading.event_stories import EMPTY_SLOT, EventStory, Tokens, tokenise
from talewright.research.datasets.event_stories import DATA_HINT, EVENT_SLOTS, SPLITS, load_eval_stories
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Ratio, Scores, perplexity_scores, ratio_scores
from talewright.research.metrics.text import TEXT_METRIC_LIBRARIES, bleu
from talewright.runtime.engines import Engine, open_engine
from talewright.runtime.extras import require_models
from talewright.runtime.progress import track
from talewright.suggesting.memory import StoryMemory
from talewright.suggesting.planners import LM, LMPlanner


class ScoreAccumulator:
    """Totals by story. Intervals resample whole stories, since a story's examples are not independent."""

    def __init__(self) -> None:
        self.outputs: list[Tokens] = []
        self.references: list[Tokens] = []
        self._nll: defaultdict[str, list[Ratio]] = defaultdict(list)
        self._rates: defaultdict[str, list[Ratio]] = defaultdict(list)

    def add_nll(self, metric: str, nll: Iterable[float], tokens: int) -> None:
        self._nll[metric].append((sum(nll), tokens))

    def add_rate(self, metric: str, values: Sequence[float]) -> None:
        self._rates[metric].append((sum(values), len(values)))

    def scores(self, left_out: int) -> Scores:
        if not (count := len(self.references)):
            return Scores(0, {}, left_out=left_out)
        perplexities, rates = perplexity_scores(count, self._nll), ratio_scores(count, self._rates)
        unigram = {"unigram_perplexity": unigram_perplexity(self.references)} if self._nll else {}
        metrics = {
            **perplexities.metrics,
            **unigram,
            "bleu": bleu(self.outputs, self.references),
            **rates.metrics,
        }
        return Scores(count, metrics, {**perplexities.intervals, **rates.intervals}, left_out=left_out)


def unigram_perplexity(references: Iterable[Tokens]) -> float:
    """The "perplexity" of Martin et al.: exp of the references' unigram entropy. No model enters it."""
    counts = Counter(token for reference in references for token in reference)
    return math.exp(-sum(n / counts.total() * math.log(n / counts.total()) for n in counts.values()))


def planning_job(
    name: str,
    trained_methods: Iterable[str],
    score_trained: Callable[[EvalRequest], Scores],
    score_lm: Callable[[Engine, EventStory, ScoreAccumulator], None],
) -> Job:
    """Return a job with the trained methods and `lm`. `score_lm` adds one story's results."""

    def score(request: EvalRequest) -> Scores:
        request.require_data(DATA_HINT)
        require_models(f"The {name} job", TEXT_METRIC_LIBRARIES)
        if request.method != LM:
            return score_trained(request)
        stories, left_out = load_eval_stories(request, "clauses")
        totals = ScoreAccumulator()
        with closing(open_engine(request.model)) as engine:
            for story in track("Scoring", stories):
                score_lm(engine, story, totals)
        return totals.scores(left_out)

    return Job(name, (*trained_methods, LM), score, SPLITS, takes_model=(LM,))


def lm_next_sentence(
    engine: Engine, story: EventStory, index: int, actor: str | None
) -> tuple[Tokens, Tokens]:
    """Return the writer's version of the story's sentence at `index`, and its first event."""
    memory = StoryMemory.from_story(story, index)
    candidates = LMPlanner(engine, candidates=1).propose(memory, actor, index)
    text = next((candidate.texts[0] for candidate in candidates), "")
    event = next((tokens for _, tokens in memory.extract_events(text)), (EMPTY_SLOT,) * EVENT_SLOTS)
    return tokenise(text.rstrip(".")), event
