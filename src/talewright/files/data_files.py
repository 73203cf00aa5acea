"""The text of a data set's file, gzipped or not."""

import gzip
import json
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from talewright.errors import StoryError
from talewright.files.reading import decode

Records = TypeVar("Records", bound=BaseModel)

_REMEDY = "Get the data set again, and give it as its makers publish it."


def read_lines(path: Path) -> list[str]:
    return [line.removesuffix("\r") for line in _read_text(path).split("\n")]


def read_records(path: Path, kind: type[Records], form: str, unused: Collection[str] = ()) -> Records:
    """Read a JSON file into its record.

    Args:
        form: Names the format, for the message.
        unused: Keys whose values are dropped as they are read, where they would fill the memory.
    """

    def slimmed(pairs: list[tuple[str, object]]) -> dict[str, object]:
        return {key: value for key, value in pairs if key not in unused}

    try:
        if unused:
            return kind.model_validate(json.loads(_read_text(path), object_pairs_hook=slimmed))
        return kind.model_validate_json(_read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise StoryError(f"{path} is not {form}: {error}. {_REMEDY}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the top"
        raise StoryError(f"{path} is not {form}: at {place}, {fault['msg']}. {_REMEDY}") from error


def _read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if path.suffix == ".gz" else content
    except (OSError, EOFError, zlib.error) as error:
        raise StoryError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}. {_REMEDY}"
        ) from error
    return decode(content, path, _REMEDY)


def line_error(path: Path, number: int, form: str) -> StoryError:
    return StoryError(f"Line {number} of {path} is not {form}. {_REMEDY}")
