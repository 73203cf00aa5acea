"""The paper's baselines. Each is the shared seq2seq, with a turn laid out in another way.

conditional-lm  the decoder reads the title and the context
seq2seq         the encoder reads the title, and the decoder the context
incremental     the encoder reads both
plan-and-write  predicts a keyword, then writes as `incremental` does with that keyword (Yao et al., 2019)
events          predicts an event from the last, then writes from that event alone (Martin et al., 2018)
"""

from collections.abc import Sequence

from talewright.papers.character.config import ContinueConfig
from talewright.papers.character.data import MAX_SENTENCE_TOKENS, Turn
from talewright.reading.event_stories import EMPTY_SLOT, Tokens
from talewright.research.datasets.event_stories import EVENT_SLOTS, TokenExample
from talewright.research.token_seq2seq import TokenSeq2Seq

# One network does both stages, and these tokens tell it which.
PLAN, WRITE = "<PLAN>", "<WRITE>"


class Baseline(TokenSeq2Seq):
    def __init__(self, config: ContinueConfig) -> None:
        super().__init__(config.words, config.lstm)
        self.config = config
        self.plan_length = {"plan-and-write": 1, "events": EVENT_SLOTS}.get(config.method, 0)

    def plan_example(self, turn: Turn) -> TokenExample:
        if self.config.method == "events":
            return TokenExample((*turn.last_event, PLAN), turn.event)
        keywords = map(self._keyword, turn.history)
        return TokenExample((*turn.title, *keywords, PLAN), (self._keyword(turn.sentence),))

    def write_example(self, turn: Turn, plan: Tokens) -> TokenExample:
        match self.config.method:
            case "conditional-lm":
                return TokenExample((), turn.sentence, prefix=(*turn.title, WRITE, *turn.context, WRITE))
            case "seq2seq":
                return TokenExample(turn.title, turn.sentence, prefix=(*turn.context, WRITE))
            case "events":
                return TokenExample((turn.title[0], *plan, WRITE), turn.sentence)
        return TokenExample((*turn.title, WRITE, *turn.context, *plan), turn.sentence)

    def examples(self, turn: Turn) -> list[TokenExample]:
        """Return the turn's planning example, if the method plans, and its writing example."""
        if not self.plan_length:
            return [self.write_example(turn, ())]
        plan = self.plan_example(turn)
        return [plan, self.write_example(turn, plan.target)]

    def turn_nll(self, turns: Sequence[Turn]) -> list[tuple[float, float]]:
        """Return -log p of each turn's plan, without its end token, and of its sentence given that plan."""
        stages = [self.token_nll(stage) for stage in zip(*map(self.examples, turns), strict=True)]
        return [
            (sum(sum(plan[:-1]) for plan in plans), sum(words)) for *plans, words in zip(*stages, strict=True)
        ]

    def greedy(self, turns: Sequence[Turn]) -> list[Tokens]:
        """Return each turn's likeliest sentence for its likeliest plan."""
        plans: list[Tokens] = [()] * len(turns)
        if self.plan_length:
            plans = [beam[0] for beam in self.beam_search([*map(self.plan_example, turns)], self.plan_length)]
        beams = self.beam_search([*map(self.write_example, turns, plans)], MAX_SENTENCE_TOKENS)
        return [beam[0] for beam in beams]

    def _keyword(self, sentence: Tokens) -> str:
        """Return the sentence's rarest word that is in the vocabulary."""
        known = (token for token in sentence if token in self.vocabulary and token.isalpha())
        return max(known, key=lambda token: self.vocabulary.to_ids([token]), default=EMPTY_SLOT)
