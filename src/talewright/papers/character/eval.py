"""The job `continue`: write a story's next sentence, given who acts in it."""

from collections.abc import Sequence
from operator import sub
from pathlib import Path
from typing import TYPE_CHECKING

from talewright.papers.character.config import CONTINUE, LEARNERS
from talewright.papers.character.data import Turn, story_turns
from talewright.papers.character.inference import CharacterPlanner, load_planner
from talewright.reading.event_stories import EventStory, character_index
from talewright.research.datasets.event_stories import load_eval_stories
from talewright.research.job import EvalRequest
from talewright.research.jobs.planning import ScoreAccumulator, lm_next_sentence, planning_job
from talewright.research.metrics.scores import Scores
from talewright.runtime.engines import Engine
from talewright.runtime.progress import track

if TYPE_CHECKING:
    from talewright.papers.character.model import CharacterModel


def score_trained(request: EvalRequest) -> Scores:
    """Perplexity with and without the cost of the plan, BLEU, and the character model's action metrics."""
    planner = load_planner(request.method, Path(str(request.model)))
    model, totals = planner.model, ScoreAccumulator()
    stories, left_out = load_eval_stories(request, model.config.cut)
    for story in track("Scoring", stories):
        if not (turns := [*story_turns(story, model.config.context)]):
            continue
        nll, tokens = model.turn_nll(turns), sum(len(turn.sentence) + 1 for turn in turns)
        totals.add_nll("perplexity", map(sum, nll), tokens)
        totals.add_nll("perplexity_given_plan", (words for _, words in nll), tokens)
        totals.outputs += model.greedy(turns)
        totals.references += [turn.sentence for turn in turns]
        if isinstance(planner, CharacterPlanner):
            _score_actions(planner.model, turns, totals)
    return totals.scores(left_out)


def _score_actions(model: "CharacterModel", turns: Sequence[Turn], totals: ScoreAccumulator) -> None:
    """Score the verb alone, beside two controls: the verbs' frequencies, and the model without C."""
    verbs = [model.example(turn).verb for turn in turns]
    with_character, without = model.action_log_probs(turns)
    prior = model.verb_prior.log().expand_as(with_character)
    correct, nll = {}, {}
    for suffix, log_probs in {"": with_character, "_commonest": prior, "_no_character": without}.items():
        predictions = (log_probs[:, 1:].argmax(-1) + 1).tolist()  # Never the unknown verb.
        correct[suffix] = [prediction == verb for prediction, verb in zip(predictions, verbs, strict=True)]
        nll[suffix] = (-log_probs[range(len(verbs)), verbs]).tolist()
        totals.add_rate(f"action_accuracy{suffix}", correct[suffix])
        totals.add_nll(f"action_perplexity{suffix}", nll[suffix], len(verbs))
        if suffix:  # Paired by turn, since the model and its controls err on the same stories.
            totals.add_rate(f"action_gain_over{suffix}", [*map(sub, correct[""], correct[suffix])])
            totals.add_nll(f"action_perplexity_over{suffix}", map(sub, nll[""], nll[suffix]), len(verbs))


def score_lm(engine: Engine, story: EventStory, totals: ScoreAccumulator) -> None:
    correct = []
    for index, sentence in enumerate(story.sentences):
        actor, verb, *_ = sentence.events[0]
        if character_index(actor) is not None:
            words, event = lm_next_sentence(engine, story, index, actor)
            correct.append(event[1] == verb)
            totals.outputs.append(words)
            totals.references.append(story.tokens(sentence, "words"))
    totals.add_rate("action_accuracy", correct)


JOBS = [planning_job(CONTINUE, (learner.name for learner in LEARNERS), score_trained, score_lm)]
