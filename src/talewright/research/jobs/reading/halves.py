"""The half of the documents that the rules were developed on, and the half that is only scored."""

from pathlib import Path

from talewright.research.datasets import litbank
from talewright.research.job import EvalRequest
from talewright.research.splits import is_held_out

HALVES = ("held-out", "development", "all")


def is_scored(document: str, split: str | None) -> bool:
    if split in ("held-out", "development"):
        return is_held_out(document, share=0.5) == (split == "held-out")
    return True


def litbank_documents(request: EvalRequest, layer: litbank.Layer) -> tuple[Path, list[str]]:
    root = request.require_data("LitBank's folder")
    return root, [name for name in litbank.list_documents(root, layer) if is_scored(name, request.split)]
