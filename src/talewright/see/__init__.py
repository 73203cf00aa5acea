"""Pictures in; captions, labels, masks and cut-outs out."""

from talewright.runtime.verbs import make_callable
from talewright.see.looking import see

make_callable(__name__, see)
