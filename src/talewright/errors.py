"""The errors and warnings that users see."""

import sys
import warnings


class StoryError(Exception):
    """A problem that the user can mend. The message gives the cause, then the remedy."""


class StoryWarning(UserWarning):
    """The work was done, but the user should know something about the result."""


def warn(message: str) -> None:
    warnings.warn(message, StoryWarning, stacklevel=3)


def install_line(extra: str) -> str:
    """Return the command that adds an extra, whether Talewright came from a clone, a wheel or git."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f'{python} -m pip install "talewright[{extra}]"'


class HubError(StoryError):
    """The hub cannot be reached, or does not serve a file."""


class MissingFileError(HubError):
    """The file is known not to exist."""
