import cv2
import numpy as np
import pytest
from skimage import data

from coparse.describe.motion import SUBPIXEL, MotionEstimator, neighbouring_keyframes
from coparse.describe.sizes import Sizes
from coparse.describe.spans import SPAN, split
from coparse.media.video import Frame

SIZES = Sizes.of((96, 128), 768)


def frames(pictures, rate=25):
    return [Frame(at, str(at), at / rate, np.ascontiguousarray(picture)) for at, picture in enumerate(pictures)]


def pan(count, speed=2, photograph=data.coffee):
    picture = cv2.resize(photograph(), (400, 260), interpolation=cv2.INTER_AREA)
    return [picture[80:176, speed * at : speed * at + 128] for at in range(count)]


def lengths(pictures, hold=False):
    return [(len(span.frames), span.continues) for span in split(frames(pictures), hold)]


def test_a_cut_starts_a_span_and_a_pan_or_a_fade_does_not():
    assert lengths(pan(9, speed=6) + pan(4, photograph=data.astronaut)) == [(9, False), (4, False)]
    assert lengths([np.uint8(pan(1)[0] * (1 - at / 30)) for at in range(20)]) == [(20, False)]


def test_a_pan_that_is_too_fast_for_flow_is_no_cut():
    assert lengths(pan(6, speed=45)) == [(6, False)]


def test_frames_are_held_through_noise_but_not_through_a_slow_fade_or_a_small_thing():
    still = np.repeat(pan(1), 40, axis=0).astype(int)
    noisy = (still + np.random.default_rng(0).normal(0, 3, still.shape)).clip(0, 255).astype(np.uint8)
    noisy[25:, 50:54, 50:54] = 0
    (span,) = split(frames(noisy), hold=True)
    assert [frame.index for frame in span.frames] == [0, 25] and len(span.held) == 38
    assert lengths((still - np.arange(40)[:, None, None, None]).clip(0).astype(np.uint8), hold=True) == [(5, False)]


def test_noisy_black_frames_are_one_shot_of_their_own():
    black = list(np.random.default_rng(0).integers(0, 6, (5, 96, 128, 3), np.uint8))
    assert lengths(black + pan(3)) == [(5, False), (3, False)]


def test_a_long_shot_is_cut_into_spans_that_share_a_frame():
    assert lengths(pan(1) * (SPAN + 5)) == [(SPAN, False), (6, True)]


def test_keyframes_go_where_the_picture_changes():
    moving = pan(40, speed=4)
    keys = MotionEstimator(frames(moving[:1] * 60 + moving), SIZES).keyframes(3.6)
    assert (keys[0], keys[-1]) == (0, 99)
    assert (keys < 60).sum() <= 2 < 5 <= (keys >= 60).sum()


def test_frames_far_apart_in_time_are_all_keyframes():
    assert MotionEstimator(frames(pan(5, speed=8), rate=1), SIZES).keyframes(3.6).tolist() == [0, 1, 2, 3, 4]


def test_the_flow_leads_to_the_keyframes_on_each_side():
    motion = MotionEstimator(frames(pan(7)), SIZES).estimate(np.array([0, 6]))
    flow = np.median(motion.flow[2].reshape(4, -1), axis=1) / SUBPIXEL
    assert flow == pytest.approx([4, 0, -8, 0], abs=0.5)
    assert not motion.confidence[0, 0].any()
    assert np.median(motion.confidence[2]) > 200
    for at, keyframe, shift in ((2, 0, 4), (2, 1, -8), (6, 1, 0)):
        assert motion.follow(at, keyframe, SIZES.small)[0][:, 40, 60] == pytest.approx([40.5, 60.5 + shift], abs=1)


def test_the_nearer_keyframe_weighs_more_and_a_keyframes_sides_are_its_neighbours():
    keys = np.array([0, 4, 12])
    assert neighbouring_keyframes(keys, 6) == ((1, 2), (0.75, 0.25))
    assert neighbouring_keyframes(keys, 4)[0] == (0, 2)


@pytest.mark.parametrize("source", [(2160, 3840), (49, 65), (1, 1), (2, 4000)])
def test_no_picture_is_enlarged_and_the_grid_keeps_to_its_budget(source):
    sizes = Sizes.of(source, 768)
    assert np.all(np.maximum(sizes.work, sizes.small) <= source)
    assert 600 < np.prod(sizes.grid) < 900
