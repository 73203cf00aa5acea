"""The check for what the plain install leaves out."""

from importlib.util import find_spec

from talewright.errors import StoryError, install_line

_MODELS = ("torch", "transformers", "accelerate", "matplotlib")


def require_models(what: str, libraries: tuple[str, ...] = _MODELS) -> None:
    """Give the install line unless the models extra is there. `what` is the subject of "needs"."""
    if missing := [library for library in libraries if not find_spec(library)]:
        raise StoryError(
            f"{what} needs {' and '.join(missing[:2])}, which the plain install leaves out. "
            f"Run: {install_line('models')}"
        )
