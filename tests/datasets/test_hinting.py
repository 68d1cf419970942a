import base64
import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from coparse.annotations.cvat import cvat_label, cvat_stem
from coparse.annotations.hints import Hint
from coparse.annotations.legend import Legend
from coparse.datasets.own import gather
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from tests.clips import scene, write_clip, write_frames

PIXELS, IDS = scene()
SIZE = IDS.shape[1:]
TAGS = {"a/clip": ["sky"], "frames": ["grass"]}
SQUARE = [[10, 10], [40, 10], [40, 40], [10, 40]]


@pytest.fixture
def root(tmp_path):
    write_clip(tmp_path / "clips" / "a" / "clip.mp4")
    write_frames(tmp_path / "clips" / "frames", names=[f"img_{number}.png" for number in range(8, 14)])
    (tmp_path / "hints").mkdir()
    return tmp_path


def labelme(path, *shapes, size=SIZE, image="picture.png"):
    path.parent.mkdir(parents=True, exist_ok=True)
    shapes = [dict(zip(("label", "shape_type", "points", "mask", "group_id"), shape, strict=False)) for shape in shapes]
    path.write_text(json.dumps({"shapes": shapes, "imagePath": image, "imageHeight": size[0], "imageWidth": size[1]}))


def load(root, tags=TAGS, hints="hints", **options):
    return gather(root / "clips", tags, hints=root / hints, **options)


def summary(collection, video):
    return [
        (h.frame, collection.legend.names[h.label], h.box, int(h.area(SIZE).sum())) for h in collection.hints[video]
    ]


def png(array):
    file = io.BytesIO()
    Image.fromarray(array).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


@pytest.mark.parametrize(
    ("shape", "bounds", "pixels"),
    [
        (("rectangle", [[30.2, 20], [10, 4.9]]), (5, 10, 20, 30), 300),
        (("rectangle", [[60, 40], [70, 50]]), (40, 60, 48, 64), 32),
        (("polygon", SQUARE), (10, 10, 41, 41), 31 * 31),
        (("line", [[0, 3], [9.5, 3]]), (3, 0, 4, 10), 10),
        (("linestrip", [[0, 3], [9, 3], [9, 8]]), (3, 0, 9, 10), 15),
        (("point", [[63.9, 0.2]]), (0, 63, 1, 64), 1),
        (("circle", [[20, 20], [26, 28]]), (10, 10, 31, 31), pytest.approx(np.pi * 10.5**2, abs=10)),
        (("mask", [[5, 7], [8, 10]], png(np.eye(4, dtype=np.uint8))), (7, 5, 11, 9), 4),
    ],
)
def test_labelme_shapes_and_the_tag_that_they_add(root, shape, bounds, pixels):
    labelme(root / "hints" / "a" / "clip" / "000003.json", ("Ball", *shape))
    collection = load(root)
    assert summary(collection, "a/clip") == [(3, "Ball", shape[0] == "rectangle", pixels)]
    assert collection.hints["a/clip"][0].bounds == bounds
    assert (collection.legend.names[1:], collection.tags["a/clip"]) == (("grass", "sky", "Ball"), {2, 3})


@pytest.mark.parametrize(
    ("file", "image", "video"),
    [
        ("hints/anything.json", "..\\clips\\frames\\img_10.png", "frames"),
        ("hints/img_10.json", "img_10.png", "frames"),
        ("hints/frames/img_10.json", "", "frames"),
        ("clips/frames/img_10.json", "img_10.png", "frames"),
        ("hints/clip_2.json", "clip_2.jpg", "a/clip"),
        ("hints/clip/frame2.json", "frame2.jpg", "a/clip"),
        (f"hints/{cvat_stem('a/clip', 2)}.json", "", "a/clip"),
    ],
)
def test_ways_to_say_which_frame(root, file, image, video):
    labelme(root / file, ("sky", "point", [[1, 1]]), image=image)
    assert summary(load(root, hints=file.rpartition("/")[0]), video) == [(2, "sky", False, 1)]


def test_pictures_kept_beside_the_drawings_are_not_hints(root):
    photo = np.random.default_rng(0).integers(0, 256, (*SIZE, 3), np.uint8)
    folder = write_frames(root / "hints" / "a" / "clip", [PIXELS[0], photo])
    labelme(folder / "000000.json", ("_background_", "rectangle", [[0, 0], [8, 8]]), size=(96, 128))
    assert summary(load(root), "a/clip") == [(0, "unlabelled", False, 16)]


def test_a_thing_outlined_in_front_of_another_is_cut_out_of_it(root):
    shapes = ("sky", "polygon", SQUARE), ("ball", "polygon", [[20, 20], [24, 20], [24, 24], [20, 24]])
    labelme(root / "hints" / "clip_0.json", *shapes, ("grass", "polygon", np.add(SQUARE, (30, 0)).tolist()))
    assert [pixels for *_, pixels in summary(load(root), "a/clip")] == [31 * 30 - 25, 25, 31 * 24]


def test_a_large_outline_may_clip_a_sliver_drawn_before_it(root):
    sliver = [[7, 20], [11, 20], [11, 24], [7, 24]]
    labelme(root / "hints" / "clip_0.json", ("ball", "polygon", sliver), ("sky", "polygon", SQUARE))
    assert [pixels for *_, pixels in summary(load(root), "a/clip")] == [15, 31 * 31]


@pytest.mark.parametrize(
    ("shapes", "options", "message"),
    [
        ([("sky", "point", [[64, 5]])], {}, "shape 1: lies outside its 64x48 frame"),
        ([("sky", "rectangle", [[-9, -9], [-1, 5]])], {}, "lies outside"),
        ([("sky", "polygon", SQUARE[:2])], {}, "do not make a polygon"),
        ([("sky", "cuboid", SQUARE)], {}, '"cuboid" is not read'),
        ([("sky", "line", [[0, 5], [9, 5]]), ("ball", "line", [[5, 0], [5, 9]])], {}, '"ball" contradicts "sky"'),
        ([("sky", "line", [[0, 0], [9, 9]]), ("ball", "line", [[0, 9], [9, 0]])], {}, '"ball" contradicts "sky"'),
        ([("sky", "polygon", SQUARE), ("ball", "polygon", SQUARE)], {}, "shape 2.*contradicts.*shape 1"),
        ([("ball", "circle", [[20, 20], [22, 20]]), ("sky", "polygon", SQUARE)], {}, '"sky" contradicts "ball"'),
        ([("sky", "polygon", SQUARE), ("ball", "rectangle", [[12, 12], [20, 20]])], {}, "fill its box"),
        ([("sky", "rectangle", SQUARE), ("ball", "rectangle", SQUARE)], {}, "the same box"),
        ([("sky", "point", [[1, 1]])], {"sampling": Sampling(2)}, "skips.*draw on 000002"),
        ([("background", "point", [[1, 1]])], {"complete": True}, "complete=true"),
        ([("skye", "point", [[1, 1]])], {"labels": Legend.from_names(["sky", "grass"])}, 'Did you mean "sky"'),
    ],
)
def test_hints_that_cannot_be_obeyed_are_named(root, shapes, options, message):
    labelme(root / "hints" / "clip_3.json", *shapes)
    with pytest.raises(CoparseError, match=rf"clip_3\.json.*{message}"):
        load(root, **options)


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("clip/6", SIZE, "has frames 0 to 5"),
        ("clip/last", SIZE, 'has no frame "last"'),
        ("frames/img_1", SIZE, 'has no frame "img_1"'),
        ("frame/000001", SIZE, 'not a frame of any video.*Did you mean "frames"'),
        ("a/clip", SIZE, "does not say which frame"),
        ("clip/1", SIZE[::-1], "upright"),
        ("clip/1", (48, 128), 'drawn on a 128x48 picture, but "a/clip" is 64x48'),
        ("clip/1", (360, 640), "drawn on a 640x360 picture"),
    ],
)
def test_hints_on_no_frame_are_named(root, name, size, message):
    labelme(root / "hints" / f"{name}.json", ("sky", "point", [[1, 1]]), size=size, image=f"{name.split('/')[1]}.jpg")
    with pytest.raises(CoparseError, match=message):
        load(root)


def test_a_mask_of_another_shape_is_refused_and_a_rounded_copy_is_not(root):
    write_frames(root / "hints", [np.eye(16, 21, dtype=np.uint8)], ["clip_1.png"])
    assert load(root).hints["a/clip"][0].canvas == (16, 21)
    write_frames(root / "hints", [np.eye(48, 128, dtype=np.uint8)], ["clip_1.png"])
    with pytest.raises(CoparseError, match=r"clip_1\.png: was drawn on a 128x48 picture"):
        load(root)


def test_labelme_groups_say_which_shapes_are_one_object(root):
    path, inner = root / "hints" / "clip_0.json", [[20, 20], [24, 20], [24, 24]]
    shapes = [("sky", "polygon", SQUARE, None, 0), ("ball", "polygon", inner, None, 7), ("ball", "point", [[1, 1]])]
    labelme(path, *shapes)
    assert [hint.group for hint in load(root).hints["a/clip"]] == [0, 7, None]
    labelme(path, ("ball", "point", [[1, 1]], None, "left"))
    with pytest.raises(CoparseError, match='shape 1: its group_id "left"'):
        load(root)


def test_a_cvat_frame_that_nobody_drew_on_says_nothing(root):
    frames = [np.full((*SIZE, 3), value, np.uint8) for value in (0, 9)]
    write_frames(root / "clip" / "SegmentationClass", frames, ["frame_000001.png", "frame_000002.png"])
    (root / "clip" / "labelmap.txt").write_text("background:0,0,0::\nunlabelled:9,9,9::\n")
    assert summary(load(root, hints="clip", sampling=Sampling(2)), "a/clip") == [(2, "unlabelled", False, 48 * 64)]


def test_coco_boxes(root):
    coco = {
        "images": [{"id": 7, "file_name": "a/clip/000004.jpg"}, {"id": 8, "file_name": "images/frames/img_9.png"}],
        "categories": [{"id": 5, "name": "ball"}, {"id": 6, "name": "unused"}],
        "annotations": [{"image_id": image, "category_id": 5, "bbox": [4, 6, 10, image]} for image in (7, 8)],
    }
    (root / "boxes.json").write_text(json.dumps(coco))
    collection = load(root, tags=None, hints="boxes.json")
    assert summary(collection, "a/clip") + summary(collection, "frames") == [
        (4, "ball", True, 70),
        (1, "ball", True, 80),
    ]
    assert collection.tags == {"a/clip": {1}, "frames": {1}}
    coco["annotations"][0]["bbox"] = [0.1, 0.1, 0.5, 0.5]
    (root / "boxes.json").write_text(json.dumps(coco))
    with pytest.raises(CoparseError, match=r"annotation 1: .* in pixels"):
        load(root, hints="boxes.json")


@pytest.mark.parametrize("file", ["clip.json", "clip/annotations/instances_default.json"])
def test_cvats_coco_export_goes_by_its_path_and_its_pictures_are_not_hints(root, file):
    coco = {
        "images": [{"id": 1, "file_name": "frame_000002.PNG"}],
        "categories": [{"id": 1, "name": "ball"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [4, 6, 10, 5]}],
    }
    (root / "hints" / file).parent.mkdir(parents=True, exist_ok=True)
    (root / "hints" / file).write_text(json.dumps(coco))
    if "/" in file:
        write_frames(root / "hints/clip/images/default", PIXELS[:1], ["frame_000002.PNG"])
    assert summary(load(root), "a/clip") == [(2, "ball", True, 50)]


@pytest.mark.parametrize(("value", "label"), [(1, "grass"), (255, "sky")])
def test_label_pngs_say_nothing_where_they_are_zero(root, value, label):
    write_frames(root / "hints" / "a" / "clip", [value * np.eye(*SIZE, dtype=np.uint8)], ["000005.png"])
    assert summary(load(root), "a/clip") == [(5, label, False, 48)]


def test_hints_from_arrays_leave_an_untagged_video_open():
    hint, known = Hint.from_array(1, 2, IDS[1] == 3), Legend.from_names(["grass", "sky"])
    collection = gather({"a": PIXELS, "b": PIXELS}, {"a": "grass"}, hints={"a": [hint], "b": [hint]}, known=known)
    assert (collection.hints, collection.tags) == ({"a": (hint,), "b": (hint,)}, {"a": {1, 2}})


@pytest.mark.parametrize("packed", [False, True])
def test_a_corrected_cvat_export_with_a_stride_is_hints_and_truth(root, packed):
    colours = np.array([(0, 0, 0), (9, 9, 200), (200, 9, 9), (9, 200, 9)], np.uint8)
    names = ["background", "new", cvat_label("a:b"), "sky"]
    stems = [f"{cvat_stem(video, 4)}.png" for video in TAGS]
    write_frames(root / "task" / "SegmentationClass", colours[[IDS[4], IDS[4] * (IDS[4] == 3)]], stems)
    write_frames(root / "task" / "SegmentationObject", PIXELS[:2], stems)
    lines = [f"{name}:{','.join(map(str, colour))}::" for name, colour in zip(names, colours, strict=True)]
    (root / "task" / "labelmap.txt").write_text("\r\n".join(["# label:color_rgb:parts:actions", *lines]))
    path = shutil.make_archive(root / "fixed", "zip", root, "task") if packed else root / "task"
    collection = load(root, ["sky", "a:b"], path, truth=path, sampling=Sampling(2))
    assert collection.legend.names[1:] == ("a:b", "sky", "new")
    assert [(frame, name) for frame, name, *_ in summary(collection, "frames")] == [(4, "unlabelled"), (4, "sky")]
    expected = np.array([0, 3, 1, 2])[IDS[4]]
    assert (sum(hint.label * hint.area(SIZE) for hint in collection.hints["a/clip"]) == expected).all()
    assert (collection.truth.mask("a/clip", "000004", 4) == expected).all()
    assert collection.truth.mask("frames", "img_12", 4).max() == 2
    assert collection.truth.mask("frames", "img_10", 2) is None


def test_an_export_with_cvat_s_own_frame_names_goes_by_its_name(root):
    write_frames(root / "task" / "SegmentationClass", np.full((1, *SIZE, 3), 9, np.uint8), ["frame_000002.png"])
    (root / "task" / "labelmap.txt").write_text("background:0,0,0::\nball:9,9,9::\n")
    with pytest.raises(CoparseError, match="does not say whose"):
        load(root, hints="task")
    shutil.make_archive(root / "hints" / "clip", "zip", root / "task")
    assert summary(load(root), "a/clip") == [(2, "ball", False, 48 * 64)]


@pytest.mark.parametrize(("text", "message"), [("", "no labels"), ("a;1;2;3", "line 1"), ("a:1,2,3\nb:1,2,3", "share")])
def test_a_faulty_labelmap_is_named(root, text, message):
    write_frames(root / "hints" / "SegmentationClass")
    (root / "hints" / "labelmap.txt").write_text(text)
    with pytest.raises(CoparseError, match=f"labelmap.txt.*{message}"):
        load(root)


def test_export_stems_are_flat_and_unique():
    stems = {cvat_stem(video, 1) for video in ("a/b", "a_b", "a b", "a.b", "海/" * 90)}
    assert len(stems) == 5 and all("/" not in stem and len(stem.encode()) < 240 for stem in stems)
