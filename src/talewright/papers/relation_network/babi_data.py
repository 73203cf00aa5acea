"""Which of bAbI's questions are learnt from, and which are scored."""

from collections.abc import Iterator
from pathlib import Path

from talewright.errors import StoryError
from talewright.papers.relation_network.babi_dataset import Part, Question, read_babi
from talewright.research.splits import is_held_out
from talewright.story.fingerprints import fingerprint

WINDOW = 20
"""The network reads so many sentences before a question."""

_VALIDATION_SHARE = 0.03


def named(part: Part) -> Iterator[tuple[str, Question]]:
    """Give each question the name by which it is held out or known to have been learnt.

    A published split goes by one name. bAbI's generator repeats some short stories from split to split, and
    the published scores count them.
    """
    whole = f"{part.split} {len(part.questions)} {part.questions[:50]}"
    for question in part.questions:
        yield whole if part.split else " ".join(question.story[:2]), question


def for_training(data: Path, held_out: float) -> tuple[list[Question], list[Question], list[str]]:
    """Return the questions to train on, those to validate on, and the fingerprints of both."""
    used = [
        (name, question)
        for part in read_babi(data)
        for name, question in named(part)
        if part.split != "test" and (part.split or not is_held_out(name, held_out))
    ]
    training, validation = list[Question](), list[Question]()
    for _, question in used:
        is_apart = is_held_out(f"validation {question.story[:2]}", _VALIDATION_SHARE)
        (validation if is_apart else training).append(question)
    if not (training and validation):
        raise StoryError(
            f"{data} has {len(used)} questions outside its test files, which is too few to train on. "
            "Give the folder that has bAbI's training files."
        )
    return training, validation, sorted(map(fingerprint, {name for name, _ in used}))
