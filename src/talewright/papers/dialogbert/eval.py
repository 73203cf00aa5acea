"""The dialogue job, which scores replies, and the order job, which scores restoring shuffled sentences."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from talewright.papers.dialogbert.baselines import (
    BigramLearner,
    BigramModel,
    PromptedWriter,
    order_by_likelihood,
)
from talewright.papers.dialogbert.config import (
    BigramSettings,
    DialogBertConfig,
    DialogBertSettings,
    DornSettings,
)
from talewright.papers.dialogbert.data import (
    MAX_REPLY_TOKENS,
    Dialogue,
    Exchange,
    load_eval_data,
    load_training_data,
    to_exchanges,
)
from talewright.research.datasets.stories import read_stories, story_key, story_sentences
from talewright.research.job import EvalRequest, Job
from talewright.research.layers.vocabulary import split_words
from talewright.research.metrics.ranking import order_ratios, seeded_permutation
from talewright.research.metrics.scores import Scores, perplexity_scores, ratio_scores
from talewright.research.metrics.text import TEXT_METRIC_LIBRARIES, bleu_and_nist
from talewright.research.training.learners import Learner, NetworkLearner
from talewright.runtime.engines import open_scorer
from talewright.runtime.extras import require_models
from talewright.runtime.model_files import DEFAULT_WRITER

if TYPE_CHECKING:
    from talewright.research.training.run import Run

_MAX_SENTENCES = 7
_TRAIN_MODULE = "talewright.papers.dialogbert.train"


class DialogueModel(Protocol):
    def nll(self, exchanges: Sequence[Exchange]) -> list[float]:
        """Return -log p of each reply and its end token, over at most MAX_REPLY_TOKENS words and marks."""

    def generate(self, contexts: Sequence[Sequence[str]], seeds: Sequence[int] | None = None) -> list[str]:
        """Return a reply to each context: greedy, or sampled if there are seeds."""


@dataclass(frozen=True)
class DornLearner(NetworkLearner[DornSettings]):
    def fit(self, data: Path, settings: DornSettings, run: "Run") -> Any:
        return import_module(self.module).fit_orderer(data, settings, run)

    def build(self, config: Any) -> Any:
        return import_module(self.module).SentenceOrderer(config)


LEARNERS: list[Learner[Any, Any]] = [
    NetworkLearner("dialogbert", "dialogue", DialogBertSettings, _TRAIN_MODULE, DialogBertConfig),
    BigramLearner("counts", "dialogue", BigramSettings),
    DornLearner("dorn", "order", DornSettings, _TRAIN_MODULE, DialogBertConfig),
]


def load_model(method: str, folder: Path) -> Any:
    return next(each for each in LEARNERS if each.name == method).load(folder)


def score_dialogue(request: EvalRequest) -> Scores:
    data = request.require_data("DailyDialog's folder, or one of its files")
    require_models("Scoring dialogue", TEXT_METRIC_LIBRARIES)
    model: DialogueModel
    if request.method == "lm":
        model = PromptedWriter(request.model or DEFAULT_WRITER)
    elif request.model:
        model = load_model(request.method, Path(request.model))
    else:
        training = load_training_data(data, BigramSettings())
        model = BigramModel.from_data(training)
        request = replace(request, trained_on=frozenset(training.fingerprints))
    dialogues, left_out = load_eval_data(data, request)
    if not dialogues:
        return Scores(0, {}, left_out=left_out)
    perplexity, overlap = _perplexity(model, dialogues), _overlap(model, dialogues)
    order = _context_order(model, dialogues) if request.method == "dialogbert" else Scores(0, {})
    metrics = {**perplexity.metrics, **overlap, **order.metrics}
    return Scores(len(dialogues), metrics, {**perplexity.intervals, **order.intervals}, left_out=left_out)


def with_wrong_contexts(dialogues: Sequence[Dialogue]) -> list[Exchange]:
    """Give each reply the start of another dialogue as its context, of the same length if possible."""
    order = random.Random(0).sample(range(len(dialogues)), len(dialogues))
    other = {index: dialogues[following] for index, following in pairwise([*order, order[0]])}
    return [
        Exchange(other[index][: len(context)], reply)
        for index, dialogue in enumerate(dialogues)
        for context, reply in to_exchanges([dialogue])
    ]


def _perplexity(model: DialogueModel, dialogues: Sequence[Dialogue]) -> Scores:
    exchanges = to_exchanges(dialogues)
    lengths = [min(len(split_words(each.reply)) + 1, MAX_REPLY_TOKENS) for each in exchanges]
    spans = list(pairwise(accumulate((len(dialogue) - 1 for dialogue in dialogues), initial=0)))
    nlls = {"perplexity": model.nll(exchanges)}
    if len(dialogues) > 1:
        nlls["perplexity_wrong_context"] = model.nll(with_wrong_contexts(dialogues))
    totals = {name: [(sum(nll[a:b]), sum(lengths[a:b])) for a, b in spans] for name, nll in nlls.items()}
    return perplexity_scores(len(dialogues), totals)


def _overlap(model: DialogueModel, dialogues: Sequence[Dialogue]) -> dict[str, float]:
    """Return BLEU and NIST of the greedy replies, and the share of them that are distinct."""
    exchanges = to_exchanges(dialogues)
    replies = model.generate([each.context for each in exchanges])
    metrics = bleu_and_nist([*map(split_words, replies)], [split_words(each.reply) for each in exchanges])
    return {**metrics, "distinct_replies": len(set(replies)) / len(replies)}


def _context_order(model: Any, dialogues: Sequence[Dialogue]) -> Scores:
    """Return Kendall's tau of DialogBERT's order for the shuffled start of each dialogue."""
    if (length := model.config.transformer.utterances) < 2:
        return Scores(0, {})
    positions, shuffled = _shuffle([dialogue[:length] for dialogue in dialogues])
    tau = order_ratios(positions, model.order_scores(shuffled))["kendall_tau"]
    return ratio_scores(len(dialogues), {"kendall_tau": tau})


def score_order(request: EvalRequest) -> Scores:
    stories, left_out = request.select(read_stories(request.require_data("a corpus of stories")), story_key)
    positions, shuffled = _shuffle([story_sentences(story)[:_MAX_SENTENCES] for story in stories])
    ratios = order_ratios(positions, _order_scores(shuffled, request)) if stories else {}
    return ratio_scores(len(stories), ratios, left_out)


def _order_scores(stories: Sequence[Sequence[str]], request: EvalRequest) -> list[list[float]]:
    """Return a score for each sentence, highest for the one that should come first."""
    if request.method == "chance":
        rng = random.Random(0)
        return [[rng.random() for _ in story] for story in stories]
    if request.method == "lm":
        with open_scorer(request.model or DEFAULT_WRITER) as scorer:
            return [order_by_likelihood(story, scorer) for story in stories]
    return list(load_model(request.method, Path(str(request.model))).order_scores(stories))


def _shuffle(texts: Sequence[tuple[str, ...]]) -> tuple[list[list[int]], list[tuple[str, ...]]]:
    """Return each shuffled text's true positions, and the shuffled texts. Every method gets the same."""
    positions = list(map(seeded_permutation, texts))
    return positions, [tuple(text[i] for i in order) for text, order in zip(texts, positions, strict=True)]


JOBS = [
    Job(
        "dialogue",
        ("lm", "dialogbert", "counts"),
        score_dialogue,
        ("test", "validation", "held-out"),
        takes_model=("lm",),
        model_optional=("counts",),
    ),
    Job("order", ("lm", "dorn", "chance"), score_order, ("held-out", "all"), takes_model=("lm",)),
]
