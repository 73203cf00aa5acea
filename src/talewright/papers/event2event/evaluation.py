"""The jobs `next-event`, `realise` and `continue`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import sub
from typing import TYPE_CHECKING

from talewright.papers.character.turns import Turn, turns_of
from talewright.papers.event2event.next_event import NextEvents
from talewright.reading.event_stories import EMPTY_SLOT, EventStory, Tokens, tokenise
from talewright.research.metrics.scores import Ratio, Scores, perplexity_scores, ratio_scores
from talewright.research.metrics.text import bleu
from talewright.runtime.progress import track
from talewright.suggesting.memory import Memory
from talewright.suggesting.planners import Prompted
from talewright.suggesting.steps import keeps

if TYPE_CHECKING:
    from talewright.papers.character.continuer import Continuer
    from talewright.papers.character.network import CharacterNetwork
    from talewright.papers.event2event.event2sentence import Event2Sentence


class Marks:
    """A method's results, story by story, since the examples of one story are not independent."""

    def __init__(self) -> None:
        self.written: list[Tokens] = []
        self.references: list[Tokens] = []
        self._nats: defaultdict[str, list[Ratio]] = defaultdict(list)
        self._rates: defaultdict[str, list[Ratio]] = defaultdict(list)

    def add_nats(self, name: str, nats: Iterable[float], tokens: int) -> None:
        self._nats[name].append((sum(nats), tokens))

    def add_rate(self, name: str, marks: Sequence[float]) -> None:
        self._rates[name].append((sum(marks), len(marks)))

    def scores(self) -> Scores:
        if not (count := len(self.references)):
            return Scores(0, {})
        first, second = perplexity_scores(count, self._nats), ratio_scores(count, self._rates)
        more = {"unigram_perplexity": unigram_perplexity(self.references)} if self._nats else {}
        metrics = {**first.metrics, **more, "bleu": bleu(self.written, self.references), **second.metrics}
        return Scores(count, metrics, {**first.intervals, **second.intervals})


def unigram_perplexity(references: Iterable[Tokens]) -> float:
    """The figure of Martin et al.: it measures how varied the references are, and no model enters it."""
    counts = Counter(token for reference in references for token in reference)
    return math.exp(-sum(n / counts.total() * math.log(n / counts.total()) for n in counts.values()))


def score_next_events(model: NextEvents, stories: Sequence[EventStory]) -> Scores:
    marks = Marks()
    for story in track("Scoring", stories):
        if not (lessons := model.lessons(story)):
            continue
        # Where every output is as long, its end is no news.
        nats = [nat for row in model.surprises(lessons) for nat in row[: model.variant.length]]
        marks.add_nats("perplexity", nats, len(nats))
        marks.written += model.expected(lessons)
        marks.references += [lesson.target for lesson in lessons]
    return marks.scores()


def score_realiser(model: "Event2Sentence | Prompted", stories: Sequence[EventStory]) -> Scores:
    marks = Marks()
    for story in track("Scoring", stories):
        if not story.sentences:
            continue
        memory = Memory.of_outline(story)
        if isinstance(model, Prompted):
            beams = [
                model.sentences([telling], Memory.of_outline(story, at), 0)[0]
                for at, telling in enumerate(story.sentences)
            ]
            marks.written += [tokenise(beam[0].rstrip(".")) if beam else () for beam in beams]
            marks.references += [story.tokens(telling, "words") for telling in story.sentences]
        else:
            rows = model.surprises([model.lesson(story, telling)[0] for telling in story.sentences])
            marks.add_nats("perplexity", map(sum, rows), sum(map(len, rows)))
            versions = model.versions(story, story.sentences)
            beams = [model.filled(*pair, memory) for pair in zip(versions, story.sentences, strict=True)]
            marks.written += [each[0] for each in versions]
            marks.references += [story.tokens(telling, model.form) for telling in story.sentences]
        read = [[told for _, told in memory.events_in(beam[0])] if beam else [] for beam in beams]
        for name, by_class in (("kept", False), ("kept_verb_class", True)):
            pairs = zip(story.sentences, read, strict=True)
            kept = [
                any(keeps(t.events[0], each, verb_by_class=by_class) for each in told) for t, told in pairs
            ]
            marks.add_rate(name, kept)
    return marks.scores()


def score_continuer(model: "Continuer", stories: Sequence[EventStory]) -> Scores:
    from talewright.papers.character.network import CharacterNetwork

    marks = Marks()
    for story in track("Scoring", stories):
        if not (turns := [*turns_of(story, model.config.context)]):
            continue
        nats, tokens = model.turn_surprises(turns), sum(len(turn.sentence) + 1 for turn in turns)
        marks.add_nats("perplexity", map(sum, nats), tokens)
        marks.add_nats("perplexity_given_plan", (words for _, words in nats), tokens)
        marks.written += model.continuations(turns)
        marks.references += [turn.sentence for turn in turns]
        if isinstance(model, CharacterNetwork):
            _mark_actions(model, turns, marks)
    return marks.scores()


def _mark_actions(model: "CharacterNetwork", turns: Sequence[Turn], marks: Marks) -> None:
    """A verb that the model does not know is never guessed."""
    verbs = [model.act(turn).verb for turn in turns]
    own, anyones = model.action_chances(turns)
    methods = {"": own, "_commonest": model.verb_shares.log().expand_as(own), "_no_character": anyones}
    right, nats = {}, {}
    for name, chances in methods.items():
        guesses = (chances[:, 1:].argmax(-1) + 1).tolist()
        right[name] = [guess == verb for guess, verb in zip(guesses, verbs, strict=True)]
        nats[name] = (-chances[range(len(verbs)), verbs]).tolist()
        marks.add_rate(f"action_accuracy{name}", right[name])
        marks.add_nats(f"action_perplexity{name}", nats[name], len(verbs))
        if name:  # Turn by turn, since the two err on the same stories.
            marks.add_rate(f"action_gain_over{name}", [*map(sub, right[""], right[name])])
            marks.add_nats(f"action_perplexity_over{name}", map(sub, nats[""], nats[name]), len(verbs))


def score_writer(writer: Prompted, stories: Sequence[EventStory], job: str) -> Scores:
    """It writes the next sentence, which `read` turns into an event. For `continue` it is told who acts."""
    marks = Marks()
    for story in track("Scoring", stories):
        right = []
        for at, telling in enumerate(story.sentences):
            memory, event = Memory.of_outline(story, at), telling.events[0]
            if not (memory.role(event[0]) if job == "continue" else at):
                continue
            ideas = writer.ideas(memory, event[0] if job == "continue" else None, at)
            text = next((idea.texts[0] for idea in ideas), "")
            told = next((tokens for _, tokens in memory.events_in(text)), (EMPTY_SLOT,) * len(event))
            right.append(told[1] == event[1])
            marks.written.append(tokenise(text.rstrip(".")) if job == "continue" else told)
            marks.references.append(story.tokens(telling, "words") if job == "continue" else event)
        marks.add_rate("action_accuracy", right)
    return marks.scores()
