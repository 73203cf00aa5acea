"""Universal Dependencies treebanks, in CoNLL-U."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from talewright.errors import StoryError
from talewright.files.data_files import line_error, read_lines


class Token(NamedTuple):
    id: int
    form: str
    lemma: str
    upos: str
    head: int
    deprel: str


class Tree(NamedTuple):
    document: str
    """The id of its document, or its own where the file marks no documents."""
    text: str
    tokens: list[Token]


def read_treebank(path: Path, part: str | None = None) -> Iterator[Tree]:
    """Yield the trees of a file, or of a treebank folder's part: by default test, else dev, else all."""
    for file in _files(path, part):
        yield from _trees(file)


def _files(path: Path, part: str | None) -> list[Path]:
    files = sorted([*path.glob("*.conllu"), *path.glob("*.conllu.gz")]) if path.is_dir() else [path]
    for wanted in [part] if part else ["test", "dev", ""]:
        if chosen := [file for file in files if f"{wanted}.conllu" in file.name or not wanted]:
            return chosen
    raise StoryError(f"{path} has no {part or ''}.conllu file. Give a Universal Dependencies treebank.")


def _trees(file: Path) -> Iterator[Tree]:
    document = None
    for is_tree, block in groupby(enumerate(read_lines(file), 1), key=lambda row: bool(row[1].strip())):
        if not is_tree:
            continue
        notes, nodes = {}, []
        for number, line in block:
            if line.startswith("#"):
                key, _, value = line[1:].partition("=")
                notes[key.strip()] = value.strip()
            elif node := _node(line, file, number):
                nodes.append(node)
        place = f"{file.name}:{number}"
        document = notes.get("newdoc id", place if "newdoc" in notes else document)
        if nodes:
            text = notes.get("text") or " ".join(node.form for node in nodes)
            yield Tree(document or notes.get("sent_id", place), text, nodes)


def _node(line: str, file: Path, number: int) -> Token | None:
    try:
        index, form, lemma, part, _, _, head, relation, _, _ = line.split("\t")
        # Ranges such as 1-2 and empty nodes such as 8.1 are no part of the basic tree.
        return (
            None
            if "-" in index or "." in index
            else Token(int(index), form, lemma, part, int(head), relation)
        )
    except ValueError as error:
        raise line_error(file, number, "a CoNLL-U row with a head") from error
