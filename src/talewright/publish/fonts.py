"""Andika, and the system's fonts for the characters that it lacks."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import typst

from talewright.errors import StoryWarning
from talewright.publish.proof import Proof

FOLDER = Path(__file__).with_name("fonts")
_CUTS = ("western", "latin", "full")
# Clear faces of Linux, macOS and Windows. The same Chinese character is drawn differently in each country.
_FOR_LANGUAGE = {
    "ja": ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic"),
    "ko": ("Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic"),
}
_PREFERRED = (
    *("Noto Sans", "Noto Naskh Arabic", "Noto Sans Arabic", "Geeza Pro", "Noto Sans Hebrew"),
    *("Noto Color Emoji", "Apple Color Emoji", "Segoe UI Emoji", "Segoe UI"),
    *("Noto Sans CJK SC", "PingFang SC", "Hiragino Sans GB", "Microsoft YaHei"),
    *_FOR_LANGUAGE["ko"],
    *_FOR_LANGUAGE["ja"],
)
# macOS's font of placeholder boxes claims every character.
_PLACEHOLDERS = re.compile(r"last ?resort", re.IGNORECASE)
_VARIATION_SELECTOR = re.compile(r"[\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_MOST_LISTED = 20


@dataclass(frozen=True)
class PrintFonts:
    files: typst.Fonts
    families: tuple[str, ...]
    """In the order that they are tried."""


def web_fonts(proofs: Sequence[Proof]) -> dict[str, bytes]:
    """Return, by CSS weight, the smallest cuts of Andika that set as much of the text as any can."""
    titles = "".join(proof.title.text for proof in proofs)
    text = "".join(passage.text for proof in proofs for passage in proof.passages())
    return {"normal": _smallest_cut("regular", text), "bold": _smallest_cut("bold", titles)}


def print_fonts(proofs: Sequence[Proof]) -> PrintFonts:
    """Choose fonts for the books, and warn of any character that none has. Typst would not."""
    lacking: dict[str, None] = {}
    regional: list[str] = []
    for passage in (passage for proof in proofs for passage in proof.passages()):
        lacking |= dict.fromkeys(filter(_needs_another_font, passage.text))
        regional += _FOR_LANGUAGE.get(passage.language[:2], ())
    files = typst.Fonts(include_system_fonts=bool(lacking), include_embedded_fonts=False, font_paths=[FOLDER])
    families, missing = _cover(list(lacking), files, [*regional, *_PREFERRED]) if lacking else ([], [])
    if missing:
        listed = ", ".join(f"{character} (U+{ord(character):04X})" for character in missing[:_MOST_LISTED])
        rest = f", and {''.join(missing[_MOST_LISTED:])}" if missing[_MOST_LISTED:] else ""
        warnings.warn(
            f"No font on this computer has {listed}{rest}, so the PDF shows empty boxes for them. "
            "Install a font that has them, such as one of the Noto fonts, and export the book again.",
            StoryWarning,
            stacklevel=2,
        )
    return PrintFonts(files, ("Andika", *families))


def _smallest_cut(weight: str, text: str) -> bytes:
    needed = set(text) & _coverage("full")
    cut = next(cut for cut in _CUTS if needed <= _coverage(cut))
    return (FOLDER / f"{cut}-{weight}.woff").read_bytes()


@cache
def _coverage(cut: str) -> frozenset[str]:
    return frozenset((FOLDER / f"{cut}.txt").read_text(encoding="utf-8"))


def _needs_another_font(character: str) -> bool:
    if character in _coverage("full"):
        return False
    return unicodedata.category(character) not in ("Cf", "Zs") and not _VARIATION_SELECTOR.match(character)


def _cover(missing: list[str], files: typst.Fonts, preferred: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the families that supply some of the characters, and the characters still missing."""
    from fontTools.ttLib import TTFont

    def rank(face: typst.FontInfo) -> tuple[int, bool, str, bool, int]:
        place = preferred.index(face.family) if face.family in preferred else len(preferred)
        return place, "Sans" not in face.family, face.family, face.style != "normal", abs(face.weight - 400)

    faces: dict[str, typst.FontInfo] = {}
    for face in sorted(files.fonts(), key=rank):
        if face.path and not _PLACEHOLDERS.search(face.family):
            faces.setdefault(face.family, face)
    families = []
    for family, face in faces.items():
        try:
            with TTFont(face.path, fontNumber=face.index, lazy=True) as font:
                covered = font.getBestCmap() or {}
        except Exception:  # One damaged font on the system must not stop the book.
            continue
        still_missing = [character for character in missing if ord(character) not in covered]
        if still_missing != missing:
            families.append(family)
        missing = still_missing
        if not missing:
            break
    return families, missing
