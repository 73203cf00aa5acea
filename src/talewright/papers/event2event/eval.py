"""The jobs `next-event` and `realise`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from talewright.papers.event2event.baselines import EventCounts
from talewright.papers.event2event.config import LEARNERS, NEXT_EVENT, REALISE, VARIANTS, NextEventSettings
from talewright.papers.event2event.data import next_event_examples
from talewright.papers.event2event.inference import load_planner, load_realiser
from talewright.reading.event_stories import EventStory, tokenise
from talewright.research.datasets.event_stories import DATA_HINT, load_eval_stories, load_training_stories
from talewright.research.job import EvalRequest
from talewright.research.jobs.planning import ScoreAccumulator, lm_next_sentence, planning_job
from talewright.research.metrics.scores import Scores
from talewright.runtime.engines import Engine
from talewright.runtime.progress import track
from talewright.suggesting.memory import StoryMemory
from talewright.suggesting.planners import LMPlanner
from talewright.suggesting.steps import same_event


def score_next_event(request: EvalRequest) -> Scores:
    """Perplexity and the BLEU of greedy outputs. Without --model, `counts` is first fitted to the data."""
    if request.model:
        model = load_planner(request.method, Path(request.model)).model
    else:
        settings, data = NextEventSettings(), request.require_data(DATA_HINT)
        splits = load_training_stories(data, VARIANTS[settings.variant].cut, settings.held_out)
        model = EventCounts.from_stories(splits.training, settings)
        request = replace(request, trained_on=frozenset(splits.fingerprints))
    variant, totals = VARIANTS[model.config.variant], ScoreAccumulator()
    stories, left_out = load_eval_stories(request, variant.cut)
    for story in track("Scoring", stories):
        if examples := next_event_examples(story, model.config, model.vocabulary):
            # Where every output has the same length, the end token is certain and is not counted.
            nll = [each for row in model.token_nll(examples) for each in row[: variant.target_length]]
            totals.add_nll("perplexity", nll, len(nll))
            totals.outputs += model.greedy(examples)
            totals.references += [example.target for example in examples]
    return totals.scores(left_out)


def score_lm_next_event(engine: Engine, story: EventStory, totals: ScoreAccumulator) -> None:
    """The writer writes the next sentence, and the reader finds its event."""
    references = [sentence.events[0] for sentence in story.sentences[1:]]
    events = [lm_next_sentence(engine, story, index, None)[1] for index in range(1, len(story.sentences))]
    totals.outputs += events
    totals.references += references
    totals.add_rate("action_accuracy", [a[1] == b[1] for a, b in zip(events, references, strict=True)])


def score_realise(request: EvalRequest) -> Scores:
    """Perplexity, BLEU in the model's own form, and the share of sentences that keep their event."""
    realiser = load_realiser(request.method, Path(str(request.model)))
    model, totals = realiser.model, ScoreAccumulator()
    stories, left_out = load_eval_stories(request, model.config.cut)
    for story in track("Scoring", stories):
        if not story.sentences:
            continue
        rows = model.token_nll([model.example(story, sentence)[0] for sentence in story.sentences])
        totals.add_nll("perplexity", map(sum, rows), sum(map(len, rows)))
        beams, memory = model.generate(story, story.sentences), StoryMemory.from_story(story)
        totals.outputs += [beam[0] for beam in beams]
        totals.references += [story.tokens(sentence, model.form) for sentence in story.sentences]
        texts = [realiser.detokenise(*pair, memory) for pair in zip(beams, story.sentences, strict=True)]
        _add_kept(texts, memory, totals)
    return totals.scores(left_out)


def score_lm_realise(engine: Engine, story: EventStory, totals: ScoreAccumulator) -> None:
    if not story.sentences:
        return
    texts = [
        LMPlanner(engine).realise([sentence], StoryMemory.from_story(story, index), 0)[0]
        for index, sentence in enumerate(story.sentences)
    ]
    totals.outputs += [tokenise(each[0].rstrip(".")) if each else () for each in texts]
    totals.references += [story.tokens(sentence, "words") for sentence in story.sentences]
    _add_kept(texts, StoryMemory.from_story(story), totals)


def _add_kept(texts: Sequence[Sequence[str]], memory: StoryMemory, totals: ScoreAccumulator) -> None:
    """Score whether the reader finds each sentence's event in its best wording."""
    found = [memory.extract_events(each[0]) if each else [] for each in texts]
    for metric, by_class in (("kept", False), ("kept_verb_class", True)):
        kept = [
            any(same_event(sentence.events[0], tokens, verb_by_class=by_class) for _, tokens in events)
            for sentence, events in zip(memory.story.sentences, found, strict=True)
        ]
        totals.add_rate(metric, kept)


def _methods(job: str) -> list[str]:
    return [learner.name for learner in LEARNERS if learner.job == job]


JOBS = [
    replace(
        planning_job(NEXT_EVENT, _methods(NEXT_EVENT), score_next_event, score_lm_next_event),
        model_optional=("counts",),
    ),
    planning_job(REALISE, _methods(REALISE), score_realise, score_lm_realise),
]
