import cv2
import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

from coparse.assist.cutout.strokes import read_strokes
from coparse.errors import CoparseError

PICTURE = np.ascontiguousarray(astronaut()[100:340:2, :320:2])
IDS = np.zeros((120, 160), np.uint8)
cv2.line(IDS, (20, 20), (70, 90), 1, 7)
cv2.line(IDS, (120, 10), (140, 100), 2, 7)
BLACK, WHITE, GREEN, RED, BLUE = (0, 0, 0), (255, 255, 255), (0, 255, 0), (255, 0, 0), (0, 0, 255)


def painted(*colours):
    return Image.fromarray(np.array(colours, np.uint8)[IDS])


def indexed(*palette, order=(0, 1, 2)):
    image = Image.fromarray(np.array(order, np.uint8)[IDS])
    image.putpalette(np.ravel(palette).tolist())
    return image


def soft(image):
    return Image.fromarray(cv2.GaussianBlur(np.array(image), (0, 0), 1.2))


ON_PICTURE = Image.fromarray(np.where(IDS[..., None], painted(BLACK, GREEN, RED), PICTURE))
LAYER = painted((0, 0, 0, 0), (34, 177, 76, 255), (237, 28, 36, 255))
FILES = {
    "grey ids": Image.fromarray(IDS),
    "16-bit ids": Image.fromarray(IDS.astype(np.uint16)),
    "RGB ids": Image.fromarray(IDS).convert("RGB"),
    "white and grey": painted(0, 255, 128),
    "16-bit white and grey": Image.fromarray(np.array([0, 65535, 32768], np.uint16)[IDS]),
    "white and black on grey": painted(128, 255, 0),
    "the benchmark's palette": indexed(BLACK, (255, 255, 207), (219, 0, 0)),
    "the same in RGB": painted(BLACK, (255, 255, 207), (219, 0, 0)),
    "the same in grey": painted(BLACK, (255, 255, 207), (219, 0, 0)).convert("L"),
    "VOC's palette": indexed(BLACK, (128, 0, 0), (0, 128, 0)),
    "any other palette": indexed(BLACK, (255, 0, 255), (255, 160, 0)),
    "a reordered palette": indexed(RED, WHITE, GREEN, order=(1, 2, 0)),
    "on black": painted(BLACK, GREEN, RED),
    "on white": painted(WHITE, (0, 128, 0), BLUE),
    "opaque RGBA": painted(WHITE, GREEN, RED).convert("RGBA"),
    "a layer": LAYER,
    "a layer with a palette": LAYER.quantize(),
    "a faint layer": painted((255, 0, 0, 0), (0, 255, 0, 90), (255, 0, 0, 90)),
    "a grey layer": painted((255, 0), (255, 255), (0, 255)),
    "on the picture": ON_PICTURE,
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_strokes(name, tmp_path):
    FILES[name].save(tmp_path / "a.png")
    assert np.array_equal(read_strokes(tmp_path / "a.png", PICTURE), IDS)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("name", ["white and grey", "on black", "on white", "on the picture"])
def test_soft_rims_and_jpeg_noise_are_no_strokes_of_the_other_kind(name, suffix, tmp_path):
    (FILES[name] if name == "on the picture" else soft(FILES[name])).save(tmp_path / f"a.{suffix}")
    read = read_strokes(tmp_path / f"a.{suffix}", PICTURE)
    for kind in (1, 2):
        near = cv2.dilate(np.uint8(kind == IDS), np.ones((7, 7), np.uint8)) > 0
        assert near[read == kind].all()
        assert (read == kind).sum() > 20


@pytest.mark.parametrize("array", [IDS, IDS.astype(int), IDS.astype(float), np.array(LAYER), np.array(ON_PICTURE)])
def test_arrays(array):
    assert np.array_equal(read_strokes(array, PICTURE), IDS)


def test_a_scaled_copy_keeps_its_thinnest_stroke():
    large = np.zeros((960, 1280), np.uint8)
    large[81, 80:160], large[400, 400] = 1, 2
    read = read_strokes(large, PICTURE)
    assert (read[10, 10:20] == 1).all()
    assert read[50, 50] == 2
    assert np.array_equal(read_strokes(IDS[::2, ::2], PICTURE), IDS[::2, ::2].repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize(
    ("strokes", "cause"),
    [
        (IDS.T, "is 120x160, but the picture is 160x120"),
        (IDS * 3, "neither object nor background"),
        (np.array(painted(BLACK, GREEN, (255, 0, 255))), "neither object nor background"),
        (np.array(painted(WHITE, GREEN, BLACK)), "neither object nor background"),
        (PICTURE[::-1], "neither object nor background"),
        (IDS - 0.5, "give a path"),
        (None, "give a path"),
        ("absent.png", "no such file"),
        (__file__, "cannot be read"),
    ],
)
def test_what_cannot_be_read_is_named(strokes, cause):
    with pytest.raises(CoparseError, match=cause):
        read_strokes(strokes, PICTURE)
