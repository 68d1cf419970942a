"""Objects in each format, as other people's readers see them."""

import os
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO
from scipy import ndimage

from coparse.annotations.legend import Legend
from coparse.annotations.legend_file import read_legend
from coparse.annotations.masks import write_instances
from coparse.datasets.finding import find_videos
from coparse.errors import CoparseError
from coparse.exports.dataset import export
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from coparse.pipeline.writer import RunWriter
from coparse.results.davis import jaccard
from tests.clips import write_clip
from tests.results.runs import finish, make_run, paint

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

LEGEND = Legend.from_names(["no", "on: 海", "sky"])  # none of the first two is plain text in YAML
VOC = Path(os.environ.get("COPARSE_DATA", "data"), "voc")

IDS = np.zeros((96, 128), np.uint16)
IDS[10:40, 10:40], IDS[20:30, 20:30] = 7, 0  # with a hole
IDS[10:40, 40:60] = 300  # touching the last
IDS[50:80, 10:30], IDS[50:80, 36:56] = 2, 2  # in two pieces
MASK = np.select([IDS == 2, IDS > 0], [2, 1], 3).astype(np.uint8)
MASK[85:90, 100:120] = 1  # with no id
MASK[:, 80:84] = 0  # which parts the sky


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    clip = write_clip(folder / "clip.mp4", np.zeros((4, *IDS.shape, 3), np.uint8))
    with RunWriter(folder / "run", LEGEND).begin() as writer:
        for video in (Video("a", clip), Video("site 1/b", clip)):
            writer.write_video(video, None, paint(video, [MASK] * 4, [250, 250, 100, 250], instances=[IDS] * 4), False)
        return finish(writer)


def read_coco(folder):
    coco = COCO(folder / "annotations/instances_default.json")
    for image in coco.imgs.values():
        kept = (each for each in coco.imgToAnns[image["id"]] if not each["iscrowd"])
        yield image["file_name"][:-4], [(each["category_id"], coco.annToMask(each) > 0) for each in kept]


def read_yolo(folder, side="train"):
    paths = (str(folder / part) for part in (f"images/{side}", f"labels/{side}", "data.yaml"))
    for path, _, found in pytest.importorskip("supervision").DetectionDataset.from_yolo(*paths, force_masks=True):
        yield Path(path).stem, list(zip(found.class_id + 1, found.mask, strict=True)) if len(found) else []


def read_cvat(folder):
    for item in pytest.importorskip("datumaro").Dataset.import_from(str(folder), "voc_segmentation"):
        yield item.id, [(mask.label, mask.image) for mask in item.annotations]


READERS = {"coco": read_coco, "yolo": read_yolo, "cvat": read_cvat}


def overlaps(found, mask, ids):
    """Each true object's best IoU with a shape of its label, and the number of its pieces."""
    for area in (ids == number for number in np.unique(ids[ids > 0])):
        iou = max(jaccard(shape, area) for label, shape in found if label == mask[area][0])
        yield iou, ndimage.label(area, np.ones((3, 3)))[1]


@pytest.mark.parametrize("format", READERS)
def test_each_object_comes_back_as_one_shape(run, tmp_path, format):
    export(run, format, tmp_path, every=4)
    frames = dict(READERS[format](tmp_path))
    assert len(frames) == 2
    for found in frames.values():
        assert min(iou for iou, _ in overlaps(found, MASK, IDS)) >= 97
        assert sum(label < 3 for label, _ in found) == 3 + (format == "cvat")  # there, what has no id is a shape too
        sky = [shape for label, shape in found if label == 3]
        assert jaccard(np.any(sky, axis=0), MASK == 3) >= 99 and (len(sky) == 1 or format == "cvat")


def test_coco_has_tracks_crowds_and_scenery(run, tmp_path):
    export(run, "coco", tmp_path / "x.json", min_confidence=0.5)
    coco = COCO(tmp_path / "x.json")
    assert [category["isthing"] for category in coco.cats.values()] == [1, 1, 0]
    sure, doubtful = (
        [(each["category_id"], each.get("track_id"), each["iscrowd"], each["bbox"]) for each in coco.imgToAnns[image]]
        for image in (1, 3)
    )
    assert sure == [
        (2, 2, 0, [10, 50, 46, 30]),
        (1, 7, 0, [10, 10, 30, 30]),
        (1, 300, 0, [40, 10, 20, 30]),
        (1, None, 1, [100, 85, 20, 5]),
        (3, None, 0, [0, 0, 128, 96]),
    ]
    assert doubtful == [(1, None, 1, [10, 10, 50, 30]), (2, None, 1, [10, 50, 46, 30])]


def test_yolo_names_its_sides_and_keeps_empty_frames(run, tmp_path):
    export(run, "yolo", tmp_path, val=0.5, min_confidence=0.5)
    data = yaml.safe_load((tmp_path / "data.yaml").read_bytes())
    assert data == {"train": "images/train", "val": "images/val", "names": {0: "no", 1: "on: 海", 2: "sky"}}
    for side in ("train", "val"):
        assert [len(found) for _, found in read_yolo(tmp_path, side)] == [4, 4, 0, 4]


def test_mot_reads_back(run, tmp_path):
    datumaro = pytest.importorskip("datumaro")
    export(run, "mot", tmp_path, every=2, min_confidence=0.5, val=0.5)
    assert [len(list(tmp_path.glob(f"{side}/*"))) for side in ("train", "val")] == [1, 1]
    folder = next(tmp_path.glob("*/a"))
    sequence = datumaro.Dataset.import_from(str(folder), "mot_seq")
    names = sequence.categories()[datumaro.AnnotationType.label]
    assert [(item.id, item.media.data.shape) for item in sequence] == [("1", (96, 128, 3)), ("2", (96, 128, 3))]
    for item, ignored in zip(sequence, (False, True), strict=True):
        boxes = [(box.attributes["track_id"], names[box.label].name, *box.points) for box in item.annotations]
        assert boxes == [row[2:8] for row in run.tracks["a"] if row.frame == "000000"]
        assert {box.attributes["ignored"] for box in item.annotations} == {ignored}
    assert "frameRate=12\n" in (folder / "seqinfo.ini").read_text()
    assert (folder / "frames.csv").read_text().splitlines()[2] == "2,a,000002,0.08"


def test_a_run_without_objects_never_passes_a_region_off_as_one(tmp_path):
    run = make_run(tmp_path / "run", frames=1)
    for format in ("yolo", "mot"):
        with pytest.raises(CoparseError, match="sought none"):
            export(run, format, tmp_path / format)
    export(run, "coco", tmp_path / "x.json")
    assert [each["iscrowd"] for each in COCO(tmp_path / "x.json").anns.values()] == [1, 1, 1]


def test_scattered_frames_and_edited_ids_are_refused(tmp_path):
    run = make_run(tmp_path / "run", frames=1, ball=1)
    with pytest.raises(CoparseError, match="holds sequences"):
        export(run, "mot", tmp_path / "out", least_confident=1)
    write_instances(run.path / "instances/a/000000.png", 2 * run.instances["a"][0])
    with pytest.raises(CoparseError, match=r"000000\.png was changed"):
        export(run, "coco", tmp_path / "x.json")


def test_an_export_among_the_videos_is_not_taken_for_more(run, tmp_path):
    write_clip(tmp_path / "clip.mp4")
    for format in ("yolo", "mot"):
        export(run, format, tmp_path / format, every=4)
    assert [video.name for video in find_videos(tmp_path, Sampling())] == ["clip"]


def voc_overlaps(folder, format, step):
    """The overlaps, after the trip, of each object in every step-th picture."""
    legend, truth = read_legend(VOC / "labels.csv"), {}
    with RunWriter(folder / "run", legend).begin() as writer:
        for path in sorted((VOC / "truth").iterdir())[::step]:
            pictures = (np.array(Image.open(VOC / kind / path.name)) for kind in ("truth", "instances"))
            mask, ids = (np.where(picture == 255, 0, picture) for picture in pictures)
            truth[f"{path.stem}_frame_000000"] = mask, ids
            video = Video(path.stem, VOC / "images" / f"{path.stem}.jpg")
            labels = tuple(sorted({0, *np.unique(mask).tolist()}))
            writer.write_video(video, None, paint(video, [mask], labels=labels, instances=[ids.astype("u2")]), False)
        export(finish(writer), format, folder / format)
    return [each for stem, found in READERS[format](folder / format) for each in overlaps(found, *truth[stem])]


@pytest.mark.skipif(not VOC.is_dir(), reason="needs $COPARSE_DATA/voc")
@pytest.mark.parametrize("format", READERS)
def test_real_objects_survive_the_trip(tmp_path, format):
    scores, pieces = np.transpose(voc_overlaps(tmp_path, format, step=8))
    assert len(scores) > 20 and np.mean(scores) >= 99
    assert min(scores[pieces == 1] if format == "yolo" else scores) >= 97  # a polygon pays for bridges between pieces
