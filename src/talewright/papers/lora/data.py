"""The stories to tune on, and their split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.reading.corpus.loading import load_corpus
from talewright.research.splits import is_held_out
from talewright.runtime.language_model import LanguageModel
from talewright.story.fingerprints import fingerprint, text_key
from talewright.story.paging import split_sentences
from talewright.writing.brief import Brief
from talewright.writing.prompts import story_prompt

FEWEST_STORIES = 5
_VALIDATION_SHARE = 0.1
_MOST_FOR_VALIDATION = 8


@dataclass(frozen=True)
class StoryExample:
    """A story, and the request that `tell` would have made for it."""

    name: str
    """The title's words, which versions of one book share; or without a title, the text's."""
    prompt: str
    text: str

    @property
    def fingerprints(self) -> set[str]:
        return {fingerprint(self.name), fingerprint(text_key(self.text))}


def read_stories(path: Path) -> list[StoryExample]:
    """Return each story once, in an order that owes nothing to the names of files."""
    corpus = load_corpus(path)
    corpus.warn_of_unread()
    samples = {}
    for story in corpus.stories:
        text = "\n\n".join(story.pages).strip()
        if words := text_key(text):
            premise = story.title or split_sentences(text)[0][:200]
            samples[words] = StoryExample(
                text_key(story.title or "") or words, story_prompt(Brief(premise)), text
            )
    return sorted(samples.values(), key=lambda sample: (fingerprint(sample.name), sample.text))


def split_stories(
    stories: Sequence[StoryExample], held_out: float, path: Path
) -> tuple[list[StoryExample], list[StoryExample]]:
    """Return those to train on and those to validate on. The held-out share is in neither."""
    names = list(dict.fromkeys(story.name for story in stories))
    if len(names) < FEWEST_STORIES:
        raise StoryError(
            f"Tuning needs at least {FEWEST_STORIES} stories with different titles, and {path} has "
            f"{len(names)}. Put 20 or more in one folder, a file for each."
        )
    # The names are in order of hash, so if chance holds out nearly all, the last few are taken back.
    used = [name for name in names if not is_held_out(name, held_out) or name in names[-3:]]
    count = min(max(round(_VALIDATION_SHARE * len(used)), 1), _MOST_FOR_VALIDATION)
    validation, training = set(used[:count]), set(used[count:])
    return [each for each in stories if each.name in training], [
        each for each in stories if each.name in validation
    ]


# A later passage starts with the end of the one before, unscored, so that no story seems to start midway.
_OVERLAP = 8


class Passage(NamedTuple):
    prompt: list[int]
    reply: list[int]
    scored: int
    """How many of the reply's last tokens count."""

    @property
    def length(self) -> int:
        return len(self.prompt) + len(self.reply)


def split_passages(model: LanguageModel, story: StoryExample, most_tokens: int) -> Iterator[Passage]:
    """Cut a story into even passages that score each token once, its end included."""
    prompt, _ = model.encode_prompt(story.prompt)
    tokens = [*model.encode(story.text), model.tokenizer.eos_token_id]
    room = int(min(most_tokens, model.max_length - len(prompt) - _OVERLAP))
    if room < 1:
        raise StoryError(
            f"{model.name} has no room for a story after its title. Shorten it, or choose another writer."
        )
    count = -(-len(tokens) // room)
    for part in range(count):
        start, end = len(tokens) * part // count, len(tokens) * (part + 1) // count
        yield Passage(prompt, tokens[max(0, start - _OVERLAP) : end], end - start)
