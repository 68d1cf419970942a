import json
import os
import zipfile

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from scipy.ndimage import binary_dilation

from coparse.annotations.legend import Legend
from coparse.annotations.truth import open_truth
from coparse.datasets.own import gather
from coparse.errors import CoparseError
from coparse.exports.dataset import export
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from coparse.pipeline.writer import RunWriter
from coparse.results.metrics import score
from tests.clips import scene, write_clip, write_frames
from tests.results.runs import LEGEND, contents, finish, make_run, paint

PIXELS, IDS = scene()
MASKS = np.where(IDS == 3, 0, IDS).astype(np.uint8)  # the sky is unlabelled
SURENESS = {"a/clip": [250, 250, 250, 250, 130, 250], "b/clip": [250, 110, 250, 250, 250, 120]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    sources = write_clip(folder / "clip.mp4"), write_frames(folder / "clip", names=[f"{i}.png" for i in range(1, 7)])
    with RunWriter(folder / "run", LEGEND).begin() as writer:
        for (name, sureness), source in zip(SURENESS.items(), sources, strict=True):
            video = Video(name, source)
            writer.write_video(video, None, paint(video, MASKS, sureness), False)
        return finish(writer)


def index_of(stem):
    return int(stem[-6:])


def read_with_datumaro(archive, folder):
    """Each item's subset, its masks by label name, and its picture, by stem."""
    datumaro = pytest.importorskip("datumaro")
    zipfile.ZipFile(archive).extractall(folder)
    dataset = datumaro.Dataset.import_from(str(folder), "voc_segmentation")
    names = dataset.categories()[datumaro.AnnotationType.label]
    items = {}
    for item in dataset:
        masks = {}
        for mask in item.annotations:
            masks[names[mask.label].name] = masks.get(names[mask.label].name, False) | mask.image
        items[item.id] = item.subset, masks, item.media
    return items


def through_cvat(exported, out, polygons):
    """Import and export again, by the Datumaro transforms that CVAT applies."""
    datumaro = pytest.importorskip("datumaro")
    dataset = datumaro.Dataset.import_from(str(exported), "voc_segmentation")
    for step in ("masks_to_polygons", "polygons_to_masks", "merge_instance_segments")[0 if polygons else 2 :]:
        dataset.transform(step)
    dataset.export(str(out), "voc_segmentation", apply_colormap=True, label_map="source")


def test_cvat_reads_back(run, tmp_path):
    assert export(run, "cvat", tmp_path / "mine.zip") == 12
    items = read_with_datumaro(tmp_path / "mine.zip", tmp_path / "open")
    assert len(items) == 12 and (tmp_path / "open/labelmap.txt").read_text().startswith("background:0,0,0::\n")
    for stem, (subset, masks, picture) in items.items():
        assert subset == "default" and set(masks) == {"ball", "grass"}
        assert np.array_equal(masks["ball"] + 2 * masks["grass"], MASKS[index_of(stem)])
        assert np.abs(picture.data[..., ::-1].astype(int) - PIXELS[index_of(stem)]).mean() < 6


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
@pytest.mark.parametrize(("polygons", "objects"), [(True, False), (False, False), (True, True)])
def test_an_untouched_round_trip_through_cvat_teaches_nothing_wrong(tmp_path, polygons, objects):
    mask = np.zeros((48, 64), np.uint8)
    mask[8:], mask[14:26, 8:20], mask[30:42, 36:52], mask[:8, 40:] = 2, 1, 0, 3  # the grass has a ball and a gap in it
    ids = [np.where(mask < 3, mask, 0).astype(np.uint16)] * 6 if objects else None
    video = Video("clip", write_clip(tmp_path / "clip.mp4"))
    with RunWriter(tmp_path / "run", LEGEND).begin() as writer:
        writer.write_video(video, None, paint(video, [mask] * 6, instances=ids), False)
        export(finish(writer), "cvat", tmp_path / "out", every=6)
    through_cvat(tmp_path / "out", tmp_path / "back", polygons)
    hints = gather(tmp_path / "clip.mp4", LEGEND.names[1:], hints=tmp_path / "back").hints["clip"]
    assert [hint.label for hint in hints] == [0, 1, 2, 3]
    for hint in hints:
        area, true = hint.area(mask.shape), mask == hint.label
        allowed = binary_dilation(true, np.ones((3, 3))) if hint.label and polygons else true  # a polygon cuts corners
        assert not (area & ~allowed).any()
        assert area.sum() >= true.sum() * (1 if hint.label and not polygons else 0.5)


@pytest.mark.parametrize("name", ["海" * 80, "海 " * 30 + "海" * 40])
@pytest.mark.parametrize("format", ["cvat", "coco", "mmseg", "yolo", "mot"])
def test_long_names_fit_a_file_system(tmp_path, name, format):
    names = [name, f"a{name[1:]}", f"b{name[1:]}"]
    run = make_run(tmp_path / "run", names, frames=1, clips=tmp_path / "clips", ball=1, report=format == "cvat")
    export(run, format, tmp_path / name)
    assert len(list((tmp_path / name).rglob("*.jpg"))) == 3
    if format == "cvat":
        assert set(gather(tmp_path / "clips", ["sky"], hints=tmp_path / name).hints) == set(names)


def test_an_empty_folder_is_filled_where_it_is(run, tmp_path, monkeypatch):
    def as_on_windows(source, target, replace=os.replace):
        if os.path.isdir(target):  # noqa: PTH112
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.chdir(tmp_path)
    export(run, "mmseg", ".")
    assert sorted(os.listdir()) == ["ann_dir", "img_dir", "metainfo.json"]  # noqa: PTH208


def test_one_video_file_has_cvats_own_frame_names_under_a_stride(tmp_path):
    video = Video("clip", write_clip(tmp_path / "clip.mp4"), Sampling(stride=2))
    with RunWriter(tmp_path / "run", LEGEND).begin() as writer:
        writer.write_video(video, None, paint(video, IDS), False)
        export(finish(writer), "cvat", tmp_path / "out")
    assert (tmp_path / "out/ImageSets/Segmentation/default.txt").read_text().split() == [
        "frame_000000",
        "frame_000002",
        "frame_000004",
    ]


def test_hostile_names_stay_text(tmp_path):
    legend = Legend.from_names(["../x", "a:b", "background"])
    run = make_run(tmp_path / "run", ["#a b", "#a_b"], legend=legend, frames=1)
    export(run, "cvat", tmp_path / "x.zip", images=False)
    export(run, "coco", tmp_path / "x.json")
    assert [category["name"] for category in COCO(tmp_path / "x.json").cats.values()] == ["../x", "a:b", "background"]
    items = read_with_datumaro(tmp_path / "x.zip", tmp_path / "open")
    assert [set(masks) for _, masks, _ in items.values()] == [{"../x", "a_b", "background_"}] * 2


def test_labels_that_cvat_would_merge_are_refused(tmp_path):
    run = make_run(tmp_path / "run", legend=Legend.from_names(["a:b", "a_b", "c"]))
    with pytest.raises(CoparseError, match='"a:b" from "a_b"'):
        export(run, "cvat", tmp_path / "x.zip", images=False)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
def test_coco_reads_back_split_by_video(run, tmp_path):
    export(run, "coco", tmp_path, val=0.3)
    videos = {}
    for subset in ("train", "val"):
        coco = COCO(tmp_path / f"annotations/instances_{subset}.json")
        assert {id: category["name"] for id, category in coco.cats.items()} == {1: "ball", 2: "grass", 3: "sky"}
        assert len(coco.imgs) == 6 and len(coco.anns) == 12
        videos[subset] = {image["video"] for image in coco.imgs.values()}
        for image in coco.imgs.values():
            assert Image.open(tmp_path / "images" / subset / image["file_name"]).size == (64, 48)
            ball, grass = coco.imgToAnns[image["id"]]
            assert np.array_equal(coco.annToMask(ball) + 2 * coco.annToMask(grass), MASKS[image["frame_index"]])
            assert (ball["area"], ball["bbox"]) == (256, [8 + 2 * image["frame_index"], 16, 16, 16])
    assert sorted(map(sorted, videos.values())) == [["a/clip"], ["b/clip"]]
    dataset = pytest.importorskip("datumaro").Dataset.import_from(str(tmp_path), "coco_instances")
    assert [sum(one.type.name == "mask" for one in item.annotations) for item in dataset if item.media.has_data] == [
        2
    ] * 12


@pytest.mark.parametrize(
    ("unlabelled", "values", "classes"),
    [("background", [0, 1, 2], LEGEND.names), ("ignore", [255, 0, 1], LEGEND.names[1:])],
)
def test_mmseg_pairs_frames_with_grey_ids(run, tmp_path, unlabelled, values, classes):
    export(run, "mmseg", tmp_path, unlabelled=unlabelled, every=4)
    stems = sorted(path.stem for path in (tmp_path / "ann_dir").iterdir())
    assert stems == sorted(path.stem for path in (tmp_path / "img_dir").iterdir())
    assert list(map(index_of, stems)) == [0, 4, 0, 4]
    for stem in stems:
        mask = Image.open(tmp_path / f"ann_dir/{stem}.png")
        assert mask.mode == "L" and np.array_equal(mask, np.array(values)[MASKS[index_of(stem)]])
        picture = np.array(Image.open(tmp_path / f"img_dir/{stem}.jpg"), int)
        assert np.abs(picture - PIXELS).mean(axis=(1, 2, 3)).argmin() == index_of(stem)
    assert json.loads((tmp_path / "metainfo.json").read_text())["classes"] == list(classes)


def test_least_confident_frames_and_the_floor(run, tmp_path):
    export(run, "mmseg", tmp_path, least_confident=3, min_confidence=0.5)
    masks = {path.stem[0] + path.stem[-1]: np.array(Image.open(path)) for path in (tmp_path / "ann_dir").iterdir()}
    assert set(masks) == {"a4", "b1", "b5"}
    assert np.array_equal(masks["a4"], MASKS[4]) and (masks["b1"] == 255).all() and (masks["b5"] == 255).all()


def test_a_frame_with_nothing_sure_has_no_annotation(run, tmp_path):
    export(run, "coco", tmp_path / "x.json", least_confident=1, min_confidence=0.5)
    coco = COCO(tmp_path / "x.json")
    assert (len(coco.imgs), len(coco.anns)) == (1, 0)


@pytest.mark.parametrize("out", ["mine.zip", "."])
def test_nothing_is_overwritten(run, tmp_path, out):
    (tmp_path / "mine.zip").write_bytes(b"mine")
    with pytest.raises(CoparseError, match="never overwrites"):
        export(run, "cvat", tmp_path / out)
    assert contents(tmp_path) == {"mine.zip": b"mine"}


def test_a_changed_source_is_named_and_leaves_nothing(tmp_path):
    run = make_run(tmp_path / "run", clips=tmp_path / "clips")
    write_clip(tmp_path / "clips/a.mp4", PIXELS[::-1])
    with pytest.raises(CoparseError, match=r"(?s)a\.mp4: has changed.*images=false"):
        export(run, "mmseg", tmp_path / "out/set")
    assert not list((tmp_path / "out").iterdir())
    assert export(run, "mmseg", tmp_path / "out/set", images=False) == 6


def test_moved_sources_are_found_by_videos_and_checked(tmp_path):
    run = make_run(tmp_path / "run", ["a/clip", "b/clip"], clips=tmp_path / "clips")
    export(run, "mmseg", tmp_path / "before")
    moved = (tmp_path / "clips").rename(tmp_path / "archive")
    with pytest.raises(CoparseError, match=r"(?s)no longer there.*videos="):
        export(run, "mmseg", tmp_path / "after")
    write_clip(moved / "clip.mp4", PIXELS[::-1])  # a namesake
    export(run, "mmseg", tmp_path / "after", videos=moved)
    assert contents(tmp_path / "after") == contents(tmp_path / "before")
    (moved / "b/clip.mp4").unlink()
    with pytest.raises(CoparseError, match=r'archive/clip\.mp4: is not the same as "b/clip"'):
        export(run, "mmseg", tmp_path / "again", videos=moved)
    with pytest.raises(CoparseError, match='does not hold "a/clip"'):
        export(run, "mmseg", tmp_path / "again", videos=tmp_path / "before")


def test_a_lone_source_may_be_renamed(tmp_path):
    run = make_run(tmp_path / "run", clips=tmp_path / "clips")
    renamed = (tmp_path / "clips/a.mp4").rename(tmp_path / "other.mp4")
    assert export(run, "coco", tmp_path / "out", videos=renamed) == len(list(tmp_path.glob("out/images/*/*.jpg"))) == 6


@pytest.mark.parametrize(
    "options",
    [
        {"format": "mmsegmentation"},
        {"unlabelled": "void"},
        {"min_confidence": 70},
        {"every": 0},
        {"every": 1.5},
        {"least_confident": 0},
        {"val": 1},
        {"val": "some"},
    ],
    ids=str,
)
def test_bad_options_are_named(run, tmp_path, options):
    with pytest.raises(CoparseError, match=f"^{next(iter(options))}="):
        export(run, out=tmp_path, **{"format": "mmseg"} | options)


@pytest.mark.parametrize("names", [["clip"], ["site 1/clip", "site 2/clip"]])
def test_a_cvat_export_comes_back_as_truth_under_a_stride(tmp_path, names):
    legend = Legend.from_names(["a:b", "background", "sky"])
    videos = [Video(name, write_clip(tmp_path / f"{name}.mp4"), Sampling(stride=2)) for name in names]
    with RunWriter(tmp_path / "run", legend).begin() as writer:
        for video in videos:
            writer.write_video(video, None, paint(video, MASKS), False)
        run = finish(writer)
    export(run, "cvat", tmp_path / "mine.zip")
    metrics = score(run, open_truth(tmp_path / "mine.zip", legend, videos))
    assert (metrics["frames"], metrics["mIoU"]) == (3 * len(names), 100)
    assert list(metrics["classes"]) == ["a:b", "background"]
