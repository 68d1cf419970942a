import av
import numpy as np
import pytest

from coparse.media.encode import VideoWriter
from coparse.media.video import Video
from tests.clips import scene


@pytest.mark.parametrize(("size", "times"), [((49, 65), [7, 7.04, 7.5, 9, 11]), ((48, 64), [0])])
def test_browsers_can_play_it_with_the_same_timing_and_colours(tmp_path, size, times):
    pixels, path = scene(len(times), size)[0], tmp_path / "new" / "10:30.mp4"
    with VideoWriter(path) as writer:
        for picture, time in zip(pixels, times, strict=True):
            writer.write(picture, time)
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width % 2, codec.height % 2) == ("h264", "yuv420p", 0, 0)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    frames = list(Video("a", path).frames())
    assert [frame.time for frame in frames] == pytest.approx(np.subtract(times, times[0]))
    assert np.abs(frames[-1].pixels[: size[0], : size[1]].astype(int) - pixels[-1]).mean() < 6


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.mp4").write_text("old")
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "a.mp4") as writer:
        writer.write(scene()[0][0], 0)
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
