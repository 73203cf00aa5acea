"""Box regression's targets: the move and the growth that take a region to its thing."""

import numpy as np

from talewright.vision.boxes import Boxes, Floats, around, centres, sides

_MOST_GROWTH = np.log(8)


def shifts(regions: Boxes, things: Boxes) -> Floats:
    """Return (regions, 4): t_x, t_y, t_w and t_h."""
    moves = (centres(things) - centres(regions)) / sides(regions)
    return np.hstack([moves, np.log(sides(things) / sides(regions))])


def shifted(regions: Boxes, by: Floats) -> Boxes:
    growth = np.exp(np.minimum(by[:, 2:], _MOST_GROWTH))
    return around(centres(regions) + by[:, :2] * sides(regions), growth * sides(regions))
