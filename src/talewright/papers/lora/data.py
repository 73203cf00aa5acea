"""Stories as (prompt, text) examples, their training and validation split, and passages of tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from talewright.checking.sense import number_pages
from talewright.errors import StoryError
from talewright.reading.corpus.loading import load_corpus
from talewright.research.splits import is_held_out
from talewright.story.fingerprints import fingerprint, text_key
from talewright.story.paging import split_sentences
from talewright.writing.brief import Brief
from talewright.writing.prompts import outline_prompt, story_prompt
from talewright.writing.words import content_words

if TYPE_CHECKING:
    from talewright.runtime.adapters import RequestKind
    from talewright.runtime.language_model import LanguageModel

_MIN_STORIES = 5
_VALIDATION_SHARE = 0.1
_MAX_VALIDATION = 8
# A later passage starts with this many unscored tokens of the one before, so no story seems to start midway.
_OVERLAP = 8
# One outline's size. A longer story gives several, since every passage repeats the whole prompt.
_OUTLINE_PAGES, _OUTLINE_WORDS = 8, 220
_MIN_CLAUSE_WORDS, _MAX_CLAUSE_WORDS, _BLANK_WORDS = 3, 10, 4


@dataclass(frozen=True)
class Sample:
    """A story, and the prompt that `draft` would build with its title as the premise."""

    name: str
    """The title's words, which versions of one book share; or without a title, the text's."""
    prompt: str
    text: str
    outlined: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """If not empty, what to train on in place of those: `arc`'s prompt and reply for each run of pages."""

    @property
    def fingerprints(self) -> set[str]:
        return {fingerprint(self.name), fingerprint(text_key(self.text))}


def derive_beat(page: str, *, with_blank: bool) -> str:
    """Return the page's first clause, and if asked for, a blank with some key words of the rest.

    A beat that held the whole page would teach only copying. What the clause leaves out teaches the voice.
    """
    sentence = next(iter(split_sentences(page)), page).split()
    ends = (count for count, word in enumerate(sentence, 1) if re.search(r"""[,;:]["”'’]?$""", word))
    length = next((count for count in ends if count >= _MIN_CLAUSE_WORDS), len(sentence))
    clause = sentence[: min(length, _MAX_CLAUSE_WORDS)]
    key_words = content_words(" ".join(page.split()[len(clause) :]))[:_BLANK_WORDS] if with_blank else []
    return " ".join(clause) + (f" [{', '.join(key_words)}]" if key_words else "")


def _outline(premise: str, pages: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield `arc`'s prompt and reply for each run of the pages. Every other beat has a blank."""
    runs: list[list[str]] = []
    for page in filter(str.strip, pages):
        longer = [*runs[-1], page] if runs else []
        if 0 < len(longer) <= _OUTLINE_PAGES and len(" ".join(longer).split()) <= _OUTLINE_WORDS:
            runs[-1] = longer
        else:
            runs.append([page])
    for run in runs:
        beats = [derive_beat(page, with_blank=index % 2 == 0) for index, page in enumerate(run)]
        yield outline_prompt(Brief(premise), beats), number_pages(run)


def read_stories(path: Path, request: "RequestKind" = "draft") -> list[Sample]:
    """Return the distinct stories in order of hash, so that file names do not affect the split."""
    corpus = load_corpus(path)
    corpus.warn_of_unread()
    samples = {}
    for story in corpus.stories:
        text = "\n\n".join(story.pages).strip()
        if words := text_key(text):
            premise = story.title or split_sentences(text)[0][:200]
            name = text_key(story.title or "") or words
            outlined = tuple(_outline(premise, story.pages)) if request == "outline" else ()
            samples[words] = Sample(name, story_prompt(Brief(premise)), text, outlined)
    return sorted(samples.values(), key=lambda each: (fingerprint(each.name), each.text))


def split_stories(
    stories: Sequence[Sample], held_out: float, path: Path
) -> tuple[list[Sample], list[Sample]]:
    """Return the training and validation stories. The held-out share is in neither."""
    names = list(dict.fromkeys(story.name for story in stories))
    if len(names) < _MIN_STORIES:
        raise StoryError(
            f"Tuning needs at least {_MIN_STORIES} stories with different titles, and {path} has "
            f"{len(names)}. Put 20 or more in one folder, a file for each."
        )
    # The last three are always used, in case the hash holds out nearly all of a small set.
    used = [name for name in names if not is_held_out(name, held_out) or name in names[-3:]]
    count = min(max(round(_VALIDATION_SHARE * len(used)), 1), _MAX_VALIDATION)
    validation_names, training_names = set(used[:count]), set(used[count:])
    training = [story for story in stories if story.name in training_names]
    return training, [story for story in stories if story.name in validation_names]


class Passage(NamedTuple):
    """One training sequence, as token ids."""

    prompt: list[int]
    reply: list[int]
    scored: int
    """How many of the reply's last tokens are in the loss."""

    @property
    def length(self) -> int:
        return len(self.prompt) + len(self.reply)


def split_passages(model: "LanguageModel", story: Sample, max_tokens: int) -> Iterator[Passage]:
    """Split a story into near-equal passages that score each token once, including the end token."""
    for prompt, reply in story.outlined or [(story.prompt, story.text)]:
        yield from _split_reply(model, model.encode_prompt(prompt)[0], reply, max_tokens)


def _split_reply(model: "LanguageModel", prompt: list[int], reply: str, max_tokens: int) -> Iterator[Passage]:
    tokens = [*model.encode(reply), model.tokenizer.eos_token_id]
    size = int(min(max_tokens, model.max_length - len(prompt) - _OVERLAP))
    if size < 1:
        raise StoryError(
            f"{model.name} has no room for a story after its title. Shorten it, or choose another writer."
        )
    count = -(-len(tokens) // size)
    for part in range(count):
        start, end = len(tokens) * part // count, len(tokens) * (part + 1) // count
        yield Passage(prompt, tokens[max(0, start - _OVERLAP) : end], end - start)
