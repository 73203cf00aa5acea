"""The check for what the plain install leaves out."""

from importlib.util import find_spec

from talewright.errors import StoryError

_MODELS = ("torch", "transformers", "accelerate", "matplotlib")


def require_models(what: str) -> None:
    """Give the install line unless the models extra is there. `what` is the subject of "needs"."""
    if not all(map(find_spec, _MODELS)):
        raise StoryError(
            f"{what} needs torch and transformers, which the plain install leaves out. "
            'Run this in the Talewright folder: pip install ".[models]"'
        )
