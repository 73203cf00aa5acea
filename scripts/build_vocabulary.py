"""Build reading/data/vocabulary.json.gz: English words, their irregular forms, and well-known names.

Usage: python scripts/build_vocabulary.py NLTK_DATA

NLTK_DATA is NLTK's data folder, with corpora/wordnet (3.0) and corpora/names unpacked.
"""

import gzip
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

TARGET = Path(__file__).parents[1] / "src/talewright/reading/data/vocabulary.json.gz"
POS_BY_SYNSET_TYPE = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
TYPES = ("PERSON", "DATE", "LOC", "NORP", "ORG")
# WordNet's lexicographer files.
PERSON, GROUP, LOCATION, NATURAL_OBJECT, TIME = 18, 14, 15, 17, 28


def rows(file: Path) -> list[list[str]]:
    lines = file.read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith(" ")]


def spellings(row: list[str]) -> list[str]:
    """The words of one row of a data file, without marks such as "(a)"."""
    return [word.partition("(")[0].replace("_", " ") for word in row[4 : 4 + 2 * int(row[3], 16) : 2]]


def common_words(wordnet: Path) -> dict[str, dict[str, int]]:
    """For each part of speech, how often each lower-case word was tagged with it."""
    counts: Counter[tuple[str, str]] = Counter()
    for key, _, count in rows(wordnet / "cntlist.rev"):
        word, _, sense = key.partition("%")
        counts[POS_BY_SYNSET_TYPE[sense[0]], word] += int(count)
    return {
        pos: {
            word: counts[pos, word]
            for row in rows(wordnet / f"data.{pos}")
            for word in spellings(row)
            if word.isalpha() and word.islower()
        }
        for pos in ("noun", "verb", "adj", "adv")
    }


def proper_names(wordnet: Path) -> dict[str, str]:
    """The entity type of each capitalised entry. "LOC?" is a place and a famous person, as Lincoln is."""
    types = defaultdict(set)
    for row in rows(wordnet / "data.noun"):
        file, is_instance = int(row[1]), "@i" in row
        for word in spellings(row):
            if not word.istitle():
                continue
            if file == PERSON:
                types[word].add("PERSON" if is_instance else "NORP")
            elif file in (LOCATION, NATURAL_OBJECT):
                types[word].add("LOC")
            elif file == TIME:
                types[word].add("DATE")
            elif file == GROUP and is_instance:
                types[word].add("ORG")
    for row in rows(wordnet / "data.adj"):
        for word in spellings(row):
            if word.istitle():
                types[word].add("NORP")
    return {
        word: "LOC?" if kinds >= {"PERSON", "LOC"} else min(kinds, key=TYPES.index)
        for word, kinds in types.items()
    }


def first_names(folder: Path) -> dict[str, str]:
    """Each name's pronoun, or "" where both lists have it."""
    she, he = (
        {" ".join(row) for row in rows(folder / f"{list_name}.txt")} for list_name in ("female", "male")
    )
    return {name: "she" if name not in he else "he" if name not in she else "" for name in she | he}


def main(corpora: Path) -> None:
    wordnet = corpora / "wordnet"
    words = common_words(wordnet)
    table = {
        "words": words,
        "irregular": {
            pos: {row[0]: row[1] for row in rows(wordnet / f"{pos}.exc") if row[1] in words[pos]}
            for pos in words
        },
        "proper_names": proper_names(wordnet),
        "first_names": first_names(corpora / "names"),
    }
    content = json.dumps(table, sort_keys=True, separators=(",", ":")).encode("utf-8")
    TARGET.write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "corpora")
