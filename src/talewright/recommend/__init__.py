"""What to read next, and why."""

from talewright.recommend.asking import recommend
from talewright.runtime.verbs import make_callable

make_callable(__name__, recommend)
