"""DailyDialog (Li et al., IJCNLP 2017): a dialogue on each line, with `__eou__` after each utterance."""

import re
from pathlib import Path

from talewright.errors import StoryError
from talewright.files.data_files import line_error, read_lines

Dialogue = tuple[str, ...]

_END = "__eou__"
_PUBLISHED = re.compile(r"dialogues_(train|validation|test|text)\.txt(\.gz)?")


def read_dialogues(path: Path) -> list[Dialogue]:
    dialogues = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip() and _END not in line:
            raise line_error(path, number, f"a dialogue with {_END} after each utterance")
        if utterances := tuple(filter(None, map(str.strip, line.split(_END)))):
            dialogues.append(utterances)
    return dialogues


def find_splits(path: Path) -> dict[str, Path]:
    """Return the files by the name of their split. A file on its own, or the unsplit set, is "all"."""
    if not path.is_dir():
        return {"all": path}
    files = sorted([*path.glob("dialogues_*"), *path.glob("*/dialogues_*")])
    splits = {name[1]: file for file in files if (name := _PUBLISHED.fullmatch(file.name))}
    if not splits:
        raise StoryError(
            f"{path} holds no dialogues_train.txt or the like. Give DailyDialog's folder or a file."
        )
    whole = splits.pop("text", None)
    return {"all": whole or next(iter(splits.values()))} if len(splits) < 2 else splits
