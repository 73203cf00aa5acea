"""Migration of format 1 checkpoints, whose weights, model.json keys and settings have older names.

Names are translated as a checkpoint loads; its folder is never changed. Each TOML file here lists renames:

    [[rename]]
    methods = ["classify/swin", "detect/*"]  # JOB/METHOD patterns
    weights = { "attention.ask" = "attn.qkv" }  # A run of dotted parts anywhere in a weight's name
    config = { "shape.widening" = "mlp_ratio" }  # A key's old path from the top, and its new name
    settings = { fewest = "min_count" }  # A --set key, as checkpoint.json records it

Patterns are matched against the old names, so their order does not matter. Lists add nothing to a path.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Migration:
    """Old names mapped to new ones. The default renames nothing."""

    weights: dict[str, str] = field(default_factory=dict)
    config: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)

    def rename_weights(self, weights: Mapping[str, Value]) -> dict[str, Value]:
        if not self.weights:
            return dict(weights)
        longest_first = "|".join(map(re.escape, sorted(self.weights, key=len, reverse=True)))
        pattern = re.compile(rf"(?<![^.])(?:{longest_first})(?![^.])")
        return {pattern.sub(lambda old: self.weights[old[0]], name): each for name, each in weights.items()}

    def rename_config(self, data: Any, path: str = "") -> Any:
        """Return parsed JSON with its keys renamed. `path` is the old dotted path down to `data`."""
        if not any(old.startswith(path) for old in self.config):
            return data
        if isinstance(data, list):
            return [self.rename_config(each, path) for each in data]
        if not isinstance(data, dict):
            return data
        return {
            self.config.get(path + key, key): self.rename_config(value, f"{path}{key}.")
            for key, value in data.items()
        }

    def rename_settings(self, settings: Mapping[str, Value]) -> dict[str, Value]:
        return {self.settings.get(key, key): value for key, value in settings.items()}


@cache
def format_1_migration(job: str, method: str) -> Migration:
    """Collect the renames that apply to one method."""
    migration = Migration()
    for file in (file for file in files(__package__).iterdir() if file.name.endswith(".toml")):
        for entry in tomllib.loads(file.read_text(encoding="utf-8"))["rename"]:
            if any(fnmatchcase(f"{job}/{method}", pattern) for pattern in entry["methods"]):
                migration.weights.update(entry.get("weights", {}))
                migration.config.update(entry.get("config", {}))
                migration.settings.update(entry.get("settings", {}))
    return migration
