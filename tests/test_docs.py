"""The manual's links lead somewhere, and its commands are the real ones."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from markdown_it import MarkdownIt
from markdown_it.token import Token
from typer.main import get_command

from talewright.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
CLI: Any = get_command(app)
INVOCATION = re.compile(r"\s*(?:\$ )?(?:talewright|python3 bootstrap\.py|.* -m talewright) ([a-z].*)")
FLAG = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def tokens(page: Path) -> Iterator[Token]:
    for token in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
        yield token
        yield from token.children or ()


def links(page: Path) -> Iterator[str]:
    for token in tokens(page):
        if token.type.startswith("html"):
            yield from re.findall(r'(?:href|src)="([^"]+)"', token.content)
        yield from (str(token.attrs[key]) for key in ("href", "src") if key in token.attrs)


def anchors(page: Path) -> set[str]:
    """Name the headings as GitHub does."""
    stream = tokens(page)
    headings = [next(stream).content for token in stream if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(group: Any, before: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{before}{name} ")
        else:
            yield before + name, command


@each_page
def test_every_link_resolves(page: Path) -> None:
    broken = []
    for link in links(page):
        if "://" in link:
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@each_page
def test_every_command_line_parses(page: Path) -> None:
    code = (token.content for token in tokens(page) if token.type in ("fence", "code_block", "code_inline"))
    for line in "\n".join(code).replace("\\\n", " ").splitlines():
        if not (found := INVOCATION.fullmatch(line)):
            continue
        command, words = CLI, shlex.split(found[1], comments=True)
        while hasattr(command, "commands"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        # A command that is only named has no arguments to check, and "..." stands for any.
        if words and "..." not in words:
            try:
                command.make_context("talewright", words)
            except Exception as error:
                pytest.fail(f"{line}: {error}")


@pytest.mark.parametrize(("name", "command"), commands(CLI), ids=dict(commands(CLI)))
def test_the_list_of_commands_has_just_the_real_flags(name: str, command: Any) -> None:
    manual = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    section = manual.partition(f"\n### {name}\n")[2].partition("\n#")[0]
    listed = set(FLAG.findall(" ".join(re.findall(r"^\| [^|]+|^Shared: .+", section, flags=re.MULTILINE))))
    flags = [set(each.opts) for each in command.params if each.param_type_name == "option"]
    assert [spellings for spellings in flags if not spellings & listed] == []
    assert listed <= set().union(*flags) <= set(FLAG.findall(manual))
