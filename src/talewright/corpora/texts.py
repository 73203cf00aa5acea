"""The text of a data set's file, gzipped or not."""

import gzip
import zlib
from pathlib import Path

from talewright.errors import StoryError
from talewright.files.reading import decode

_REMEDY = "Get the data set again, and give it as its makers publish it."


def read_lines(path: Path) -> list[str]:
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if path.suffix == ".gz" else content
    except (OSError, EOFError, zlib.error) as error:
        raise StoryError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}. {_REMEDY}"
        ) from error
    return [line.removesuffix("\r") for line in decode(content, path, _REMEDY).split("\n")]


def malformed(path: Path, number: int, form: str) -> StoryError:
    return StoryError(f"Line {number} of {path} is not {form}. {_REMEDY}")
