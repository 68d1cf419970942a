import shutil

import av
import pytest
from PIL import Image

from coparse.annotations.hints import Hint
from coparse.datasets.own import gather
from coparse.errors import CoparseError
from tests.clips import damage, scene, write_clip, write_frames

PIXELS, IDS = scene()


def names(collection):
    return [video.name for video in collection.videos]


def test_whatever_ffmpeg_reads_as_video_is_taken_and_the_rest_is_named(here, capsys):
    clips = here / "clips"
    write_clip(clips / "a.mp4")
    write_clip(clips / "pi.h264")
    write_clip(clips / "x.mpg", codec="mpeg2video").rename(clips / "MOV001.MOD")
    write_clip(clips / "x.ts").rename(clips / "no extension")
    shutil.copy(clips / "pi.h264", clips / "a.h264")
    shutil.copy(clips / "a.mp4", clips / "GL01.LRV")
    Image.fromarray(PIXELS[0]).save(clips / "MOV001.THM", "JPEG")
    (clips / "notes.txt").write_text("The cows were filmed on Monday.\n" * 200)
    (clips / "list.ffconcat").write_text("ffconcat version 1.0\nfile a.mp4\n")
    for quiet in ("Thumbs.db", "tags.csv"):
        (clips / quiet).write_text("x")
    collection = gather("clips", {"a": "cow", "MOV001.MOD": "cow", "no extension": "cow", "pi": "cow"})
    assert names(collection) == ["a", "MOV001", "no extension", "pi"]
    assert [len(list(video.frames())) for video in collection.videos] == [6] * 4
    note = capsys.readouterr().err
    assert "Passed over 5 files" in note
    assert all(name in note for name in ("a.h264", "GL01.LRV", "MOV001.THM", "notes.txt", "list.ffconcat"))


def test_a_live_photo_is_a_still_and_a_video(here):
    write_frames(here / "clips", PIXELS[:1], ["IMG_1.JPG"])
    write_clip(here / "clips" / "IMG_1.MOV")
    for videos in ("clips", ["clips/IMG_1.JPG", "clips/IMG_1.MOV"]):
        collection = gather(videos, {"IMG_1.JPG": "cow", "IMG_1.MOV": "dog"})
        assert {video.name: video.still for video in collection.videos} == {"IMG_1": True, "IMG_1.MOV": False}
        assert collection.tags == {"IMG_1": {1}, "IMG_1.MOV": {2}}


def test_numbered_pictures_that_become_stills_are_pointed_out(here, capsys):
    write_frames(here / "clips" / "walk")
    assert len(names(gather("clips/walk", ["cow"]))) == 6
    assert "6 numbered pictures are read as unrelated stills" in (note := capsys.readouterr().err)
    assert "'videos=[clips/walk]'" in note
    assert names(gather(["clips/walk"], ["cow"])) == names(gather("clips/walk", {"walk": "cow"})) == ["walk"]
    gather("clips/walk", ["cow"], stills=True)
    gather(write_frames(here / "photos", PIXELS[:2], ["cow.png", "dog.png"]), ["cow"])
    assert not capsys.readouterr().err


def hint_on(frame):
    return {"a": [Hint.from_array(frame, 1, IDS[0] == 1)]}


def test_a_hint_past_the_end_of_a_split_recording_is_refused(here):
    path = write_clip(here / "a.mts", scene(16)[0], encoder={"g": "8"})
    with av.open(str(path)) as container:
        cut = [packet.pos for packet in container.demux()][2]
    path.write_bytes(path.read_bytes()[cut:])
    with pytest.raises(CoparseError, match="has frames 0 to 7"):
        gather(path, ["ball"], hints=hint_on(10))


def test_a_lost_frame_takes_no_hint_and_needs_no_truth(here):
    path = damage(write_clip(here / "a.avi", codec="mjpeg", pix_fmt="yuvj420p"), [3])
    kept = [0, 1, 2, 4, 5]
    write_frames(here / "truth" / "a", IDS[kept], [f"{index:06d}.png" for index in kept])
    assert gather(path, ["ball", "grass", "sky"], hints=hint_on(4), truth="truth").hints["a"][0].frame == 4
    with pytest.raises(CoparseError, match=r"frame 3 .* is damaged"):
        gather(path, ["ball"], hints=hint_on(3))
