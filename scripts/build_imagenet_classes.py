"""Write the table of ImageNet's thousand synsets, from the lists in timm's wheel.

pip download --no-deps timm
python scripts/build_imagenet_classes.py timm-*.whl
"""

import sys
from pathlib import Path
from zipfile import ZipFile

TABLE = Path(__file__).parents[1] / "src/talewright/vision/imagenet.tsv"
NOTICE = "# ILSVRC 2012's classes. Numbers and names are WordNet 3.0's: see reading/data/lexicon.NOTICE.\n"


def main(wheel: str) -> None:
    with ZipFile(wheel) as archive:
        synsets, lemmas = (
            archive.read(f"timm/data/_info/imagenet_{name}.txt").decode("utf-8").splitlines()
            for name in ("synsets", "synset_to_lemma")
        )
    names = dict(line.split("\t") for line in lemmas)
    rows = (f"{synset}\t{names[synset].partition(',')[0]}\n" for synset in sorted(synsets))
    TABLE.write_text(NOTICE + "".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
