"""Copy trained models into the package, with their weights in float16 and without their training logs.

python scripts/ship_weights.py DIR...
"""

import shutil
import sys
from pathlib import Path

from safetensors.numpy import load_file, save_file

from talewright.research.training.run import LOG_FILE, PLOT_FILE
from talewright.runtime.checkpoints import MANIFEST, SHIPPED, WEIGHTS_FILE, read_checkpoint

for folder in map(Path, sys.argv[1:]):
    checkpoint = read_checkpoint(folder) or sys.exit(f"{folder} holds no checkpoint.")
    shipped = SHIPPED / checkpoint.recipe.job / checkpoint.recipe.method
    shipped.mkdir(parents=True, exist_ok=True)
    files = tuple(name for name in checkpoint.files if name not in (LOG_FILE, PLOT_FILE))
    for name in files:
        shutil.copy(folder / name, shipped)
    manifest = checkpoint.model_copy(update={"files": files}).model_dump_json(indent=1)
    (shipped / MANIFEST).write_text(manifest, encoding="utf-8")
    if WEIGHTS_FILE in files:
        float16 = {name: each.astype("float16") for name, each in load_file(folder / WEIGHTS_FILE).items()}
        save_file(float16, shipped / WEIGHTS_FILE)
        shutil.copymode(folder / WEIGHTS_FILE, shipped / WEIGHTS_FILE)
