import struct
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms

from talewright import StoryError
from talewright.files.photos import read_photo

RED, BLUE = (200, 30, 30), (30, 30, 200)
ORIENTATION = 0x0112


@pytest.fixture
def flag():
    """Blue, with a red top left quarter."""
    picture = Image.new("RGB", (96, 64), BLUE)
    picture.paste(RED, (0, 0, 48, 32))
    return picture


def assert_is_flag(pixels):
    assert pixels.shape == (64, 96, 3)
    np.testing.assert_allclose(pixels[[16, 16, 48], [24, 72, 24]], [RED, BLUE, BLUE], atol=12)


@pytest.mark.parametrize(
    ("kind", "mode"), [("JPEG", "RGB"), ("JPEG", "CMYK"), ("PNG", "RGB"), ("PNG", "P"), ("WEBP", "RGB")]
)
def test_formats_are_known_by_content_not_name(tmp_path, flag, kind, mode):
    (flag.quantize() if mode == "P" else flag.convert(mode)).save(tmp_path / "photo.dat", kind)
    assert_is_flag(read_photo(tmp_path / "photo.dat").pixels)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, np.fliplr), (3, lambda a: np.rot90(a, 2)), (6, np.rot90), (8, lambda a: np.rot90(a, -1))],
)
def test_photo_is_turned_as_its_exif_says(tmp_path, flag, kind, orientation, stored):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    Image.fromarray(stored(np.asarray(flag.resize((192, 128))))).save(tmp_path / "photo", kind, exif=exif)
    assert_is_flag(read_photo(tmp_path / "photo", enough=96).pixels)


def test_heic(tmp_path, flag):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    pillow_heif.from_bytes("RGB", (64, 96), np.rot90(flag).tobytes()).save(
        tmp_path / "a.heic", exif=exif.tobytes()
    )
    assert_is_flag(read_photo(tmp_path / "a.heic").pixels)


def test_heic_without_its_extra_gives_the_install_line(tmp_path, flag, monkeypatch):
    pillow_heif.from_pillow(flag).save(tmp_path / "a.heic")
    monkeypatch.setitem(sys.modules, "pillow_heif.as_plugin", None)
    with pytest.raises(StoryError, match=r'pip install "talewright\[heic\]"'):
        read_photo(tmp_path / "a.heic")


@pytest.mark.parametrize(
    ("picture", "options", "pixel"),
    [
        (Image.new("L", (8, 8), 100), {}, [100, 100, 100]),
        (Image.new("1", (8, 8), 1), {}, [255, 255, 255]),
        (Image.new("I;16", (8, 8), 100 * 257), {}, [100, 100, 100]),
        (Image.new("LA", (8, 8), (100, 255)), {}, [100, 100, 100, 255]),
        (Image.new("RGBA", (8, 8), (255, 0, 0, 51)), {}, [255, 0, 0, 51]),
        (Image.new("P", (8, 8), 0), {"transparency": 0}, [0, 0, 0, 0]),
        (Image.new("L", (8, 8), 0), {"transparency": 0}, [0, 0, 0, 0]),
    ],
)
def test_greys_and_transparency(tmp_path, picture, options, pixel):
    picture.save(tmp_path / "a.png", **options)
    assert read_photo(tmp_path / "a.png", enough=4).pixels.tolist() == [[pixel] * 4] * 4


def test_colour_profile_is_applied(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"tXYZ").replace(b"bXYZ", b"rXYZ").replace(b"tXYZ", b"bXYZ")
    Image.new("RGB", (8, 8), RED).save(tmp_path / "a.png", icc_profile=swapped)
    np.testing.assert_allclose(read_photo(tmp_path / "a.png").in_srgb()[0, 0], BLUE, atol=2)


def test_broken_profile_and_exif_are_ignored(tmp_path, flag):
    flag.save(tmp_path / "a.jpg", icc_profile=b"nonsense", exif=b"Exif\0\0MM\0*\xff\xff\xff\xffnonsense")
    assert_is_flag(read_photo(tmp_path / "a.jpg").in_srgb())


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, flag, side):
    flag.save(tmp_path / "a.png")
    content = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    (tmp_path / "a.png").write_bytes(
        content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    )
    with pytest.raises(StoryError, match="100 megapixels"):
        read_photo(tmp_path / "a.png")


@pytest.mark.parametrize("content", [b"", b"Once upon a time", b"%PDF-1.7", b"<svg/>", b"\0\0\0\x18ftypheic"])
def test_non_picture_says_what_would_work(tmp_path, content):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(StoryError, match="JPEG, PNG, WebP or HEIC"):
        read_photo(tmp_path / "a.jpg")


def test_missing_file_and_folder(tmp_path):
    for path in (tmp_path / "absent.jpg", tmp_path):
        with pytest.raises(StoryError, match="Cannot read"):
            read_photo(path)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_half_a_file_is_called_damaged(tmp_path, kind):
    Image.effect_noise((200, 200), 50).save(tmp_path / "a", kind)
    content = (tmp_path / "a").read_bytes()
    (tmp_path / "a").write_bytes(content[: len(content) // 2])
    with pytest.raises(StoryError, match="damaged"):
        read_photo(tmp_path / "a")
