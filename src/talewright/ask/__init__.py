"""Questions about stories and pictures."""

from talewright.ask.asking import ask
from talewright.runtime.verbs import make_callable

make_callable(__name__, ask)
