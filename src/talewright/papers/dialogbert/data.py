"""DailyDialog (Li et al., IJCNLP 2017) as contexts and replies, and a reply's length limit and sampling."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from talewright.errors import StoryError
from talewright.files.data_files import line_error, read_lines
from talewright.papers.dialogbert.config import BigramSettings
from talewright.research.job import EvalRequest
from talewright.research.layers.vocabulary import BOS, EOS, MASK, PAD, UNK, Vocabulary
from talewright.research.splits import split_for_training
from talewright.story.fingerprints import fingerprint, text_key

if TYPE_CHECKING:
    from talewright.research.training.run import Run

MAX_REPLY_TOKENS = 30
"""Replies are scored and generated up to this length, which includes the end token."""
TEMPERATURE = 0.7

_END_OF_UTTERANCE = "__eou__"
_SPLIT_FILE = re.compile(r"dialogues_(train|validation|test|text)\.txt(\.gz)?")
_MAX_VALIDATION = 150

Dialogue = tuple[str, ...]


class Exchange(NamedTuple):
    """A context-response pair."""

    context: tuple[str, ...]
    reply: str


class TrainingData(NamedTuple):
    training: list[Dialogue]
    validation: list[Dialogue]
    vocabulary: Vocabulary

    @property
    def fingerprints(self) -> set[str]:
        return {fingerprint(_dialogue_key(dialogue)) for dialogue in self.training + self.validation}

    def register_with(self, run: "Run") -> None:
        run.register_data(len(self.training), self.fingerprints, repr(self.training + self.validation))


def load_training_data(data: Path, settings: BigramSettings) -> TrainingData:
    """Validate on a part of the training split, so that the published validation split can be scored."""
    splits = _find_splits(data)
    if not (file := splits.get("train") or splits.get("all")):
        raise StoryError(f"{data} holds no dialogues_train.txt. Give the file to train on.")
    held_out = 0 if "train" in splits else settings.held_out
    training, validation = split_for_training(_read_dialogues(file), _dialogue_key, held_out, _MAX_VALIDATION)
    vocabulary = Vocabulary.from_texts((line for dialogue in training for line in dialogue), settings.words)
    return TrainingData(training, validation, vocabulary)


def load_eval_data(data: Path, request: EvalRequest) -> tuple[list[Dialogue], int]:
    """Return the dialogues to score, and how many were left out as copies of training ones.

    Copies in the training split are left out even for an untrained method, so that scores can be compared.
    """
    splits = _find_splits(data)
    wanted = [request.split] if request.split in ("test", "validation") else ["test", "validation", "all"]
    if "all" in splits and f"_{wanted[0]}." in splits["all"].name:
        wanted = ["all"]
    if not (name := next((name for name in wanted if name in splits), None)):
        raise StoryError(f"{data} has no {wanted[0]} split. Leave --split out, or give the file as --data.")
    if "train" in splits:
        copies = {fingerprint(_dialogue_key(dialogue)) for dialogue in _read_dialogues(splits["train"])}
        request = replace(request, trained_on=request.trained_on | copies)
    return request.select(_read_dialogues(splits[name]), _dialogue_key)


def to_exchanges(dialogues: Iterable[Dialogue]) -> list[Exchange]:
    """Return every utterance but a dialogue's first as a reply, with all those before it as the context."""
    return [Exchange(lines[:turn], lines[turn]) for lines in dialogues for turn in range(1, len(lines))]


def reply_target(tokens: Sequence[int]) -> list[int]:
    return [*tokens, EOS][:MAX_REPLY_TOKENS]


def next_reply_token(logits: NDArray[Any], seed: int | None, step: int) -> int:
    """Sample a word, or with no seed take the likeliest. The noise does not depend on the batch."""
    logits = logits.copy()
    logits[[PAD, UNK, BOS, MASK, *([] if step else [EOS])]] = -np.inf
    if seed is not None:
        logits += TEMPERATURE * np.random.default_rng([seed, step]).gumbel(size=len(logits))
    return int(logits.argmax())


def _read_dialogues(path: Path) -> list[Dialogue]:
    """Return the dialogues that have a reply. Each is a line, with `__eou__` after each utterance."""
    dialogues = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip() and _END_OF_UTTERANCE not in line:
            raise line_error(path, number, f"a dialogue with {_END_OF_UTTERANCE} after each utterance")
        dialogues.append(tuple(filter(None, map(str.strip, line.split(_END_OF_UTTERANCE)))))
    return [dialogue for dialogue in dialogues if len(dialogue) > 1]


def _find_splits(path: Path) -> dict[str, Path]:
    """Return the files by the name of their split. A file on its own, or the unsplit set, is "all"."""
    if not path.is_dir():
        return {"all": path}
    files = sorted([*path.glob("dialogues_*"), *path.glob("*/dialogues_*")])
    splits = {name[1]: file for file in files if (name := _SPLIT_FILE.fullmatch(file.name))}
    if not splits:
        raise StoryError(
            f"{path} holds no dialogues_train.txt or the like. Give DailyDialog's folder or a file."
        )
    whole = splits.pop("text", None)
    return {"all": whole or next(iter(splits.values()))} if len(splits) < 2 else splits


def _dialogue_key(dialogue: Dialogue) -> str:
    # Copies of one dialogue differ in their spaces too.
    return text_key(" ".join(dialogue)).replace(" ", "")
