"""What kind of thing a noun is, from WordNet, and what kind of act a verb is, from VerbNet.

Each word has one sense: its most frequent, or the one that it has in stories. Give words in their
dictionary form. scripts/build_lexicon.py makes the tables.
"""

import gzip
from bisect import bisect_left
from functools import cache, lru_cache
from importlib.resources import files


def hypernyms(noun: str) -> tuple[str, ...]:
    """Return what the noun is a kind of, nearest first: "wolf" gives canine, carnivore, ..., entity."""
    return tuple(synset.rsplit(".", 2)[0].replace("_", " ") for synset in hypernym_synsets(noun))


def hypernym_synsets(noun: str) -> tuple[str, ...]:
    """Return the same by WordNet's own names, such as "canine.n.02"."""
    entry = _look_up("nouns", noun)
    row = entry[1] if entry else ""
    synsets = []
    while row:
        synset, row = _synsets()[int(row)].split("\t")
        synsets.append(synset)
    return tuple(synsets)


def noun_class(noun: str) -> str | None:
    """Return WordNet's broad class: person, animal, artifact, food, plant, location, object, body, ..."""
    entry = _look_up("nouns", noun)
    return entry[0] if entry else None


def verb_class(verb: str) -> str | None:
    """Return the VerbNet class, such as "run-51.3.2". A phrasal verb that it lacks gets that of its verb."""
    entry = _look_up("verbs", verb) or _look_up("verbs", verb.replace("_", " ").partition(" ")[0])
    return entry[0] if entry else None


@cache
def _table(name: str) -> str:
    packed = files(__package__).joinpath("data", f"lexicon-{name}.tsv.gz").read_bytes()
    return gzip.decompress(packed).decode("utf-8")


@cache
def _synsets() -> list[str]:
    return _table("synsets").split("\n")


@lru_cache(maxsize=20_000)
def _look_up(table: str, word: str) -> tuple[str, ...]:
    """Search the sorted text: making a dict of it would cost every book more than all its look-ups."""
    text, key = _table(table), word.lower().replace("_", " ").replace("’", "'") + "\t"

    def line_at(position: int) -> str:
        end = text.find("\n", position)
        return text[text.rfind("\n", 0, position) + 1 : end if end >= 0 else None]

    line = line_at(bisect_left(range(len(text)), key, key=line_at))
    return tuple(line.split("\t")[1:]) if line.startswith(key) else ()
