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


def read_treebank(path: Path, split: str | None = None) -> Iterator[Tree]:
    """Yield the trees of a file, or of a treebank folder's split: by default test, else dev, else all."""
    for file in _select_files(path, split):
        yield from _parse_trees(file)


def _select_files(path: Path, split: str | None) -> list[Path]:
    files = sorted([*path.glob("*.conllu"), *path.glob("*.conllu.gz")]) if path.is_dir() else [path]
    for name in [split] if split else ["test", "dev", ""]:
        if chosen := [file for file in files if f"{name}.conllu" in file.name or not name]:
            return chosen
    raise StoryError(f"{path} has no {split or ''}.conllu file. Give a Universal Dependencies treebank.")


def _parse_trees(file: Path) -> Iterator[Tree]:
    document = None
    for is_tree, block in groupby(enumerate(read_lines(file), 1), key=lambda row: bool(row[1].strip())):
        if not is_tree:
            continue
        metadata, tokens = {}, []
        for number, line in block:
            if line.startswith("#"):
                key, _, value = line[1:].partition("=")
                metadata[key.strip()] = value.strip()
            elif token := _parse_token(line, file, number):
                tokens.append(token)
        location = f"{file.name}:{number}"
        document = metadata.get("newdoc id", location if "newdoc" in metadata else document)
        if tokens:
            text = metadata.get("text") or " ".join(token.form for token in tokens)
            yield Tree(document or metadata.get("sent_id", location), text, tokens)


def _parse_token(line: str, file: Path, number: int) -> Token | None:
    try:
        index, form, lemma, upos, _, _, head, relation, _, _ = line.split("\t")
        # Ranges such as 1-2 and empty nodes such as 8.1 are no part of the basic tree.
        if "-" in index or "." in index:
            return None
        return Token(int(index), form, lemma, upos, int(head), relation)
    except ValueError as error:
        raise line_error(file, number, "a CoNLL-U row with a head") from error
