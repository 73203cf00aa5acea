"""Andika, and the system's fonts for the characters that it lacks."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import typst

from talewright.errors import warn
from talewright.publishing.content import BookContent, Passage

FOLDER = Path(__file__).with_name("fonts")
_SUBSETS = ("western", "latin", "full")
# Clear faces of Linux, macOS and Windows. The same Chinese character is drawn differently in each country.
_JAPANESE = ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic")
_KOREAN = ("Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic")
_SIMPLIFIED = ("Noto Sans CJK SC", "PingFang SC", "Hiragino Sans GB", "Microsoft YaHei")
_TRADITIONAL = ("Noto Sans CJK TC", "PingFang TC", "Microsoft JhengHei")
_REGIONAL = ((r"ja\b", _JAPANESE), (r"ko\b", _KOREAN), (r"zh-(hant|tw|hk)", _TRADITIONAL))
_PREFERRED = (
    *("Noto Sans", "Noto Naskh Arabic", "Noto Sans Arabic", "Geeza Pro", "Noto Sans Hebrew"),
    *("Noto Color Emoji", "Apple Color Emoji", "Segoe UI Emoji", "Segoe UI"),
    *_SIMPLIFIED,
    *_KOREAN,
    *_JAPANESE,
)
# macOS's font of placeholder boxes claims every character.
_PLACEHOLDERS = re.compile(r"last ?resort", re.IGNORECASE)
_VARIATION_SELECTOR = re.compile(r"[\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_MAX_LISTED = 20


@dataclass(frozen=True)
class PrintFonts:
    files: typst.Fonts
    families: dict[str, list[str]]
    """For each language, in the order that they are tried."""


def web_fonts(contents: Sequence[BookContent]) -> dict[str, bytes]:
    """Return, by CSS weight, the smallest subset of Andika that covers as much of the text as any does."""
    titles = "".join(content.title.text for content in contents)
    text = "".join(passage.text for content in contents for passage in content.passages())
    return {"normal": _smallest_subset("regular", text), "bold": _smallest_subset("bold", titles)}


def print_fonts(passages: Iterable[Passage]) -> PrintFonts:
    """Choose fonts for the passages, and warn of any character that none has. Typst would not."""
    uncovered: dict[str, set[str]] = {}
    for passage in passages:
        uncovered.setdefault(passage.language, set()).update(filter(_needs_another_font, set(passage.text)))
    files = typst.Fonts(
        include_system_fonts=any(uncovered.values()), include_embedded_fonts=False, font_paths=[FOLDER]
    )
    families: dict[str, list[str]] = {}
    missing: set[str] = set()
    for language, characters in uncovered.items():
        others, still_missing = _fallback_families(characters, files, language)
        # Andika has some Greek letters, for phonetics. A word must not mix them with another font's.
        families[language] = [*others, "Andika"] if language == "el" else ["Andika", *others]
        missing |= still_missing
    if missing:
        warn(_missing_message(sorted(missing)))
    return PrintFonts(files, families)


def _missing_message(missing: list[str]) -> str:
    # A terminal without the font cannot show the character either.
    listed = ", ".join(f"{character} (U+{ord(character):04X})" for character in missing[:_MAX_LISTED])
    rest = "".join(missing[_MAX_LISTED:])
    return (
        f"No font on this computer has {listed}{f' or {rest}' if rest else ''}, so the book has empty boxes "
        "for them. Install a font that has them, such as one of the Noto fonts, and export the book again."
    )


def _smallest_subset(weight: str, text: str) -> bytes:
    needed = set(text) & _coverage("full")
    subset = next(subset for subset in _SUBSETS if needed <= _coverage(subset))
    return (FOLDER / f"{subset}-{weight}.woff").read_bytes()


@cache
def _coverage(subset: str) -> frozenset[str]:
    return frozenset((FOLDER / f"{subset}.txt").read_text(encoding="utf-8"))


def _needs_another_font(character: str) -> bool:
    if character in _coverage("full"):
        return False
    return unicodedata.category(character) not in ("Cf", "Zs") and not _VARIATION_SELECTOR.match(character)


def _fallback_families(missing: set[str], files: typst.Fonts, language: str) -> tuple[list[str], set[str]]:
    """Return the families that supply some of the characters, and the characters still missing."""
    regional = next((names for tags, names in _REGIONAL if re.match(tags, language, re.IGNORECASE)), ())
    preferred = (*regional, *_PREFERRED)

    def rank(face: typst.FontInfo) -> tuple[int, bool, str, bool, int]:
        place = preferred.index(face.family) if face.family in preferred else len(preferred)
        return place, "Sans" not in face.family, face.family, face.style != "normal", abs(face.weight - 400)

    families, tried = [], set()
    for face in sorted(files.fonts(), key=rank):
        if missing and face.path and face.family not in tried and not _PLACEHOLDERS.search(face.family):
            tried.add(face.family)
            covered = _code_points(face.path, face.index)
            if supplied := {character for character in missing if ord(character) in covered}:
                families.append(face.family)
                missing = missing - supplied
    return families, missing


@cache
def _code_points(path: str, index: int) -> frozenset[int]:
    from fontTools.ttLib import TTFont  # type: ignore[import-untyped]

    try:
        with TTFont(path, fontNumber=index, lazy=True) as font:
            font.setGlyphOrder([])  # Reading the glyphs' names is most of the work, and they are not needed.
            return frozenset(font.getBestCmap() or ())
    except Exception:  # One damaged font on the system must not stop the book.
        return frozenset()
