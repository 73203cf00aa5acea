"""The system's programs and fonts that tests use for real.

Without one, a test is skipped; where the CI environment variable is set, it fails.
"""

import os
import shutil
from typing import NoReturn

import pytest


def lacking(what: str) -> NoReturn:
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed, and CI must have it", pytrace=False)
    pytest.skip(f"{what} is not installed")


def program(*names: str) -> str:
    """Return the path of a program on PATH that goes by any of these names."""
    return next(filter(None, map(shutil.which, names)), None) or lacking(names[0])
