"""Letting --pictures take all the files that a shell makes of *.jpg."""

import os
import re
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

_FLAG = "--pictures"
_DRAFTS = (".txt", ".md", ".markdown", ".docx", ".json")
_LIKE_A_FILE = re.compile(r"[\w*]\.[A-Za-z]\w{2,3}$|^\S*[/\\*]\S*$")


class WithPictures(TyperCommand):
    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        has_argument = bool(words) and not words[0].startswith("-")
        spread: list[str] = []
        for word in words:
            if spread[-2:-1] == [_FLAG] and not word.startswith("-") and (has_argument or _is_picture(word)):
                spread.append(_FLAG)
            spread.append(word)
        return super().parse_args(context, spread)


def _is_picture(word: str) -> bool:
    """Otherwise it is the premise or the draft, given last."""
    if os.path.exists(word):  # noqa: PTH110 (never raises)
        return not word.lower().endswith(_DRAFTS) and not os.path.exists(Path(word, "story.json"))  # noqa: PTH110
    return bool(_LIKE_A_FILE.search(word)) and not word.lower().endswith(_DRAFTS)
