import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from coparse.errors import VideoError
from coparse.media.images import read_image
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from tests.clips import scene, write_frames

PIXELS = scene()[0]
RAMP = np.tile(np.arange(256), (48, 1))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("12bit.tif", (RAMP * 16).astype(np.uint16)),
        ("14bit.pgm", (RAMP * 64).astype(np.uint16)),
        ("thermal.png", (RAMP + 7400).astype(np.uint16)),
        ("full.png", (RAMP * 257).astype(np.uint16)),
        ("signed.tif", (RAMP * 1000 - 90_000).astype(np.int32)),
        ("unit.tif", (RAMP / 255).astype(np.float32)),
        ("celsius.tif", (RAMP / 10 - 5).astype(np.float32)),
    ],
)
def test_the_range_in_use_is_stretched(tmp_path, name, values):
    Image.fromarray(values).save(tmp_path / name)
    assert np.abs(read_image(tmp_path / name)[0] - RAMP[..., None]).max() <= 1


def test_a_hot_pixel_or_a_gap_sets_no_level(tmp_path):
    values = (RAMP + 300).astype(np.float32)
    values[0, :3] = 60_000, np.nan, -np.inf
    Image.fromarray(values).save(tmp_path / "a.tif")
    shown = read_image(tmp_path / "a.tif")[0][..., 0]
    assert np.abs(shown - RAMP)[1:].max() <= 1 and shown[0, :3].tolist() == [255, 0, 0]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_deep_colour_is_stretched_only_if_it_fills_little(tmp_path, suffix):
    picture = PIXELS[0].copy()
    picture[0], picture[1] = 0, 255
    for scale, pixels in ((16, picture), (257, PIXELS[0])):
        cv2.imwrite(str(tmp_path / f"a{suffix}"), pixels[..., ::-1].astype(np.uint16) * scale)
        assert np.array_equal(read_image(tmp_path / f"a{suffix}")[0], pixels)


@pytest.mark.parametrize("values", [RAMP.astype(np.uint8), (RAMP * 16).astype(np.uint16)])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_grey_picture_is_turned_upright(tmp_path, suffix, values):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(values)).save(tmp_path / f"a{suffix}", exif=exif)
    pixels, size = read_image(tmp_path / f"a{suffix}")
    assert size == RAMP.shape and np.abs(pixels - RAMP[..., None]).max() <= 1


def test_a_folder_is_stretched_by_one_rule_whatever_is_sampled(tmp_path):
    folder = write_frames(tmp_path / "a", [(7400 + RAMP[:, :64] + 96 * step).astype(np.uint16) for step in range(3)])
    for sampling in (Sampling(), Sampling(start=0.08)):
        for frame in Video("a", folder, sampling).frames():
            assert np.abs(frame.pixels[..., 0] - RAMP[:, :64] - 96 * frame.index).max() <= 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_tiff_with_an_overview_gives_its_full_page(tmp_path, order):
    pages = [Image.fromarray(PIXELS[0]), Image.fromarray(PIXELS[0, ::4, ::4])]
    for kind, page in enumerate(pages):
        page.encoderinfo = {"tiffinfo": {254: kind}}  # NewSubfileType
    first, second = pages[::order]
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second], **first.encoderinfo)
    video = Video("a", tmp_path / "a.tif")
    assert video.size == (48, 64) and np.array_equal(video.frame(0).pixels, PIXELS[0])


def test_avif_is_read(tmp_path):
    Image.fromarray(PIXELS[0]).save(tmp_path / "a.avif", quality=95)
    assert np.abs(read_image(tmp_path / "a.avif")[0].astype(int) - PIXELS[0]).mean() < 8


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [9000, 12_000, 20_000])
def test_an_oversize_picture_is_told_to_shrink(tmp_path, side):
    Image.new("L", (1, 1)).save(tmp_path / "a.png")
    content, header = (tmp_path / "a.png").read_bytes(), b"IHDR" + struct.pack(">IIB4x", side, side, 8)
    (tmp_path / "a.png").write_bytes(content[:12] + header + zlib.crc32(header).to_bytes(4) + content[33:])
    with pytest.raises(VideoError, match=r"a\.png: .*over the limit of 67 megapixels a frame\. Scale it down\.$"):
        read_image(tmp_path / "a.png")
