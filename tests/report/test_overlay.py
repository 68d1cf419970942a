import av
import numpy as np
import pytest

from coparse.media.video import Video
from coparse.pipeline.writer import RunWriter
from coparse.report import overlay
from tests.clips import BALL, scene, write_clip
from tests.results.runs import LEGEND, finish, paint


def overlay_of(video, masks, out, sureness=204):
    with RunWriter(out, LEGEND).begin() as writer:
        writer.write_video(video, None, paint(video, masks, sureness), True)
        record = finish(writer).records[video.name]
    if record.overlay is None:
        return record, [], []
    with av.open(str(out / "report" / record.overlay)) as film:
        assert film.streams.video[0].codec_context.name == "h264"
        frames = list(film.decode(video=0))
    return record, [frame.time for frame in frames], [frame.to_ndarray(format="rgb24") for frame in frames]


@pytest.mark.parametrize(("size", "film"), [((49, 65), (50, 66)), ((2160, 3840), (540, 960))])
def test_the_film_holds_the_plain_frames(tmp_path, size, film):
    pixels, ids = scene(2, size)
    _, _, pictures = overlay_of(Video("a", pixels), ids, tmp_path)
    assert [picture.shape[:2] for picture in pictures] == [film] * 2
    assert np.abs(pictures[0][film[0] // 2, film[1] // 4].astype(int) - BALL).max() < 20


def test_uneven_timing_is_kept(tmp_path):
    times = [0, 0.04, 0.5, 0.55, 2, 2.1]
    _, shown, _ = overlay_of(Video("a", write_clip(tmp_path / "a.mkv", times=times)), scene()[1], tmp_path / "out")
    assert shown == pytest.approx(times, abs=1e-3)


def test_a_still_is_a_picture(tmp_path):
    pixels, ids = scene(1)
    record, _, _ = overlay_of(Video("a", pixels[0]), ids, tmp_path)
    assert record.overlay is None and (tmp_path / "report" / record.doubts["000000"]).exists()


@pytest.mark.parametrize(("promised", "most"), [(200, 10), (1, 35)])
def test_a_long_video_is_thinned_but_its_worst_frames_are_kept(tmp_path, monkeypatch, promised, most):
    monkeypatch.setattr(overlay, "FRAMES", 10)
    monkeypatch.setattr(Video, "estimated_frames", promised)
    pixels, ids = scene(200, (16, 16))
    sureness = np.full(200, 250)
    sureness[[133, 7]] = 100, 120
    record, shown, _ = overlay_of(Video("a", pixels), ids, tmp_path, sureness)
    assert 10 <= len(shown) <= most and shown[-1] > 7
    assert list(record.doubts)[:2] == ["000133", "000007"] and len(record.doubts) == overlay.DOUBTS
