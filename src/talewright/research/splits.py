"""Splits that depend only on an example's name, so they are the same on any machine and any subset."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from talewright.errors import StoryError
from talewright.story.fingerprints import fingerprint

Example = TypeVar("Example")

HELD_OUT_SHARE = 0.2
_MIN_EXAMPLES = 5
_VALIDATION_SHARE = 0.05


def is_held_out(name: str, share: float) -> bool:
    """Return whether the name's hash falls in the first `share`, from 0 to 1, of all hashes."""
    return int(fingerprint(name), 16) < share * 2**64


def split_for_training(
    examples: Iterable[Example], name: Callable[[Example], str], held_out: float, max_validation: int
) -> tuple[list[Example], list[Example]]:
    """Return the training and validation sets, deduplicated by name. The held-out share is in neither."""
    by_hash = {fingerprint(name(each)): each for each in examples if not is_held_out(name(each), held_out)}
    if len(by_hash) < _MIN_EXAMPLES:
        raise StoryError(
            f"Training needs at least {_MIN_EXAMPLES} different examples besides those held out, and this "
            f"data has {len(by_hash)}. Give more."
        )
    used = [by_hash[key] for key in sorted(by_hash)]
    count = min(max(round(_VALIDATION_SHARE * len(used)), 1), max_validation)
    return used[count:], used[:count]


HALVES = ("held-out", "development", "all")


def is_in_half(document: str, split: str | None) -> bool:
    if split in ("held-out", "development"):
        return is_held_out(document, share=0.5) == (split == "held-out")
    return True
