"""The command line: parse, call, show."""

import io
import sys
import warnings
from functools import cache

import typer

from talewright.cli import judge, make, research, see, training
from talewright.cli.ask import ask
from talewright.cli.corpus import corpus
from talewright.cli.cutout import cutout
from talewright.cli.pictures import WithPictures
from talewright.cli.read import read
from talewright.cli.recommend import recommend
from talewright.cli.suggest import suggest
from talewright.cli.terminal import plain
from talewright.errors import StoryError, StoryWarning

_INTERRUPTED = 130

# Plain help, because loading Rich to draw boxes round it doubles the wait.
app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


@app.callback()
def talewright() -> None:
    """Make, read and measure short illustrated stories, offline."""


for command in (
    make.tell,
    make.illustrate,
    make.redo,
    make.personalise,
    make.export,
    make.studio,
    cutout,
    training.tune,
    read,
    judge.check,
    suggest,
    see.see,
    ask,
    recommend,
    training.train,
):
    app.command(cls=WithPictures if command in (make.tell, make.illustrate) else None)(command)
app.command("eval")(research.evaluate)
app.add_typer(corpus, name="corpus")


@cache  # Python forgets which warnings it has shown whenever a library changes the filters.
def _note(message: str) -> None:
    print(f"Note: {plain(message)}", file=sys.stderr)


def main() -> None:
    # A story may hold letters that the terminal's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.simplefilter("ignore")
    warnings.simplefilter("default", StoryWarning)
    warnings.showwarning = lambda message, *_, **__: _note(str(message))
    try:
        app(prog_name="talewright")
    except StoryError as error:
        print(plain(str(error)), file=sys.stderr)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:  # Typer's answer to Ctrl-C.
            trains = sys.argv[1:2] in (["train"], ["tune"])
            remedy = "with --resume to go on" if trains else "to start over"
            print(f"Stopped. Nothing was left half written; run the command again {remedy}.", file=sys.stderr)
        raise
