"""Copy trained models into the package, with their weights in float16, which halves them, and a shorter log.

python scripts/ship_weights.py DIR...
"""

import shutil
import sys
from pathlib import Path

from safetensors.numpy import load_file, save_file

from talewright.research.training.run import LOG_FILE
from talewright.runtime.checkpoints import SHIPPED, WEIGHTS_FILE, read_checkpoint

MOST_STEPS_LOGGED = 500

for folder in map(Path, sys.argv[1:]):
    checkpoint = read_checkpoint(folder) or sys.exit(f"{folder} holds no checkpoint.")
    shipped = SHIPPED / checkpoint.recipe.job / checkpoint.recipe.method
    shutil.copytree(folder, shipped, dirs_exist_ok=True)
    halved = {name: each.astype("float16") for name, each in load_file(folder / WEIGHTS_FILE).items()}
    save_file(halved, shipped / WEIGHTS_FILE)
    shutil.copymode(folder / WEIGHTS_FILE, shipped / WEIGHTS_FILE)
    lines = (folder / LOG_FILE).read_text(encoding="utf-8").splitlines(keepends=True)
    every = len(lines) // MOST_STEPS_LOGGED + 1
    kept = (line for number, line in enumerate(lines) if not number % every or '"validation"' in line)
    (shipped / LOG_FILE).write_text("".join(kept), encoding="utf-8")
