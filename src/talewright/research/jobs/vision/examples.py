"""Which pictures of a data set are scored."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from talewright.research.datasets.picture_sets import eval_examples
from talewright.research.job import EvalRequest
from talewright.research.metrics.scores import Scores, ratio_scores, sum_by_document
from talewright.vision.pictures import Picture, drop_unreadable

Example = TypeVar("Example")


def chosen(
    request: EvalRequest, splits: Mapping[str, Sequence[Example]], picture: Callable[[Example], Picture]
) -> tuple[list[Example], int]:
    """Return the examples to score, and how many were left out because the model has seen their pictures."""
    # In the order of their hashes, so that --limit takes a fair sample and not the first classes.
    shuffled = sorted(eval_examples(splits, request.split), key=lambda each: picture(each).name)
    examples, left_out = request.select(shuffled, lambda each: picture(each).name)
    return drop_unreadable(examples, picture), left_out


def by_photo(
    pictures: Sequence[Picture], values: Mapping[str, Sequence[float | None]], left_out: int
) -> Scores:
    """Return the mean of each value, where it is not None. The interval is over photos."""
    ratios = sum_by_document(
        (name, picture.name, (value, 1))
        for name, column in values.items()
        for picture, value in zip(pictures, column, strict=True)
        if value is not None
    )
    return ratio_scores(len(pictures), ratios, left_out)
