"""The command of a second reader: `check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import talewright
from talewright.cli.tables import print_json, print_line

Draft = Annotated[Path, Argument(metavar="FILE", help="A .txt, .md or .docx file, or a book folder.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def check(
    draft: Draft,
    age: Annotated[
        int | None, Option(metavar="N", help="Find words too hard at this age. A book has its own.")
    ] = None,
    words: Annotated[Path | None, Option(metavar="FILE", help="The words that the class can read.")] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="continuity, or nli to judge the ending too.")
    ] = "default",
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Another entailment model for nli.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find slips in a story, and words too hard for its reader. Exits with 1 if there are any."""
    report = talewright.check(draft, age=age, words=words, method=method, model=model)
    if as_json:
        print_json(report)
    else:
        for finding in report.findings:
            print_line(f"Page {finding.page} ({finding.kind}): {finding.message}")
        count = len(report.findings)
        found = f"{count} to look at" if count else "Nothing found"
        print_line(f"{found}. The story holds together at {report.score:.2f}, from 0 to 1.")
    raise Exit(1 if report.findings else 0)
