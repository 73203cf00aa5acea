"""Box regression's targets: the move and the growth that take a region to its thing."""

import numpy as np

from talewright.vision.boxes import Boxes, Floats, box_centres, box_sizes, boxes_from_centres

_MOST_GROWTH = np.log(8)


def shifts(regions: Boxes, things: Boxes) -> Floats:
    """Return (regions, 4): t_x, t_y, t_w and t_h."""
    moves = (box_centres(things) - box_centres(regions)) / box_sizes(regions)
    return np.hstack([moves, np.log(box_sizes(things) / box_sizes(regions))])


def shifted(regions: Boxes, by: Floats) -> Boxes:
    growth = np.exp(np.minimum(by[:, 2:], _MOST_GROWTH))
    return boxes_from_centres(
        box_centres(regions) + by[:, :2] * box_sizes(regions), growth * box_sizes(regions)
    )
