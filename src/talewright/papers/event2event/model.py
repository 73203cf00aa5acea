"""Martin et al., "Event Representations for Automated Story Generation with Deep Neural Nets", AAAI 2018.

An event is e = <s, v, o, m>: subject, verb, object and modifier, with ∅ for an empty slot. A story grows by

    sentence -> event e_t -> event2event -> e_t+1 -> event2sentence -> sentence

The paper's contribution is the representation. `reading/events.py` extracts the events, and
`reading/representations.py` numbers their characters and generalises their words to WordNet and VerbNet
classes. `data.py` pairs them as inputs and outputs, for each of `config.VARIANTS`.

Both networks are the LSTM encoder-decoder of `research/layers/seq2seq.py`, trained by cross-entropy. For
batch B, source length S, target length T, width d and vocabulary V:

    source (B, S) -> embedding, LSTM encoder -> states (B, S, d)
    target so far (B, T) -> embedding, LSTM decoder, attention over the states -> (B, T, d)
    -> tied output layer, mixed with copying from the source -> log p (B, T, V)
"""

from collections.abc import Sequence

from talewright.papers.event2event.config import (
    MAX_SENTENCE_TOKENS,
    VARIANTS,
    Event2EventConfig,
    Event2SentenceConfig,
    token_form,
)
from talewright.papers.event2event.data import sentence_pair
from talewright.reading.event_stories import EMPTY_SLOT, EventSentence, EventStory, Tokens
from talewright.reading.lexicon import base_form, verb_class
from talewright.research.datasets.event_stories import (
    BANNED,
    TokenExample,
    ban_placeholders,
    mask_unknown,
    substitute,
    undo_numbering,
)
from talewright.research.token_seq2seq import TokenSeq2Seq

BEAM_SIZE = 5


class Event2Event(TokenSeq2Seq):
    """P(e_t+1 | e_t). The source is four tokens for each event of the history, or five with a genre."""

    def __init__(self, config: Event2EventConfig) -> None:
        super().__init__(config.words, config.lstm)
        self.config = config

    def greedy(self, examples: Sequence[TokenExample]) -> list[Tokens]:
        max_len = VARIANTS[self.config.variant].target_length or MAX_SENTENCE_TOKENS
        return [beam[0] for beam in self.beam_search(examples, max_len)]


class Event2Sentence(TokenSeq2Seq):
    """P(sentence | e), decoded by beam search. The source is a tense token and the event's four."""

    def __init__(self, config: Event2SentenceConfig) -> None:
        super().__init__(config.words, config.lstm)
        self.config, self.form = config, token_form(config.events)
        self._common = frozenset(config.words[: config.common])
        self._banned = ban_placeholders(self.vocabulary) | {EMPTY_SLOT: BANNED}

    def example(self, story: EventStory, sentence: EventSentence) -> tuple[TokenExample, dict[str, str]]:
        """Return the sentence's pair with rare words masked, and what each placeholder stands for."""
        order: list[str] = []
        example, words = mask_unknown(
            sentence_pair(story, sentence, self.config.events, order), self._is_known
        )
        return example, words | undo_numbering(order)

    def generate(self, story: EventStory, sentences: Sequence[EventSentence]) -> list[list[Tokens]]:
        """Return candidate sentences for each event, in `self.form`, ranked by coverage of its slots."""
        examples, replacements = zip(*(self.example(story, each) for each in sentences), strict=True)
        biases = [
            self._banned | {token: 0.0 for token in (*filled, *example.source[1:]) if token != EMPTY_SLOT}
            for example, filled in zip(examples, replacements, strict=True)
        ]
        beams = self.beam_search(examples, MAX_SENTENCE_TOKENS, beam_size=BEAM_SIZE, biases=biases)
        return [
            _rank_by_coverage(
                [substitute(each, filled) for each in beam], story.events(sentence, self.form)[0]
            )
            for sentence, beam, filled in zip(sentences, beams, replacements, strict=True)
        ]

    def _is_known(self, token: str) -> bool:
        # Classes and placeholders are never masked: they have no inflections.
        return token in self._common or not token.replace("-", "").isalpha()


def _rank_by_coverage(beam: Sequence[Tokens], event: Tokens) -> list[Tokens]:
    def missing_slots(tokens: Tokens) -> tuple[int, bool]:
        verbs = [base_form(token, "verb") or token for token in tokens]
        nouns = (base_form(token, "noun") for token in tokens)
        present = {EMPTY_SLOT, *tokens, *verbs, *map(verb_class, verbs), *nouns}
        return sum(slot not in present for slot in event[:3]), event[3] not in present

    return sorted(beam, key=missing_slots)
