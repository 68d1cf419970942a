import av
import numpy as np
import pytest

from coparse.media.captured import capture_time
from coparse.media.video import Video

UTC, LOCAL = {"creation_time": "2024-05-17T02:31:09Z"}, {"com.apple.quicktime.creationdate": "2024-05-17T04:31:09+0200"}


@pytest.mark.parametrize(
    ("metadata", "time"), [({}, "None"), (UTC, "2024-05-17 02:31:09+00:00"), (UTC | LOCAL, "2024-05-17 04:31:09+02:00")]
)
def test_a_video_gives_the_cameras_local_time_if_it_has_it(tmp_path, metadata, time):
    with av.open(str(tmp_path / "a.mov"), "w", options={"movflags": "use_metadata_tags"}) as container:
        container.metadata.update(metadata)
        stream = container.add_stream("mjpeg", 25, width=16, height=16, pix_fmt="yuvj420p")
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))), *stream.encode()])
    assert str(capture_time(Video("a", tmp_path / "a.mov"))) == time
