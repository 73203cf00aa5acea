"""The memory and time that training AESOP's networks takes, as whole processes, beside only importing torch.

python benchmarks/aesop.py STORYBOOKS [--steps N]

benchmarks/staging.py --method aesop gives the time of a scene beside the writer's.
"""

import argparse
import tempfile
from pathlib import Path

from processes import timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="AESOP's JSON, or a folder of drafts or books")
    parser.add_argument(
        "--steps", type=int, default=140, help="0 for a whole run; 140 is one pass of the storybooks"
    )
    options = parser.parse_args()

    _, floor = timed("-c", "import accelerate, torch, transformers")
    for job in ("illustrate", "infill-text"):
        with tempfile.TemporaryDirectory() as folder:
            command = ["train", "aesop", "--job", job, "--data", options.data, "-o", folder]
            seconds, peak = timed("-m", "talewright", *command, "--set", f"steps={options.steps}")
        print(f"{job}: {seconds:.0f} s, and {peak:.2f} GB: {peak / floor:.1f} times that of the imports")


if __name__ == "__main__":
    main()
