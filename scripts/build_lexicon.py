"""Build the reader's tables of nouns and verbs from WordNet 3.0 and VerbNet 3.3.

    micromamba create -p ./nltk -c conda-forge --no-deps nltk_data
    python scripts/build_lexicon.py ./nltk/lib/nltk_data/corpora

A word gets its most frequent sense, unless story_senses.toml names the one that it has in stories.
"""

import argparse
import gzip
import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).parent
OUTPUT = HERE.parent / "src/talewright/reading/data"
WORD = re.compile(r"[a-z]{2,}(?:[-_'][a-z]+)?")


@dataclass(frozen=True)
class Synset:
    lemmas: list[str]
    noun_class: str
    parent: str | None
    """The offset of its hypernym. None for "entity", and for an instance such as Paris."""


def rows(file: Path) -> list[list[str]]:
    """The fields of each line of a WordNet file, without the licence on top and the glosses."""
    lines = file.read_text(encoding="utf-8").splitlines()
    return [line.partition("|")[0].split() for line in lines if not line.startswith(" ")]


def read_synsets(wordnet: Path) -> dict[str, Synset]:
    classes = {number: name.removeprefix("noun.").lower() for number, name, _ in rows(wordnet / "lexnames")}
    synsets = {}
    for offset, file_number, _, count, *rest in rows(wordnet / "data.noun"):
        end = 2 * int(count, 16)
        pointers = rest[end + 1 :]
        parents = [pointers[at + 1] for at in range(0, len(pointers), 4) if pointers[at] == "@"]
        synsets[offset] = Synset(rest[:end:2], classes[file_number], parents[0] if parents else None)
    return synsets


def read_senses(index: Path) -> dict[str, list[str]]:
    """Each lemma's synsets, the most frequent first."""
    return {lemma: rest[-int(count) :] for lemma, _, count, *rest in rows(index)}


class Nouns:
    def __init__(self, wordnet: Path, story_senses: dict[str, str]) -> None:
        self.synsets = read_synsets(wordnet)
        self.classes = {synset.noun_class for synset in self.synsets.values()}
        self.senses = read_senses(wordnet / "index.noun")
        self.story_senses = story_senses
        if unknown := self.story_senses.keys() - self.senses.keys():
            raise SystemExit(f"story_senses.toml names nouns that WordNet lacks: {sorted(unknown)}")

    def name(self, offset: str) -> str:
        lemma = self.synsets[offset].lemmas[0].lower()
        return f"{lemma}.n.{self.senses[lemma].index(offset) + 1:02d}"

    def hypernym_path(self, offset: str | None) -> list[str]:
        return [offset, *self.hypernym_path(self.synsets[offset].parent)] if offset else []

    def noun_class(self, offset: str) -> str:
        """WordNet files its topmost nouns together; "animal" itself belongs with the animals."""
        synset = self.synsets[offset]
        if synset.noun_class != "tops":
            return synset.noun_class
        return synset.lemmas[0] if synset.lemmas[0] in self.classes else "top"

    def sense(self, lemma: str) -> str | None:
        kinds = [offset for offset in self.senses[lemma] if self.synsets[offset].parent]
        # "Kitty" the name comes after "kitty" the word.
        kinds.sort(key=lambda offset: lemma not in self.synsets[offset].lemmas)
        if lemma in self.story_senses:
            if found := self.first_hyponym(kinds, self.story_senses[lemma]):
                return found
            raise SystemExit(f'No sense of "{lemma}" is a kind of "{self.story_senses[lemma]}".')
        if not kinds:
            return None
        # WordNet's counts come from newspapers, where trout is a dish and a mango is a tree.
        if self.first_hyponym(kinds[:1], "meat", "seafood", "fish.n.02", "animal_material"):
            return self.first_hyponym(kinds, "animal") or kinds[0]
        if self.first_hyponym(kinds[:1], "plant"):
            return self.first_hyponym(kinds, "edible_fruit", "vegetable", "edible_nut") or kinds[0]
        return kinds[0]

    def first_hyponym(self, offsets: list[str], *ancestors: str) -> str | None:
        """The first of the senses that is a kind of one of these, given as "animal" or "fish.n.02"."""
        for offset in offsets:
            names = [self.name(step) for step in self.hypernym_path(offset)]
            if any(name in ancestors or name.rsplit(".", 2)[0] in ancestors for name in names):
                return offset
        return None

    def tables(self) -> tuple[list[str], list[str]]:
        """Return "noun, class, row of its hypernym" lines, and the "synset, row of its hypernym" lines."""
        chosen = {
            lemma: sense for lemma in self.senses if WORD.fullmatch(lemma) and (sense := self.sense(lemma))
        }
        above = sorted({step for sense in chosen.values() for step in self.hypernym_path(sense)[1:]})
        row: dict[str | None, int | str] = {None: "", **{offset: at for at, offset in enumerate(above)}}
        nouns = [
            f"{lemma.replace('_', ' ')}\t{self.noun_class(sense)}\t{row[self.synsets[sense].parent]}"
            for lemma, sense in chosen.items()
        ]
        return sorted(nouns), [f"{self.name(offset)}\t{row[self.synsets[offset].parent]}" for offset in above]


def verb_table(wordnet: Path, verbnet: Path, story_classes: dict[str, str]) -> list[str]:
    """Return "verb, class" lines: of a verb's classes, the one that holds its most frequent sense."""
    rank = {key.removesuffix("::"): int(number) for key, _, number, _ in rows(wordnet / "index.sense")}
    choices = defaultdict(list)
    for file in sorted(verbnet.glob("*.xml")):
        root = ElementTree.parse(file).getroot()
        name = root.attrib["ID"]
        for member in root.iter("MEMBER"):
            verb = member.attrib["name"].replace("_", " ")
            ranks = [rank[key] for key in member.get("wn", "").split() if key in rank]
            # On a tie, take the class named after the verb.
            choices[verb].append((min(ranks, default=99), not name.startswith(f"{verb}-"), name))
    classes = {verb: min(options)[2] for verb, options in choices.items()}
    for verb, wanted in story_classes.items():
        if wanted not in [name for *_, name in choices[verb]]:
            raise SystemExit(f'VerbNet does not list "{verb}" in {wanted}.')
    return sorted(f"{verb}\t{name}" for verb, name in (classes | story_classes).items())


def by_word(lists: dict[str, str]) -> dict[str, str]:
    return {word: key for key, words in lists.items() for word in words.split()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, help="the corpora folder of nltk_data")
    corpora = parser.parse_args().corpora
    story = tomllib.loads((HERE / "story_senses.toml").read_text(encoding="utf-8"))
    nouns, synsets = Nouns(corpora / "wordnet", by_word(story["nouns"])).tables()
    verbs = verb_table(corpora / "wordnet", corpora / "verbnet3", by_word(story["verbs"]))
    for name, lines in {"nouns": nouns, "synsets": synsets, "verbs": verbs}.items():
        packed = gzip.compress("\n".join(lines).encode("utf-8"), mtime=0)
        (OUTPUT / f"lexicon-{name}.tsv.gz").write_bytes(packed)
        print(f"{name}: {len(lines):,} rows, {len(packed):,} bytes")


if __name__ == "__main__":
    main()
