"""Job and method names, mapped to modules as strings: the only way from the maker's path into `papers/`."""

from importlib import import_module
from types import ModuleType

PAPERS: dict[str, dict[str, tuple[str, ...]]] = {
    "lora": {"perplexity": ("lora", "prefix", "prompt", "full")},
    "aesop": {
        "illustrate": ("aesop", "repeat", "unimodal", "one-to-one", "pixel"),
        "infill-text": ("aesop", "unimodal", "one-to-one", "pixel"),
    },
    "swin": {"classify": ("swin",)},
    "rcnn": {"detect": ("rcnn",)},
    "overfeat": {"detect": ("overfeat",), "localise": ("overfeat",), "classify": ("overfeat",)},
    "frozen": {"caption": ("frozen", "blind", "lm-tuned", "from-scratch")},
    "story_cloze": {"cloze": ("tuned", "ending-only", "dssm", "chains-stories", "chains-other")},
    "dialogbert": {"dialogue": ("dialogbert", "counts"), "order": ("dorn",)},
    "event2event": {"next-event": ("event2event", "counts"), "realise": ("event2sentence",)},
    "character": {
        "continue": (
            *("character", "no-character", "conditional-lm", "seq2seq"),
            *("incremental", "plan-and-write", "events"),
        )
    },
    "relation_network": {
        "babi": ("rn", "mlp"),
        "sort-of-clevr": ("rn", "mlp", "rn-states", "mlp-states"),
        "clevr": ("rn", "mlp", "question-only", "rn-pixels"),
        "physics": ("rn", "mlp"),
    },
    "kprn": {"recommend": ("kprn",)},
}
"""Each folder of `papers/`, with its methods by job."""


def load(job: str, method: str) -> ModuleType:
    """Import and return the `inference` module of the paper that has this method."""
    paper = next(name for name, jobs in PAPERS.items() if method in jobs.get(job, ()))
    return import_module(f"talewright.papers.{paper}.inference")
