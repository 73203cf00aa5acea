"""Fill src/talewright/publishing/fonts from a release of Andika.

    python scripts/build_fonts.py FOLDER

FOLDER holds Andika-Regular.ttf and Andika-Bold.ttf: SIL's download, or Debian's fonts-sil-andika.
PDFs use those two files as they are. HTML and EPUB use smaller subsets, made here because subsetting while
publishing would take longer than all the rest.
"""

import shutil
import sys
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

FONTS = Path(__file__).parents[1] / "src/talewright/publishing/fonts"
WESTERN = {*range(0x20, 0x100), *map(ord, "ŒœŸ‐‑–—‘’‚“”„•…‹›€™")}
# Latin Extended A and B, combining accents, and Latin Extended Additional, which has Vietnamese.
LATIN = {*WESTERN, *range(0x100, 0x250), *range(0x300, 0x330), *range(0x1E00, 0x1F00), *map(ord, "əʻʼ")}
# The licence reserves the name Andika for unmodified files.
SUBSET_FAMILY = "Talewright Sans"
NAMING_RECORDS = (1, 3, 4, 6)
LICENCE_RECORDS = (0, 13, 14)


def write_subset(source: Path, characters: set[int], target: Path) -> None:
    font = TTFont(source, recalcTimestamp=False)
    options = subset.Options(hinting=False, name_IDs=[2, *NAMING_RECORDS, *LICENCE_RECORDS])
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=characters)
    subsetter.subset(font)
    for record in font["name"].names:
        if record.nameID in NAMING_RECORDS:
            family = SUBSET_FAMILY.replace(" ", "") if record.nameID == 6 else SUBSET_FAMILY
            record.string = record.toUnicode().replace("Andika", family)
    font.flavor = "woff"
    font.save(target)


def main(release: Path) -> None:
    sources = {weight: release / f"Andika-{weight.title()}.ttf" for weight in ("regular", "bold")}
    everything = set.intersection(*(set(TTFont(source).getBestCmap()) for source in sources.values()))
    for source in sources.values():
        shutil.copyfile(source, FONTS / source.name)
    subsets = {"western": WESTERN & everything, "latin": LATIN & everything, "full": everything}
    for name, characters in subsets.items():
        listed = "".join(filter(str.isprintable, map(chr, sorted(characters))))
        (FONTS / f"{name}.txt").write_text(listed + "\n", encoding="utf-8")
        for weight, source in sources.items():
            write_subset(source, characters, FONTS / f"{name}-{weight}.woff")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
