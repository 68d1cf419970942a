import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

import coparse
from coparse.cli.main import main
from coparse.media.video import Video
from tests.clips import write_clip, write_frames
from tests.exports.render.walks import LEGEND, PERSON, black, filmed, frames_of, run_of, walk

BEEP = 0.3  # seconds after the first frame


def phone_clip(path, pixels, sound, late=0):
    """Turned, with wide pixels, a place, and a beep. The pictures start `late` frames after the sound."""
    with av.open(str(path), "w") as container:
        container.metadata.update(location="+48.8583+002.2945/", title="secret street")
        video, audio = container.add_stream("libx264", 25), container.add_stream(sound, 48_000, layout="mono")
        video.codec_context.height, video.codec_context.width = pixels.shape[1:3]
        video.codec_context.sample_aspect_ratio = Fraction(4, 3)
        video.set_display_rotation(90)
        audio.metadata["handler_name"] = "secret microphone"
        for index, picture in enumerate(pixels):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = late + index, Fraction(1, 25)
            container.mux(video.encode(frame))
        time = np.arange(48_000) / 48_000
        wave = np.sin(4000 * time) * (time >= BEEP + late / 25) * 20_000
        frame = av.AudioFrame.from_ndarray(wave.astype(np.int16)[None], "s16", "mono")
        frame.sample_rate, frame.pts, frame.time_base = 48_000, 0, Fraction(1, 48_000)
        container.mux([*audio.encode(frame), *audio.encode(), *video.encode()])
    return path


@pytest.mark.parametrize(
    ("name", "sound", "late", "start"),
    [("a.mp4", "aac", 0, 0), ("a.mov", "pcm_s16le", 5, 0), ("a.mov", "aac", 5, 0.2), ("a.mkv", "libopus", 3, 0.2)],
)
def test_it_plays_as_the_source_does_and_tells_no_place(tmp_path, name, sound, late, start):
    pixels, true = walk(12)
    source, true = phone_clip(tmp_path / name, pixels, sound, late), np.ascontiguousarray(np.rot90(true, 1, (1, 2)))
    run = run_of(tmp_path / "run", source, true, start=start)
    path = coparse.render(run, "fill", tmp_path / "out", labels=["Person"]).files["a"]
    assert path == tmp_path / "out/a.mp4" and black(path)[true[round(25 * start) :] > 0].all()
    with av.open(str(path)) as container:
        assert container.streams.video[0].sample_aspect_ratio == Fraction(3, 4)
        assert len(container.streams) == 2 and not any("location" in key for key in container.metadata)
        assert container.duration / av.time_base == pytest.approx(0.48 - start, abs=0.05)
        beeps = ((frame, np.abs(frame.to_ndarray()[0]) > 0.2) for frame in container.decode(audio=0))
        beep = next(frame.time + loud.argmax() / frame.sample_rate for frame, loud in beeps if loud.any())
    assert beep == pytest.approx(BEEP - start, abs=0.01)
    assert b"secret" not in path.read_bytes()
    with av.open(str(coparse.render(run, out=tmp_path / "mute", sound=False).files["a"])) as container:
        assert not container.streams.audio


def test_uneven_timing_is_kept(tmp_path):
    (pixels, true), times = walk(7), [0, 0.04, 0.5, 0.52, 2, 2.01, 2.02]
    run = run_of(tmp_path / "run", write_clip(tmp_path / "a.mkv", pixels, times=times), true)
    path = coparse.render(run, out=tmp_path / "out").files["a"]
    assert [frame.time for frame in Video("a", path).frames()] == pytest.approx(times)


def test_a_cutout_has_alpha_and_nothing_under_it(tmp_path):
    pixels, true = walk(3, (97, 161))
    run = run_of(tmp_path / "run", write_frames(tmp_path / "a", pixels), true)
    with av.open(str(coparse.render(run, "cutout", tmp_path / "out", objects=7).files["a"])) as container:
        made = np.stack([frame.to_ndarray(format="rgba") for frame in container.decode(video=0)]).astype(int)
    assert np.array_equal(made[..., 3] > 127, true == 7) and made[:, :, :100].max() < 4
    assert np.abs(made[true == 7][:, :3] - pixels[true == 7]).mean() < 4


@pytest.fixture
def still(tmp_path):
    pixels, true = walk(1)
    Image.fromarray(pixels[0]).save(tmp_path / "a.png")
    run = run_of(tmp_path / "run", tmp_path / "a.png", true)
    return lambda *args, **options: np.array(
        Image.open(coparse.render(run, *args, tmp_path / "out", **options).files["a"])
    )


def test_an_overlay_tints_each_label_and_what_it_grows_by(still):
    (pixels,), made = walk(1)[0], still("overlay", opacity=0.25, grow=3)
    assert np.abs(made[50, 7:33] - (0.75 * pixels[50, 7:33] + 0.25 * LEGEND.colours[PERSON])).max() <= 1
    assert np.array_equal(made[:, 33:120], pixels[:, 33:120])


def test_an_exact_fill_follows_the_mask(still):
    made = still("fill", labels="person", safe=False, colour="#ff0000", invert=True)
    assert np.array_equal((made == (255, 0, 0)).all(axis=2), walk(1)[1][0] == 0)


def test_edges_shrink_and_feather(still):
    assert still("cutout", grow=-2, feather=4)[50, 9:16, 3].tolist() == [0, 32, 96, 159, 223, 255, 255]


def test_a_photograph_loses_its_exif(tmp_path):
    (pixels, true), exif = walk(1), Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    Image.fromarray(pixels[0]).save(tmp_path / "a.jpeg", exif=exif)
    run = run_of(tmp_path / "run", tmp_path / "a.jpeg", true, name="site/a")
    path = coparse.render(run, "blur", tmp_path / "out", labels="person").files["site/a"]
    assert path == tmp_path / "out/site/a.jpg" and b"Exif" not in path.read_bytes()


def test_bad_options_are_refused_before_any_work(here):
    run = filmed(here, *walk(2))
    for options, message in [
        ({"effect": "blurr"}, 'Did you mean "blur"'),
        ({"labels": None}, "Say what the blur is for"),
        ({"labels": []}, "empty list"),
        ({"labels": ["persons"]}, 'Did you mean "person"'),
        ({"objects": [4]}, "no object 4"),
        ({"objects": ["x"]}, "not a whole number"),
        ({"only": "b"}, 'no masks for a video named "b"'),
        ({"grow": -1}, "would show what is to be hidden"),
        ({"effect": "fill", "colour": [0, 0, 256]}, "not a colour"),
        ({"colour": "red"}, "no part in effect=blur"),
        ({"out": "a.mp4"}, "a new folder"),
        ({"out": "run"}, "never overwrites"),
    ]:
        with pytest.raises(coparse.CoparseError, match=message):
            coparse.render(run, **{"effect": "blur", "out": "out", "labels": "person"} | options)
    assert sorted(path.name for path in here.iterdir()) == ["a.mp4", "run"]


def test_the_command_finds_moved_videos(here, monkeypatch):
    pixels, true = walk(2)
    filmed(here, pixels, true)
    (here / "a.mp4").rename(here / "moved.mp4")
    options = ["run=run", "effect=fill", "labels=[person]", "only=[a.mp4]", "colour=#00ff00", "out=2024"]
    monkeypatch.setattr(sys, "argv", ["coparse", "render", *options])
    with pytest.raises(SystemExit, match="videos= names their folder"):
        main()
    sys.argv.append("videos=moved.mp4")
    main()
    assert np.abs(frames_of(here / "2024/a.mp4")[true > 0] - np.array([0, 255, 0])).mean() < 5
