"""What the product says to its user when something is wrong."""

import warnings


class StoryError(Exception):
    """A problem that the user can mend. The message gives the cause, then the remedy."""


class StoryWarning(UserWarning):
    """The work was done, but the user should know something about the result."""


def warn(message: str) -> None:
    warnings.warn(message, StoryWarning, stacklevel=3)
