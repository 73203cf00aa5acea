"""Bytes and text from a user's file, with a message for each way that can go wrong."""

import io
import os
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from talewright.errors import StoryError
from talewright.files import limits

Place = str | os.PathLike[str]

_BINARY = re.compile(r"[\x00-\x06]")


def read_bytes(path: Path, limit: int, remedy: str) -> bytes:
    """Return a file's contents. `remedy` says what to do about a file of more than `limit` bytes."""
    try:
        with path.open("rb") as file:
            content = b"" if path.stat().st_size > limit else file.read(limit + 1)
            too_large = len(content) > limit or path.stat().st_size > limit
    except OSError as error:
        raise StoryError(f"Cannot read {path}: {error.strerror}. Check the name and try again.") from error
    if too_large:
        raise StoryError(f"{path} is larger than the limit of {limit // 1_000_000} MB. {remedy}")
    return content


def decode(content: bytes, path: Path, remedy: str) -> str:
    """Return UTF-8 text without its byte-order mark. `remedy` says how to save the file as that."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise StoryError(f"{path} is not UTF-8 text. {remedy}") from error
    if _BINARY.search(text):
        raise StoryError(f"{path} holds binary data, not UTF-8 text. {remedy}")
    return text


def check_typed(**texts: Sequence[str | None]) -> None:
    """Refuse what was typed if it is too long, or not text. Each keyword names its texts in the message."""
    for what, values in texts.items():
        for text in filter(None, values):
            if len(text) > limits.PREMISE_CHARACTERS:
                other_way = " For a story that is already written, use `illustrate`." * (what == "premise")
                raise StoryError(
                    f"The {what} has {len(text):,} characters; the limit is {limits.PREMISE_CHARACTERS:,}. "
                    f"Shorten it.{other_way}"
                )
            if any("\ud800" <= letter <= "\udfff" for letter in text):
                raise StoryError(
                    f"The {what} is not UTF-8 text. Set your terminal to UTF-8, and type it again."
                )


def check_unpacked_size(content: bytes, path: Path) -> None:
    """Refuse an Office file that would unpack past the limit. Raises BadZipFile if it is not one."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # zipfile never unpacks more of a member than its stated size.
        size = sum(member.file_size for member in archive.infolist())
    if size > limits.UNPACKED_BYTES:
        raise StoryError(
            f"{path} unpacks to {size // 1_000_000} MB; "
            f"the limit is {limits.UNPACKED_BYTES // 1_000_000} MB. Copy just the text into a new file."
        )


def read_json(path: Path, remedy: str) -> dict[str, Any]:
    """Return the object that a JSON file holds."""
    text = decode(read_bytes(path, limits.UNPACKED_BYTES, remedy), path, remedy)
    try:
        data = from_json(text)
    except ValueError as error:
        raise StoryError(f"{path} is cut off or damaged: {error}. {remedy}") from error
    if not isinstance(data, dict):
        raise StoryError(f"{path} does not hold a JSON object. {remedy}")
    return data


def check_format(data: object, file: Path, newest: int) -> None:
    """Refuse what a later release saved."""
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > newest:
        raise StoryError(
            f"{file} is in format {data['format']}, and this Talewright knows formats up to {newest}. "
            "Upgrade Talewright to open it."
        )
