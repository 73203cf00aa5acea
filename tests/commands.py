"""Running the command line as a user does."""

import os
import subprocess
import sys
from pathlib import Path

SMALL_WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"
FIXTURES = Path(__file__).parent / "fixtures"


def start(*arguments, before="", **environment):
    """Start talewright in a process of its own, after running the Python in `before`."""
    source = str(Path(__file__).parents[1] / "src")
    return subprocess.Popen(
        [
            sys.executable,
            "-c",
            f"import sys\n{before}\nfrom talewright.cli import main\nmain()",
            *map(str, arguments),
        ],
        env=os.environ
        | {"PYTHONPATH": source, "PYTHONUTF8": "1"}
        | {key: str(value) for key, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def finish(process):
    out, err = process.communicate(timeout=300)
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run(*arguments, **settings):
    return finish(start(*arguments, **settings))


def refusal(result):
    """Return the one message of a command that was refused."""
    assert result.returncode == 2, result.stderr
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr
