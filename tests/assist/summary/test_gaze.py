import numpy as np
import pytest

from coparse.assist.summary.gaze import read_gaze
from coparse.errors import CoparseError
from coparse.media.video import Video

LOST = [np.nan, np.nan]
BEGAZE = "## [BeGaze]\n## Calibration Area:\t1280\t960\n##\n"
BEGAZE += "Time\tType\t{0} POR X [px]\t{0} POR Y [px]\tFrame\t{0} Event Info\n"


def read(tmp_path, text, frames=3):
    path = tmp_path / "gaze.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_gaze(path, Video("walk", np.zeros((frames, 40, 80, 3), np.uint8)))


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y\n0,0.2,0.25\n0,0.3,0.25\n2,0.5,0.75\n",
        "frame,x,y\n0,20,10\n1,0,0\n1,900,10\n2,40,30\n3,1,1\n",
        "\ufeffMy walk\r\n\r\nY; Frame ;X\r\n0,25;0;0,25\r\n;;\r\nNA;1;-\r\nY;Frame;X\r\n0,75;2;0,5\r\n",
        'frame,x,y\n2.0,"0.5",0.75\n1\n-1,0.1,0.1\n0,0.25,0.25',
        "frame_idx\tconfidence\tnorm_pos_x\tnorm_pos_y\n0\t1\t0.25\t0.25\n1\t0\t0.1\t0.1\n2\t1\t0.5\t0.75\n",
        "world_index,confidence,norm_pos_x,norm_pos_y\n0,0.9,0.25,0.75\n1,0.3,0.1,0.1\n1,1,1.4,0.1\n2,1,0.5,0.25\n",
        BEGAZE.format("L")
        + "1\tSMP\t320.00\t240.00\t0\tFixation\n2\tMSG\t# Message: a\n3\tSMP\t9.00\t9.00\t1\tBlink\n"
        + "4\tSMP\t640.00\t720.00\t2\tFixation\n",
        BEGAZE.format("B")
        + "1\tSMP\t320\t240\t00:00:00:00\tFixation\n2\tSMP\tNaN\tNaN\t00:00:00:01\t-\n"
        + "3\tSMP\t9\t9\t00:00:00:01\tSaccade\n4\tSMP\t640\t720\t00:00:00:02\tFixation\n",
    ],
)
def test_every_form_gives_the_same_points(tmp_path, text):
    np.testing.assert_allclose(read(tmp_path, text), [[0.25, 0.25], LOST, [0.5, 0.75]])


def test_a_timecode_counts_seconds_and_frames(tmp_path):
    points = read(tmp_path, BEGAZE.format("B") + "1\tSMP\t320\t240\t00:01:02:03\tFixation\n", 1600)
    assert np.flatnonzero(points[:, 0] > 0).tolist() == [62 * 25 + 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no row has the headings"),
        ("time,x,y\n0,0.5,0.5\n", "no row has the headings"),
        ("frame,x,y\n", "no usable gaze"),
        ("frame,norm_pos_x,norm_pos_y\n0,30,20\n", "no usable gaze"),
        ("frame,x,y\n0,0.5,0.5\n1,left,0.5\n", 'line 3: "left" is not a number'),
        ("frame,x,y\n0.5,0.5,0.5\n", "line 2: the frame .* is not a whole number"),
        ("frame,x,y\n0,0,5,0,5\n", "line 2: has more cells"),
        ('frame,x,y\n0,"1,200",20.5\n', "thousands separators"),
        ('frame,x,y\n0,"0.5,0.5\n1,0.5,0.5\n', "cannot be read"),
        ("frame,x,y\n500,0.5,0.5\n", 'runs to frame 500, but "walk" ends at frame 2'),
        ("frame,x,y\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(CoparseError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "frame", "point"),
    [
        ("begaze-3.1.txt", 3, (547.60 / 1280, 518.76 / 960)),
        ("begaze-3.4.txt", 49 * 25 + 7, (454.26 / 1280, 836.88 / 960)),
        ("clip/gazeData_world.tsv", 0, (0.5101, 0.0531)),
        ("pupil-core/gaze_positions.csv", 0, (0.304, 0.651)),
    ],
)
def test_real_exports(real_data, name, frame, point):
    points = read_gaze(real_data("gaze") / name, Video("walk", np.zeros((2500, 2, 2, 3), np.uint8)))
    assert points[frame] == pytest.approx(point, abs=0.003)
