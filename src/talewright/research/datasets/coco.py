"""COCO's JSON (Lin et al. 2014): the parts that captions and boxes share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from talewright.errors import StoryError
from talewright.files.data_files import read_records
from talewright.research.datasets.picture_sets import PictureIndex
from talewright.vision.pictures import Picture

Id = int | str


class _Image(BaseModel):
    id: Id
    file_name: str
    width: float | None = None
    height: float | None = None


class _Category(BaseModel):
    id: Id
    name: str = Field(pattern=r"\S")


def _four_or_none(numbers: list[float]) -> list[float]:
    if len(numbers) not in (0, 4):
        raise ValueError("a box is four numbers")
    return numbers


class _Annotation(BaseModel, allow_inf_nan=False):
    image_id: Id
    caption: str = ""
    category_id: Id | None = None
    bbox: Annotated[list[float], AfterValidator(_four_or_none)] | None = None
    """Left, top, width and height."""
    iscrowd: bool = False


class Coco(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []

    def pictures(self, index: PictureIndex, file: Path) -> dict[Id, Picture]:
        return {each.id: index.find(each.file_name, near=file) for each in self.images}


def coco_files(files: Iterable[Path], kind: str) -> list[Path]:
    """Return the JSON files whose names start with `kind`, such as captions_val2017.json."""
    return [file for file in files if file.name.lower().startswith(kind) and ".json" in file.suffixes]


def read_coco(file: Path) -> Coco:
    coco = read_records(file, Coco, "COCO's JSON", unused={"segmentation", "keypoints", "area"})
    images, categories = {each.id for each in coco.images}, {None, *(each.id for each in coco.categories)}
    for each in coco.annotations:
        if each.image_id not in images or each.category_id not in categories:
            raise StoryError(
                f"{file} has an annotation of image {each.image_id} whose image or category it does not "
                "list. Export or download it again."
            )
    return coco
