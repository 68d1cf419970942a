import json
import pickle

import numpy as np
import pytest
from PIL import Image

from coparse.annotations.legend import Legend
from coparse.annotations.masks import VOID, write_mask
from coparse.annotations.truth import open_truth
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from tests.clips import scene, write_clip, write_frames

LEGEND = Legend.from_names(["ball", "grass", "sky"])
PIXELS, IDS = scene()
IDS[:, 0], IDS[:, 1] = 0, VOID
COLOURS = np.vstack([LEGEND.colours, np.full((252, 3), 255, np.uint8)])


def paletted(ids, palette):
    image = Image.fromarray(ids)
    image.putpalette(palette.astype(np.uint8).tobytes())
    return image


WRITERS = {
    "grey": Image.fromarray,
    "16-bit": lambda ids: Image.fromarray(ids.astype(np.uint16)),
    "grey as RGB": lambda ids: Image.fromarray(ids).convert("RGB"),
    "our palette": lambda ids: paletted(ids, COLOURS),
    "another palette": lambda ids: paletted(ids, np.random.default_rng(0).integers(0, 256, (256, 3))),
    "our colours under other indices": lambda ids: Image.fromarray(COLOURS[ids]).quantize(5),
    "RGB": lambda ids: Image.fromarray(COLOURS[ids]),
    "a transparent layer": lambda ids: Image.fromarray(
        np.dstack([COLOURS[np.where(ids, ids, 2)], np.uint8(255) * (ids > 0)])
    ),
}


@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)
def test_every_kind_of_png_gives_the_ids(tmp_path, writer):
    (tmp_path / "a" / "clip").mkdir(parents=True)
    writer(IDS[2]).save(tmp_path / "a" / "clip" / "000002.png")
    truth = pickle.loads(pickle.dumps(open_truth(tmp_path, LEGEND, ["a/clip", "b"])))
    assert (truth.names, truth.videos, truth.objects) == (LEGEND.names, ("a/clip",), {})
    mask = truth.mask("a/clip", "000002", 2)
    assert mask.dtype == np.uint8 and (mask == IDS[2]).all()
    assert truth.mask("a/clip", "000003", 3) is truth.mask("b", "000002", 2) is None


def test_with_complete_tags_zero_is_void(tmp_path):
    write_frames(tmp_path / "clip", IDS)
    assert (open_truth(tmp_path, LEGEND, ["clip"], complete=True).mask("clip", "000000", 0)[0] == VOID).all()


@pytest.mark.parametrize("dtype", [np.uint8, bool])
def test_black_and_white_masks_show_the_one_tag(tmp_path, dtype):
    write_frames(tmp_path / "objects" / "clip", np.where([IDS[0] == 9, IDS[1] == 3], 255, 0).astype(dtype))
    truth = open_truth(tmp_path / "objects", LEGEND, ["clip"], {"clip": {3}})
    assert truth.objects == {"clip": 3}
    assert (truth.mask("clip", "000001", 1) == 3 * (IDS[1] == 3)).all()
    with pytest.raises(CoparseError, match=r'"clip" has 2 tags.*objects\.csv'):
        open_truth(tmp_path / "objects", LEGEND, ["clip"], {"clip": {1, 3}})
    (tmp_path / "objects.csv").write_text("video,tags\nclip.mp4,sky\n")
    assert open_truth(tmp_path / "objects", LEGEND, ["clip"], {"clip": {1, 3}}).objects == {"clip": 3}


@pytest.mark.parametrize("inside", ["", "masks"])
def test_another_run_is_read_by_its_own_legend(tmp_path, inside):
    theirs = Legend.from_names(["apple", "Sky"])
    (tmp_path / "masks" / "clip").mkdir(parents=True)
    (tmp_path / "labels.json").write_text(json.dumps(theirs.record()))
    write_mask(tmp_path / "masks" / "clip" / "000000.png", np.array([[0, 1, 2]]), theirs)
    truth = open_truth(tmp_path / inside, LEGEND, ["clip"])
    assert [truth.names[at] for at in truth.mask("clip", "000000", 0)[0]] == ["unlabelled", "apple", "sky"]


@pytest.mark.parametrize("name", ["clip/2.png", "clip.mp4/frame_0002.PNG", "clip_2.png", "00002.png"])
def test_ways_to_name_a_frame_at_another_size(tmp_path, name):
    path = tmp_path / "truth" / name
    write_frames(path.parent, [IDS[2, ::2, ::3]], [path.name])
    truth = open_truth(tmp_path / "truth", LEGEND, [Video("clip", write_clip(tmp_path / "clip.mp4"))])
    assert (truth.mask("clip", "000002", 2) == IDS[2, ::2, ::3]).all()


def test_a_still_has_its_mask_under_its_own_name(tmp_path):
    write_frames(tmp_path / "truth" / "deer", IDS[:1], ["IMG_1.png"])
    still = Video("deer/IMG_1", write_frames(tmp_path / "deer", PIXELS[:1], ["IMG_1.jpg"]) / "IMG_1.jpg")
    assert (open_truth(tmp_path / "truth", LEGEND, [still]).mask("deer/IMG_1", "IMG_1", 0) == IDS[0]).all()


@pytest.mark.parametrize(
    ("masks", "numbers", "message"),
    [
        ([np.full((4, 4), 9, np.uint8)], [0], r"000000\.png: has the id 9"),
        ([PIXELS[0]], [0], r"000000\.png: has the colour \("),
        (IDS[:5], [0, 1, 2, 4, 5], r"000003\.png: is missing"),
        (IDS[:5], range(5), r"000005\.png: is missing"),
        (IDS, range(1, 7), r'000006\.png: "clip" has no such frame. Its frames are 000000 to 000005'),
    ],
)
def test_faults_name_the_file(tmp_path, masks, numbers, message):
    write_frames(tmp_path / "truth" / "clip", masks, [f"{number:06d}.png" for number in numbers])
    with pytest.raises(CoparseError, match=message):
        open_truth(tmp_path / "truth", LEGEND, [Video("clip", write_clip(tmp_path / "clip.mp4"))])


def test_frames_that_are_not_labelled_need_no_truth(tmp_path):
    write_frames(tmp_path / "clip", IDS[:5])
    assert open_truth(tmp_path, LEGEND, [Video("clip", PIXELS, Sampling(end=0.2))]).videos == ("clip",)


def test_truth_for_other_videos_is_reported(tmp_path, capsys):
    write_frames(tmp_path / "duck2", IDS)
    with pytest.raises(CoparseError, match=r'no mask for these videos.*Did you mean "duck_2"'):
        open_truth(tmp_path, LEGEND, ["duck_2", "swan"])
    write_frames(tmp_path / "swan", IDS)
    assert open_truth(tmp_path, LEGEND, ["duck_2", "swan"]).videos == ("swan",)
    assert "6 truth masks" in capsys.readouterr().err
