import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco

from talewright import StoryError, mask_from_contours

SQUARE = [[2, 2], [7, 2], [7, 7], [2, 7]]
OTHER = [[12, 1], [15, 1], [15, 4], [12, 4]]


def boxes(*corners):
    """A mask of (left, top, right, bottom) boxes, both ends included."""
    mask = np.zeros((10, 20), np.uint8)
    for left, top, right, bottom in corners:
        mask[top : bottom + 1, left : right + 1] = 255
    return mask


def packed(contours):
    packet = np.empty(len(contours), object)
    packet[:] = [np.array(contour).reshape(-1, 1, 2) for contour in contours]
    return packet


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    arrays(bool, (11, 13), fill=st.nothing()),
    st.sampled_from([cv2.CHAIN_APPROX_NONE, cv2.CHAIN_APPROX_SIMPLE]),
)
def test_found_contours_give_back_their_mask(pixels, chain):
    mask = pixels.astype(np.uint8) * 255
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, chain)
    np.testing.assert_array_equal(mask_from_contours(contours, mask.shape), mask)


@pytest.mark.parametrize("seed", range(8))
def test_islands_in_holes_and_outlines_agree_with_opencv(seed):
    field = cv2.GaussianBlur(np.random.default_rng(seed).standard_normal((90, 120)), (0, 0), 1 + seed)
    mask = (np.sin(field / field.std() * 4) > 0).astype(np.uint8) * 255
    contours, _ = cv2.findContours(mask, cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE)
    np.testing.assert_array_equal(
        mask_from_contours([each.astype(float) for each in contours], mask.shape), mask
    )
    outlined = cv2.drawContours(np.zeros_like(mask), contours, -1, 255, 1)
    np.testing.assert_array_equal(mask_from_contours(contours, mask.shape, filled=False), outlined)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint8, np.uint64, np.float16, np.float64, object])
@pytest.mark.parametrize("shape", [(2, 4, 2), (2, 4, 1, 2)])
def test_equal_length_contours_in_any_dtype(dtype, shape):
    contours = np.array([SQUARE, OTHER], dtype).reshape(shape)
    for given_as in (contours, list(contours), contours.tolist(), iter(contours)):
        np.testing.assert_array_equal(
            mask_from_contours(given_as, (10, 20, 3)), boxes((2, 2, 7, 7), (12, 1, 15, 4))
        )
    np.testing.assert_array_equal(mask_from_contours(contours[0], (10, 20)), boxes((2, 2, 7, 7)))


def test_ragged_object_array():
    mask = mask_from_contours(packed([SQUARE, [*OTHER, [12, 3]], [[18, 8]]]), (10, 20))
    np.testing.assert_array_equal(mask, boxes((2, 2, 7, 7), (12, 1, 15, 4), (18, 8, 18, 8)))


@pytest.mark.parametrize("contours", [[], (), [[]], np.empty((0, 1, 2)), [[[50, 50], [60, 50], [60, 60]]]])
def test_nothing_in_view_gives_an_empty_mask(contours):
    np.testing.assert_array_equal(mask_from_contours(contours, (10, 20)), boxes())


def test_overlapping_or_repeated_contours_make_no_hole():
    mask = mask_from_contours([SQUARE, SQUARE, np.add(SQUARE, (3, 1))], (10, 20))
    np.testing.assert_array_equal(mask, boxes((2, 2, 7, 7), (5, 3, 10, 8)))


def test_contours_are_clipped_to_the_mask():
    np.testing.assert_array_equal(mask_from_contours(np.subtract(SQUARE, 5), (10, 20)), boxes((0, 0, 2, 2)))


def test_coco_parts_are_a_union_measured_between_pixels():
    parts = [[2, 2, 8, 2, 8, 8, 2, 8], [4, 4, 6, 4, 6, 6, 4, 6]]
    np.testing.assert_array_equal(mask_from_contours(parts, (10, 20)), boxes((2, 2, 7, 7)))
    outline = mask_from_contours(parts[0], (10, 20), filled=False)
    np.testing.assert_array_equal(outline, boxes((2, 2, 7, 7)) - boxes((3, 3, 6, 6)))


def test_fractional_points_keep_holes():
    outer, inner = [[1.9, 2], [8, 2], [8, 8], [2, 8]], [[4, 4], [6, 4], [6, 6], [4, 6]]
    np.testing.assert_array_equal(
        mask_from_contours([inner, outer], (10, 20)), boxes((2, 2, 7, 7)) - boxes((4, 4, 5, 5))
    )


@pytest.mark.parametrize("seed", range(20))
def test_polygons_agree_with_pycocotools(seed):
    rng = np.random.default_rng(seed)
    turn = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    points = rng.uniform(5, 55, 2) + rng.uniform(8, 25, (9, 1)) * np.column_stack(
        [np.cos(turn), np.sin(turn)]
    )
    reference = coco.decode(coco.frPyObjects([points.ravel().tolist()], 60, 70))[..., 0] > 0
    for polygon in ([points.ravel().tolist()], [points], points.reshape(-1, 1, 2)):
        mask = mask_from_contours(polygon, (60, 70)) > 0
        # The reference rounds vertices to a fifth of a pixel.
        assert (mask & reference).sum() / (mask | reference).sum() > 0.96


@pytest.mark.parametrize(
    ("contours", "cause"),
    [
        (None, "not a contour"),
        ("1,2,3,4", "not a contour"),
        ({"counts": [1, 2], "size": [3, 1]}, "run-length"),
        ([[1, 2, 3, 4, 5]], "does not divide"),
        (np.ones((2, 4, 3)), "does not divide"),
        ([[["1", "2"], ["3", "4"]]], "other than"),
        ([[[1, 2], [3]]], "other than"),
        (np.ones((4, 2), complex), "other than"),
        ([[[1, 2], [np.nan, 4]]], "missing"),
        ([[[1, 2], [3, None]]], "missing"),
        ([[[1, 2], [1e12, 4]]], "beyond"),
        ([SQUARE, [1, 1, 5, 1, 5, 5]], "mixed"),
    ],
)
def test_nonsense_is_explained(contours, cause):
    with pytest.raises(StoryError, match=cause):
        mask_from_contours(contours, (10, 20))


@pytest.mark.parametrize("shape", [None, 10, (10,), (0, 5), (10.5, 5), (100_000, 100_000)])
def test_impossible_shape_is_refused(shape):
    with pytest.raises(StoryError, match=r"shape|limit"):
        mask_from_contours([SQUARE], shape)
