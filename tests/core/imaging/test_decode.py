import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from gridlens.core.errors import PhotoError
from gridlens.core.imaging.decode import PREVIEW_PIXELS, decode, preview
from support import encoded, noise

Turn = Image.Transpose
STORED_AS = {
    2: Turn.FLIP_LEFT_RIGHT,
    3: Turn.ROTATE_180,
    4: Turn.FLIP_TOP_BOTTOM,
    5: Turn.TRANSPOSE,
    6: Turn.ROTATE_90,
    7: Turn.TRANSVERSE,
    8: Turn.ROTATE_270,
}


def corner_marked():
    image = Image.new("RGB", (120, 80), "blue")
    image.paste("red", (0, 0, 40, 30))
    return image


def assert_upright(picture):
    assert picture.image.size == (picture.width, picture.height) == (120, 80)
    difference = np.asarray(picture.image, int) - np.asarray(corner_marked())
    assert np.abs(difference).mean() < 8


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_photos_come_out_upright(kind, orientation):
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = corner_marked().transpose(STORED_AS[orientation])
    assert_upright(decode(encoded(stored, kind, exif=exif.tobytes()), 224))


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("P", "GIF"), ("RGB", "BMP")])
def test_other_colour_modes_keep_their_colours(mode, kind):
    assert_upright(decode(encoded(corner_marked().convert(mode), kind), 224))


def test_the_first_frame_of_a_drone_mpo_is_used():
    assert_upright(
        decode(encoded(corner_marked(), "MPO", save_all=True, append_images=[noise()]), 224)
    )


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [("<u2", 7000, 7400), (">u2", 300, 700), ("f4", 0, 1), ("i4", -40, 90)],
)
def test_deep_images_are_stretched_not_clipped(dtype, low, high):
    ramp = np.tile(np.linspace(low, high, 128), (8, 1)).astype(dtype)
    shown = np.asarray(decode(encoded(Image.fromarray(ramp), "TIFF"), 224).image)[0, :, 0]
    assert np.abs(shown - np.linspace(0, 255, 128)).max() < 4


def test_a_flat_or_undefined_float_image_opens():
    for value in (3.0, np.nan):
        flat = Image.fromarray(np.full((8, 8), value, np.float32))
        assert not np.asarray(decode(encoded(flat, "TIFF"), 224).image).any()


def test_what_is_transparent_stays_hidden():
    hidden = noise().convert("RGBA")
    hidden.putalpha(0)
    assert np.ptp(np.asarray(decode(encoded(hidden, "PNG"), 224).image)) == 0


@pytest.mark.parametrize("progressive", [False, True])
def test_a_whole_jpeg_without_its_end_marker_opens(progressive):
    whole = encoded(noise(), "JPEG", progressive=progressive)
    assert decode(whole[:-2], 224).image == decode(whole, 224).image


@pytest.mark.parametrize("kept", [0.3, 0.98])
@pytest.mark.parametrize("zero_filled", [False, True])
@pytest.mark.parametrize("progressive", [False, True])
def test_a_cut_short_jpeg_is_reported(kept, zero_filled, progressive):
    whole = encoded(noise(size=(640, 480)), "JPEG", progressive=progressive)
    cut = whole[: int(len(whole) * kept)]
    with pytest.raises(PhotoError, match="cut short"):
        decode(cut.ljust(len(whole), b"\0") if zero_filled else cut, 224)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"inspection notes", "not an image"), (encoded(noise(), "PNG")[:900], "cut")],
    ids=["empty", "text", "cut png"],
)
def test_unusable_files_say_why(data, cause):
    with pytest.raises(PhotoError, match=cause):
        decode(data, 224)


def test_too_many_pixels_are_refused_before_decoding():
    data = bytearray(encoded(noise(), "PNG"))
    data[16:24] = struct.pack(">II", 50_000, 50_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(PhotoError, match="limit of 300 MP"):
        decode(bytes(data), 224)


def test_a_large_jpeg_is_decoded_reduced_and_previewed_smaller_still():
    picture = decode(encoded(corner_marked().resize((4000, 3000)), "JPEG"), 224)
    assert (picture.width, picture.height, picture.image.size) == (4000, 3000, (500, 375))
    small = decode(preview(picture.image), 224)
    assert small.width * small.height == PREVIEW_PIXELS


def test_a_thermal_camera_may_drop_its_last_blocks_but_no_other_may():
    plain = encoded(noise(size=(640, 512)), "JPEG")
    thermal = plain[:2] + b"\xff\xe3\x00\x06raw!" + plain[2:]
    assert decode(thermal[:-900], 224).width == 640
    for cut in (plain[:-900], thermal[:-20_000]):
        with pytest.raises(PhotoError, match="cut short"):
            decode(cut, 224)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_metadata_does_not_lose_the_picture(kind):
    assert_upright(decode(encoded(corner_marked(), kind, exif=b"Exif\0\0nonsense"), 224))


@pytest.mark.parametrize("mode", ["RGBA", "I;16", "P"])
def test_converting_in_strips_leaves_no_seam(mode, monkeypatch):
    noise = np.random.default_rng(0).integers(0, 256, (301, 203, 4), np.uint8)
    image = Image.fromarray(noise.view(np.uint16)[..., 0] if mode == "I;16" else noise)
    image.convert(mode).save(file := io.BytesIO(), "PNG")
    whole = decode(file.getvalue(), 30).image
    monkeypatch.setattr("gridlens.core.imaging.decode._STRIP_PIXELS", 5000)
    assert decode(file.getvalue(), 30).image == whole
    assert whole.size == (68, 101)
