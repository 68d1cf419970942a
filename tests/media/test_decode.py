import av
import numpy as np
import pytest

from coparse.errors import VideoError
from coparse.media import decode
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from tests.clips import damage, scene, write_clip, write_frames

PIXELS = scene(40)[0] // 2 + np.arange(0, 120, 3, np.uint8)[:, None, None, None]  # no two are alike
B_FRAMES = {"g": "8", "bf": "2", "x264-params": "b-adapt=0:scenecut=0"}
OPEN_GOP = {"g": "8", "bf": "3", "x264-params": "b-adapt=0:scenecut=0:open-gop=1"}
MJPEG = {"codec": "mjpeg", "pix_fmt": "yuvj420p"}
UNEVEN = np.cumsum([0, *np.random.default_rng(0).integers(1, 30, 39)]) / 100
CLIPS = {
    "a.mp4": {"encoder": B_FRAMES},
    "open.mp4": {"encoder": OPEN_GOP},
    "uneven.mp4": {"encoder": B_FRAMES, "times": UNEVEN},
    "uneven.mkv": {"encoder": OPEN_GOP, "times": UNEVEN},
    "trimmed.mp4": {"encoder": B_FRAMES, "times": np.arange(-3, 37) / 25},
    "turned.mov": {"codec": "libx265", "encoder": {"x265-params": "log-level=none:keyint=8"}, "rotation": 90},
    "refresh.mp4": {"encoder": {"g": "8", "x264-params": "intra-refresh=1"}},
    "a.mts": {"encoder": OPEN_GOP},
    "interlaced.mts": {"encoder": {"g": "8", "x264-params": "interlaced=1"}},
    "a.h264": {"encoder": B_FRAMES},
    "a.mpg": {"codec": "mpeg2video", "encoder": {"g": "8", "bf": "2"}},
    "h264.avi": {"encoder": B_FRAMES},
    "mpeg4.avi": {"codec": "mpeg4", "encoder": {"g": "8", "bf": "2"}},
    "mjpeg.avi": MJPEG,
    "a.webm": {"codec": "libvpx-vp9", "encoder": {"g": "8"}},
    "a.flv": {"encoder": B_FRAMES},
    "a.wmv": {"codec": "wmv2", "encoder": {"g": "8"}},
    "a.gif": {"codec": "gif", "pix_fmt": "rgb8"},
}


@pytest.fixture(autouse=True)
def threads(monkeypatch):
    monkeypatch.setenv("COPARSE_THREADS", "4")


def summary(frames):
    return [(frame.index, frame.name, round(frame.time, 6), frame.pixels.tobytes()) for frame in frames]


def plainly_decoded(path):
    with av.open(str(path)) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def assert_seeks_agree(source):
    video = Video("a", source)
    frames = list(video.frames())
    assert summary(video.frame(frame.index) for frame in frames) == summary(frames)
    assert [video.times[frame.index] for frame in frames] == pytest.approx([frame.time for frame in frames])
    middle = frames[len(frames) // 2]
    assert summary(video.frames(first=middle.index)) == summary(frames[len(frames) // 2 :])
    assert summary(Video("a", source, Sampling(start=middle.time)).frames()) == summary(frames[len(frames) // 2 :])
    return frames


@pytest.mark.parametrize("name", CLIPS)
def test_seeking_gives_what_decoding_in_order_gives(tmp_path, name):
    path = write_clip(tmp_path / name, PIXELS, **CLIPS[name])
    frames, plain = assert_seeks_agree(path), plainly_decoded(path)
    assert [frame.index for frame in frames] == list(range(len(Video("a", path).times))) == list(range(len(plain)))
    if name not in ("turned.mov", "interlaced.mts"):
        assert np.array_equal([frame.pixels for frame in frames], plain)


def test_folders_and_arrays_give_any_frame(tmp_path):
    for source in (PIXELS[:6], write_frames(tmp_path / "a", PIXELS[:6])):
        assert_seeks_agree(source)
        video = Video("a", source, Sampling(stride=2))
        assert video.frame(3, (6, 8)).pixels.shape == (6, 8, 3)
        for index in (-1, 6):
            with pytest.raises(VideoError, match="has frames 0 to 5"):
                video.frame(index)


def test_sampling_is_the_same_from_any_frame(tmp_path):
    video = Video("a", write_clip(tmp_path / "a.mp4", PIXELS, **CLIPS["uneven.mp4"]), Sampling(fps=2, start=1))
    for first in (0, 13, 14, 39, 40):
        assert [frame.index for frame in video.frames(first=first)] == [at for at in video.indices() if at >= first]


@pytest.mark.parametrize("name", ["a.mp4", "uneven.mkv", "a.mts", "mjpeg.avi"])
def test_seeking_decodes_little(tmp_path, monkeypatch, name):
    path, calls, original = write_clip(tmp_path / name, PIXELS, **CLIPS[name]), [], decode._decode_packet
    start = Video("a", path).times[35]
    monkeypatch.setattr(decode, "_decode_packet", lambda *given: calls.append(1) or original(*given))
    for read in (lambda: Video("a", path).frame(35), lambda: list(Video("a", path, Sampling(start=start)).frames())):
        calls.clear()
        read()
        assert len(calls) < 20


@pytest.mark.parametrize("bad", [[0], [3], [39], [7, 8, 9, 20]])
def test_a_damaged_jpeg_costs_only_its_own_frame(tmp_path, capsys, bad):
    path = write_clip(tmp_path / "a.avi", PIXELS, **MJPEG)
    whole = list(Video("a", path).frames())
    damage(path, bad)
    assert summary(assert_seeks_agree(path)) == summary(frame for frame in whole if frame.index not in bad)
    assert f"are left out: {'7 to 9, 20' if bad[1:] else bad[0]}." in capsys.readouterr().err
    assert Video("a", path).lost(range(40)) == bad
    with pytest.raises(VideoError, match=f"frame {bad[0]} is damaged"):
        Video("a", path).frame(bad[0])


@pytest.mark.parametrize("bad", [0, 9, 11, 16, 38, 39])
def test_frames_keep_their_numbers_after_damage(tmp_path, bad):
    path = write_clip(tmp_path / "a.mp4", PIXELS, encoder=B_FRAMES)
    whole = list(Video("a", path).frames())
    damage(path, [bad])
    frames = assert_seeks_agree(path)
    lost = set(range(40)) - {frame.index for frame in frames}
    assert bad in lost and {index // 8 for index in lost} == {bad // 8} and (lost == {bad} or bad % 8 == 0)
    assert [frame.time for frame in frames] == [whole[frame.index].time for frame in frames]
    unharmed = [[frame for frame in each if frame.index // 8 != bad // 8] for each in (frames, whole)]
    assert summary(unharmed[0]) == summary(unharmed[1])


def test_a_video_with_no_sound_frame_fails(tmp_path):
    path = damage(write_clip(tmp_path / "a.avi", **MJPEG), range(6))
    with pytest.raises(VideoError, match="holds no frames"):
        list(Video("a", path).frames())


@pytest.mark.parametrize("name", ["a.mts", "interlaced.mts"])
def test_a_recording_split_between_keyframes_starts_at_its_first_picture(tmp_path, capsys, name):
    path = write_clip(tmp_path / name, PIXELS, **CLIPS[name])
    with av.open(str(path)) as container:
        cut = [packet.pos for packet in container.demux()][3]
    path.write_bytes(path.read_bytes()[cut:])
    count = len(plainly_decoded(path))
    assert [frame.index for frame in assert_seeks_agree(path)] == list(range(count))
    assert len(Video("a", path).times) == count < 37 and not capsys.readouterr().err


def test_joined_recordings_whose_times_start_again(tmp_path):
    parts = [write_clip(tmp_path / "a.ts", pixels, encoder=B_FRAMES).read_bytes() for pixels in np.split(PIXELS, 2)]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert [frame.time for frame in assert_seeks_agree(tmp_path / "a.ts")] == pytest.approx(np.arange(40) / 25)


def test_stamps_in_the_order_of_decoding_lose_no_frame(tmp_path):
    source = write_clip(tmp_path / "a.mp4", PIXELS, encoder=B_FRAMES)
    with av.open(str(source)) as read, av.open(str(tmp_path / "b.mp4"), "w") as written:
        stream = written.add_stream_from_template(read.streams.video[0])
        for number, packet in enumerate(packet for packet in read.demux() if packet.size):
            packet.stream, packet.pts, packet.dts = stream, number * packet.duration, number * packet.duration
            written.mux(packet)
    video = Video("a", tmp_path / "b.mp4")
    assert [frame.index for frame in video.frames()] == list(range(40))
    assert np.array_equal([video.frame(index).pixels for index in range(40)], plainly_decoded(source))


@pytest.mark.parametrize("name", ["mjpeg.avi", "h264.avi"])
def test_an_avi_is_judged_by_its_frames(tmp_path, name):
    path = write_clip(tmp_path / name, PIXELS, **CLIPS[name])
    whole = path.read_bytes()
    for content in (whole[: whole.rindex(b"idx1")], b"RIFF" + len(whole).to_bytes(4, "little") + whole[8:]):
        path.write_bytes(content)
        assert len(list(Video("a", path).frames())) == len(Video("a", path).times) == 40
