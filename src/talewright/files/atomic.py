"""Writes that either happen whole or leave what was there."""

import os
import secrets
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from talewright.errors import StoryError

_SCRATCH_FILES = f".{'[0-9a-f]' * 8}.partial"
_OWNER_ONLY = 0o600


def write_failure(path: Path, error: OSError) -> str:
    """Return the cause of a failed write, and its remedy."""
    # Windows refuses to replace a file that another program has open.
    if isinstance(error, PermissionError) and os.path.isfile(path):  # noqa: PTH113 (never raises)
        remedy = "Close it in any program that has it open, and check that you may change it."
    else:
        remedy = "Choose a place that you may write to and that has free space."
    return f"Cannot write to {path}: {error.strerror or error}. {remedy}"


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into a message for the user."""
    try:
        yield
    except OSError as error:
        raise StoryError(write_failure(path, error)) from error


@contextmanager
def replacing(
    path: Path, *, like: Path | None = None, mode: int | None = None, fsync: bool = True
) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes.

    Args:
        like: A new file gets this file's owner and mode. A file that is replaced keeps its own.
        mode: The mode to use in place of theirs.
    """
    scratch = path.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            template = next((each.stat() for each in (path, like) if each and each.is_file()), None)
            if template:
                scratch.touch(_OWNER_ONLY)
            yield scratch
            if fsync:
                with scratch.open("rb+") as written:
                    os.fsync(written.fileno())
            if template:
                _copy_access(scratch, template, mode)
            scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: Path, content: bytes, *, fsync: bool = True) -> None:
    with replacing(path, fsync=fsync) as scratch:
        scratch.write_bytes(content)


def clear_scratch_files(folder: Path, min_seconds: float | None = None) -> None:
    """Delete what killed writes have left. Without a lock on the folder, give the age of one that is dead."""
    for file in folder.glob(_SCRATCH_FILES):
        with suppress(OSError):
            if min_seconds is None or time.time() - file.stat().st_mtime > min_seconds:
                file.unlink()


def _copy_access(file: Path, template: os.stat_result, mode: int | None) -> None:
    # Only root may give a file away, and a memory stick's file system has neither owners nor modes.
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(file, template.st_uid if os.geteuid() == 0 else -1, template.st_gid)
    with suppress(OSError):
        file.chmod(stat.S_IMODE(template.st_mode) if mode is None else mode)
