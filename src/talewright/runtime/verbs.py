"""One name for both a verb's package and its public function."""

import sys
from collections.abc import Callable
from types import ModuleType


def make_callable(package: str, function: Callable[..., object]) -> None:
    """Make calling the package call the function.

    Importing `talewright.read.anything` binds `talewright.read` to the package, over any function of that
    name. A package that can be called works as both, whatever was imported first.
    """

    class Verb(ModuleType):
        __call__ = staticmethod(function)
        __wrapped__ = staticmethod(function)  # For inspect.signature.

    sys.modules[package].__class__ = Verb
