"""A copy of a photo, with a box and a name on each thing that was found."""

import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import ImageDraw, ImageFont

from talewright.errors import StoryError
from talewright.files.atomic import writing_to
from talewright.files.photos import is_photo
from talewright.vision.boxes import Detection, intersection_areas, stack_boxes
from talewright.vision.pictures import Picture, box_scale

_LONGEST, _SHORTEST = 1600, 640
# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#d55e00", "#cc79a7")


def places_for(pictures: Sequence[Picture], folder: Path, *, force: bool) -> list[Path]:
    """Name each copy after its photo. Photos of one name are numbered."""
    if is_photo(folder):
        raise StoryError(
            f"The boxes are drawn on copies in a folder, and {folder} names a picture. Give a folder."
        )
    files, taken = [], Counter[str]()
    for picture in pictures:
        taken[name := picture.file.stem.casefold()] += 1
        files.append(folder / f"{picture.file.stem}-boxes{taken[name] if taken[name] > 1 else ''}.jpg")
    with writing_to(folder):
        if not force and (there := [file for file in files if file.exists()]):
            raise StoryError(
                f"{there[0]} already exists. Choose another folder, or add --force to replace it."
            )
    return files


def marked(picture: Picture, found: Sequence[Detection]) -> bytes:
    """Return a JPEG, with nothing of the photo's file but its pixels."""
    from matplotlib.font_manager import findfont

    factor = min(max(max(picture.size), _SHORTEST), _LONGEST) / max(picture.size)
    width, height = (max(round(side * factor), 1) for side in picture.size)
    copy = picture.load(_LONGEST).resize((width, height))
    pen, line = ImageDraw.Draw(copy), max(copy.size) // 320
    font = ImageFont.truetype(findfont("DejaVu Sans"), 7 * line)
    labels = sorted({each.label for each in found})
    boxes = (stack_boxes(found) * box_scale(picture, copy)).tolist()
    colours = [_COLOURS[labels.index(each.label) % len(_COLOURS)] for each in found]
    for box, colour in zip(boxes, colours, strict=True):
        pen.rectangle(box, outline=colour, width=line)
    tags = np.zeros((0, 4))
    for each, box, colour in zip(found, boxes, colours, strict=True):
        words = f" {' '.join(each.label.split())} {each.score:.2f} "
        length, tall = font.getlength(words), 9 * line
        left, top = max(min(box[0], width - length), 0), max(box[1] - tall, 0)
        while intersection_areas(np.array([[left, top, left + length, top + tall]]), tags).any():
            top += tall
        tags = np.vstack([tags, tag := (left, top, left + length, top + tall)])
        pen.rectangle(tag, colour)
        pen.text((left, top + tall / 2), words, "black", font, anchor="lm")
    copy.info.clear()
    copy.save(saved := io.BytesIO(), "jpeg", quality=90)
    return saved.getvalue()
