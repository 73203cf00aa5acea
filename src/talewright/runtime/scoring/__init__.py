"""A language model as a reader: one interface over llama.cpp and transformers."""

from importlib.util import find_spec

from talewright.errors import StoryError
from talewright.runtime.engines.choice import gguf_file, is_url
from talewright.runtime.extras import require_models
from talewright.runtime.scoring.base import Scorer, Surprise

__all__ = ["Scorer", "Surprise", "open_scorer"]


def open_scorer(model: str) -> Scorer:
    """Start a model by its name on the hub, its folder or its GGUF file."""
    if is_url(model):
        raise StoryError(
            "A server cannot be asked how likely a text is. Give a model's name, folder or GGUF file."
        )
    if not (file := gguf_file(model)):
        require_models(f"{model}, unless you give a GGUF file of it,")
        from talewright.runtime.scoring.transformers import TransformersScorer

        return TransformersScorer(model)
    if find_spec("llama_cpp"):
        from talewright.runtime.scoring.native import NativeScorer

        return NativeScorer(file)
    from talewright.runtime.scoring.portable import PortableScorer

    return PortableScorer(file)
