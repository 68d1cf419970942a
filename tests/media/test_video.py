import json
import os
import pickle
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image

from coparse.errors import CoparseError, VideoError
from coparse.media import images
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from coparse.system import files
from tests.clips import scene, write_clip, write_frames

PIXELS = scene()[0]


def read(path, size=None, **sampling):
    return list(Video("clip", path, Sampling(**sampling)).frames(size))


def error_of(frames, pixels):
    return np.abs(np.stack([frame.pixels for frame in frames]).astype(int) - pixels).mean()


def noise(frames=30):
    return np.random.default_rng(0).integers(0, 256, (frames, 48, 64, 3), np.uint8)


def add_sound(container, seconds):
    stream = container.add_stream("aac", 8000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    return [*stream.encode(frame), *stream.encode()]


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("a.MP4", "libx264", "yuv420p"),
        ("a.mov", "libx265", "yuv420p10le"),
        ("a.mkv", "libx264", "yuv422p10le"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("a.avi", "libx264", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.mts", "libx264", "yuv420p"),
        ("a.mpg", "mpeg2video", "yuv420p"),
        ("a.flv", "libx264", "yuv420p"),
        ("a.wmv", "wmv2", "yuv420p"),
        ("alpha.mov", "png", "rgba"),
        ("10:30 海, (1).mkv", "ffv1", "bgr0"),
    ],
)
def test_containers_and_codecs_give_every_frame(tmp_path, name, codec, pix_fmt):
    video = Video("a", write_clip(tmp_path / name, codec=codec, pix_fmt=pix_fmt))
    frames = list(video.frames())
    assert [(frame.index, frame.name) for frame in frames] == [(index, f"00000{index}") for index in range(6)]
    assert [frame.time for frame in frames] == pytest.approx(np.arange(6) / 25, abs=1e-3)
    assert video.times == pytest.approx(np.arange(6) / 25, abs=1e-3)
    assert error_of(frames, PIXELS) < 8


def test_gif_and_grey(tmp_path):
    first, *rest = map(Image.fromarray, PIXELS)
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=100)
    assert error_of(read(tmp_path / "a.gif"), PIXELS) == 0
    grey = np.repeat(PIXELS[..., :1], 3, axis=3)
    assert error_of(read(write_clip(tmp_path / "a.mkv", grey, codec="ffv1", pix_fmt="gray")), grey) < 2


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_display_matrix_is_applied(tmp_path, turns, mirror):
    video = Video("a", write_clip(tmp_path / "a.mp4", rotation=90 * turns, mirror=mirror))
    shown = np.rot90(PIXELS, turns, (1, 2))[:, :, :: -1 if mirror else 1]
    assert video.size == shown.shape[1:3]
    assert error_of(video.frames(), shown) < 8
    half = (video.size[0] // 2, video.size[1] // 2)
    assert error_of(video.frames(half), shown[:, ::2, ::2]) < 10


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_exif_orientation_is_applied(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS[0])).save(
        tmp_path / f"IMG_1{suffix}", exif=exif, quality=None if suffix == ".tif" else 95
    )
    video = Video("IMG_1", tmp_path / f"IMG_1{suffix}", Sampling(start=5))
    (frame,) = video.frames()
    assert (video.size, frame.name, video.still) == ((48, 64), "IMG_1", True)
    assert error_of([frame], PIXELS[:1]) < 8
    assert next(video.frames((6, 8))).pixels.shape == (6, 8, 3)


@pytest.mark.parametrize("mode", ["L", "LA", "I;16", "P", "RGBA", "CMYK"])
def test_image_modes_become_rgb(tmp_path, mode):
    grey = PIXELS[0, ..., 0]
    image = Image.fromarray(grey.astype(np.uint16) * 257) if mode == "I;16" else Image.fromarray(grey).convert(mode)
    image.save(tmp_path / "a.tif")
    assert error_of(read(tmp_path / "a.tif"), grey[None, ..., None]) == 0


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_variable_frame_rate_keeps_its_times(tmp_path, suffix):
    times = [0, 0.04, 0.08, 0.8, 0.84, 2]
    path = write_clip(
        tmp_path / f"a{suffix}", times=times, codec="mjpeg" if suffix == ".avi" else "libx264", pix_fmt="yuvj420p"
    )
    assert [frame.time for frame in read(path)] == pytest.approx(times)
    assert [frame.index for frame in read(path, fps=2)] == Video("a", path, Sampling(fps=2)).indices() == [0, 3, 5]


@pytest.mark.parametrize(("count", "size"), [(3, (49, 65)), (3, (64, 36)), (1, (2160, 3840)), (1, (48, 64))])
def test_sizes(tmp_path, count, size):
    pixels = scene(count, size)[0]
    video = Video("a", write_clip(tmp_path / "a.mkv", pixels, codec="mjpeg", pix_fmt="yuvj444p"))
    assert (video.size, video.estimated_frames) == (size, count)
    assert error_of(video.frames(), pixels) < 4


def test_shrinking_averages_over_the_area(tmp_path):
    stripes = np.zeros((1, 64, 64, 3), np.uint8)
    stripes[:, :, ::4] = 240
    for source in (stripes, write_frames(tmp_path / "a", stripes), write_clip(tmp_path / "a.mp4", stripes)):
        assert error_of(read(source, (8, 8)), 60) < 4


def test_frame_folders_are_in_natural_order_without_litter(tmp_path):
    names = ["1.png", "2.png", "10.png", "frame_2.PNG", "frame_11.png", "Frame_12.png"]
    folder = write_frames(tmp_path / "a", names=names)
    for litter in (".DS_Store", "._1.png", "Thumbs.db"):
        (folder / litter).write_bytes(b"litter")
    frames = read(folder)
    assert [frame.name for frame in frames] == [name[:-4] for name in names]
    assert error_of(frames, PIXELS) == 0


@pytest.mark.parametrize(
    ("sampling", "kept"),
    [
        ({"stride": 12}, [0, 12, 24]),
        ({"fps": 2.5}, [0, 10, 20]),
        ({"fps": 100, "end": 0.12}, [0, 1, 2]),
        ({"start": 0.4, "end": 0.8, "stride": 4}, [12, 16]),
        ({"start": 0.6, "fps": 5}, [15, 20, 25]),
    ],
)
def test_sampling_keeps_source_numbers(tmp_path, sampling, kept):
    pixels = scene(30)[0]
    for source in (pixels, write_frames(tmp_path / "a", pixels), write_clip(tmp_path / "a.mkv", pixels)):
        video = Video("a", source, Sampling(**sampling))
        assert [int(frame.name) for frame in video.frames()] == video.indices() == kept
        assert abs(video.estimated_frames - len(kept)) <= 1
        assert error_of(video.frames(), pixels[kept]) < 8


@pytest.mark.parametrize(
    "sampling", [{"stride": 0}, {"stride": 1.5}, {"fps": 0}, {"fps": 1, "stride": 2}, {"start": "1:30"}, {"end": 0}]
)
def test_senseless_sampling_is_refused(sampling):
    with pytest.raises(CoparseError, match=next(iter(sampling))):
        Sampling(**sampling)


def test_a_range_past_the_end_is_an_error(tmp_path):
    with pytest.raises(VideoError, match="has no frame from start="):
        read(write_clip(tmp_path / "a.mp4"), start=9)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("fast.mp4", {"movflags": "faststart"}),
        ("fragments.mp4", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mkv", {}),
        ("a.webm", {"codec": "libvpx"}),
        ("a.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}),
        ("a.gif", {"codec": "gif", "pix_fmt": "rgb8"}),
    ],
)
def test_truncation_is_never_hidden(tmp_path, name, options):
    path = write_clip(tmp_path / name, noise(), **options)
    whole = path.read_bytes()
    with av.open(str(path)) as container:
        between_frames = [packet.pos for packet in container.demux() if packet.size][-4]
    for length in (len(whole) // 3, len(whole) * 9 // 10, between_frames):
        path.write_bytes(whole[:length])
        with pytest.raises(VideoError, match=f"{name}.*truncated"):
            read(path)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_sound_that_outlasts_the_picture_is_not_truncation(tmp_path, suffix):
    with av.open(str(write_clip(tmp_path / "mute.mp4"))) as mute, av.open(str(tmp_path / f"a{suffix}"), "w") as both:
        stream = both.add_stream_from_template(mute.streams.video[0])
        sound = add_sound(both, 3)
        for packet in mute.demux():
            if packet.size:
                packet.stream = stream
                both.mux(packet)
        both.mux(sound)
    assert len(read(tmp_path / f"a{suffix}")) == 6


def test_a_clip_trimmed_by_an_edit_list_is_whole(tmp_path):
    video = Video("a", write_clip(tmp_path / "a.mp4", noise(), times=np.arange(-10, 20) / 25))
    assert len(list(video.frames())) == len(video.times) == 20


def test_unreadable_files_are_named(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "text.jpg").write_text("not an image")
    Image.fromarray(noise(1)[0]).save(tmp_path / "half.jpg")
    (tmp_path / "half.jpg").write_bytes((tmp_path / "half.jpg").read_bytes()[:1500])
    with av.open(str(tmp_path / "sound.mp4"), "w") as container:
        container.mux(add_sound(container, 1))
    causes = {"empty.mp4": "empty", "sound.mp4": "only sound", "half.jpg": "truncated", "gone.mp4": "No such file"}
    for name, cause in (causes | {"text.mp4": "cannot be read", "text.jpg": "cannot be read"}).items():
        assert Video("a", tmp_path / name).estimated_frames == 1
        with pytest.raises(VideoError, match=f"{name}: .*{cause}"):
            read(tmp_path / name)


def test_a_stack_of_pictures_is_not_taken_for_its_first(tmp_path):
    first, *rest = map(Image.fromarray, PIXELS)
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest)
    with pytest.raises(VideoError, match="holds several pictures"):
        read(tmp_path / "a.tif")


def test_a_live_recording_declares_no_length_and_is_whole(tmp_path):
    video = Video("a", write_clip(tmp_path / "a.webm", codec="libvpx", live="1"))
    assert len(list(video.frames())) == video.estimated_frames == 6


def test_mixed_sizes_are_named(tmp_path):
    small = scene(3, (32, 32))[0]
    with pytest.raises(VideoError, match=r"000006\.png: is 32x32, but 000000\.png is 64x48.*stills=true"):
        read(write_frames(tmp_path / "a", [*PIXELS, *small]), (8, 8))
    parts = write_clip(tmp_path / "1.ts"), write_clip(tmp_path / "2.ts", small)
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    with pytest.raises(VideoError, match=r"joined\.ts: the frames change from 64x48 to 32x32"):
        read(tmp_path / "joined.ts")


def test_frames_that_would_share_a_mask_are_refused(tmp_path):
    with pytest.raises(VideoError, match=r"1\.jpg and 1\.png"):
        read(write_frames(tmp_path / "a", PIXELS[:2], ["1.png", "1.jpg"]))


def test_huge_frames_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    for source in (write_clip(tmp_path / "a.mp4"), write_frames(tmp_path / "a")):
        with pytest.raises(VideoError, match="64x48 is over the limit"):
            read(source)


@pytest.mark.parametrize("array", [PIXELS / 255, PIXELS[..., 0], PIXELS[:0], PIXELS.transpose(0, 3, 1, 2)])
def test_wrong_arrays_are_refused(array):
    with pytest.raises(CoparseError, match="Give uint8 RGB"):
        Video("a", array)


def test_fingerprint_follows_content_and_sampling(tmp_path):
    one, copy = write_clip(tmp_path / "a.mp4"), write_clip(tmp_path / "b.mp4")
    assert Video("a", one, Sampling(fps=2)).fingerprint == Video("b", copy, Sampling(fps=2.0)).fingerprint
    sources = one, write_clip(tmp_path / "c.mp4", PIXELS[::-1]), PIXELS, PIXELS[::-1], write_frames(tmp_path / "d")
    assert len({Video("a", source, Sampling(stride)).fingerprint for source in sources for stride in (1, 2)}) == 10


def test_a_big_file_is_sampled_but_an_edit_between_samples_shows(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 4)
    monkeypatch.setattr(files, "BLOCKS", 2)
    path = tmp_path / "big"
    path.write_bytes(bytes(100))
    os.utime(path, (1, 1))
    before = files.digest_files([path])
    path.write_bytes(bytes(20) + b"x" + bytes(79))
    assert files.digest_files([path]) != before


def test_records_and_pickles_find_the_frames_again(tmp_path):
    video = Video("a", write_clip(tmp_path / "a.mp4"), Sampling(stride=2))
    record = json.loads(json.dumps(video.record()))
    for again in (Video.from_record(record), pickle.loads(pickle.dumps(video))):
        assert [frame.index for frame in again.frames()] == [0, 2, 4]
    write_clip(tmp_path / "a.mp4", PIXELS[::-1])
    with pytest.raises(VideoError, match="has changed"):
        Video.from_record(record)
    (tmp_path / "a.mp4").unlink()
    with pytest.raises(VideoError, match="no longer there"):
        Video.from_record(record)
    with pytest.raises(VideoError, match="was an array"):
        Video.from_record(Video("a", PIXELS).record())


def test_checking_inputs_imports_nothing_heavy():
    code = "import sys, coparse.datasets.known; print({'torch', 'av', 'cv2', 'openpyxl', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
