"""Dialogues as the methods see them: split, and cut into contexts and replies."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from talewright.errors import StoryError
from talewright.papers.dialogbert.dailydialog import Dialogue, find_splits, read_dialogues
from talewright.papers.dialogbert.settings import CountSettings
from talewright.research.layers.vocabulary import EOS, Vocabulary, split_words
from talewright.research.splits import split_for_training
from talewright.story.fingerprints import fingerprint, text_key

if TYPE_CHECKING:
    from talewright.research.training.run import Run

REPLY_TOKENS = 30
"""Every method is scored on no more of a reply than this, its end included."""

_MOST_FOR_VALIDATION = 150


class Exchange(NamedTuple):
    context: tuple[str, ...]
    reply: str


class Lessons(NamedTuple):
    training: list[Dialogue]
    validation: list[Dialogue]
    vocabulary: Vocabulary

    @property
    def fingerprints(self) -> set[str]:
        return {fingerprint(name_of(dialogue)) for dialogue in self.training + self.validation}

    def announce(self, run: "Run") -> None:
        run.register_data(len(self.training), self.fingerprints, repr(self.training + self.validation))


def name_of(dialogue: Dialogue) -> str:
    # Copies of one dialogue differ in their spaces too.
    return text_key(" ".join(dialogue)).replace(" ", "")


def with_replies(path: Path) -> list[Dialogue]:
    return [dialogue for dialogue in read_dialogues(path) if len(dialogue) > 1]


def read_lessons(data: Path, settings: CountSettings) -> Lessons:
    """Validate on a part of the training split, so that the published validation split can be scored."""
    splits = find_splits(data)
    if not (file := splits.get("train") or splits.get("all")):
        raise StoryError(f"{data} holds no dialogues_train.txt. Give the file to train on.")
    held_out = 0 if "train" in splits else settings.held_out
    training, validation = split_for_training(with_replies(file), name_of, held_out, _MOST_FOR_VALIDATION)
    vocabulary = Vocabulary.from_texts((line for dialogue in training for line in dialogue), settings.words)
    return Lessons(training, validation, vocabulary)


def exchanges(dialogues: Iterable[Dialogue]) -> list[Exchange]:
    return [Exchange(lines[:turn], lines[turn]) for lines in dialogues for turn in range(1, len(lines))]


def as_reply(tokens: Sequence[int], most: int = REPLY_TOKENS) -> list[int]:
    return [*tokens, EOS][:most]


def reply_length(reply: str) -> int:
    return min(len(split_words(reply)) + 1, REPLY_TOKENS)
