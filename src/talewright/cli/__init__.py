"""The command line: parse, call, show."""

import sys
import warnings

import typer

from talewright.cli import research
from talewright.cli.corpus import corpus
from talewright.cli.cutout import cutout
from talewright.cli.read import read
from talewright.cli.terminal import plain
from talewright.errors import StoryError, StoryWarning

# Rich help would take longer to import than all the rest of `--help`.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def talewright() -> None:
    """Make, read and measure short illustrated stories, offline."""


app.command(rich_help_panel="Understand")(read)
app.add_typer(corpus, name="corpus", rich_help_panel="Research")
app.command("eval", rich_help_panel="Research")(research.evaluate)


app.command(rich_help_panel="Make")(cutout)


def main() -> None:
    warnings.simplefilter("ignore")
    warnings.simplefilter("default", StoryWarning)
    warnings.showwarning = lambda message, *_, **__: print(f"Note: {plain(str(message))}", file=sys.stderr)
    try:
        app(prog_name="talewright")
    except StoryError as error:
        print(plain(str(error)), file=sys.stderr)
        sys.exit(2)
