import io

import av
import numpy as np
import pytest
from PIL import Image

from coparse.errors import VideoError
from coparse.media import clip
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from tests.clips import scene, write_clip

PIXELS = scene()[0]


def pixels_of(path, size=None, **sampling):
    return np.stack([frame.pixels for frame in Video("a", path, Sampling(**sampling)).frames(size)]).astype(int)


def write_planes(path, frames, pix_fmt, **tags):
    """Store (planes, height, width) values as they are, with these colour tags."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", 25)
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *frames[0].shape[1:], pix_fmt
        for planes in frames:
            frame = av.VideoFrame(context.width, context.height, pix_fmt)
            for name, value in tags.items():
                setattr(frame, name, value)
                setattr(context, name, value)
            for plane, values in zip(frame.planes, planes, strict=True):
                np.frombuffer(plane, values.dtype).reshape(plane.height, -1)[:, : plane.width] = values
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def hdr_planes(light, transfer):
    """BT.2100's 10-bit Y'CbCr for linear BT.709 light, in which 1 is diffuse white."""
    wide = light @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]).T
    if transfer == 16:
        power = (wide * 203 / 10000) ** (2610 / 16384)
        signal = ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    else:
        shown = wide * 203 / 1000
        seen = shown * (shown @ [0.2627, 0.678, 0.0593])[..., None] ** (-0.2 / 1.2)
        logarithm = 0.17883277 * np.log(np.maximum(12 * seen - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(seen <= 1 / 12, np.sqrt(3 * seen), logarithm)
    luma = signal @ [0.2627, 0.678, 0.0593]
    blue, red = (signal[..., 2] - luma) / 1.8814, (signal[..., 0] - luma) / 1.4746
    return np.stack([64 + 876 * luma, 512 + 896 * blue, 512 + 896 * red]).round().astype(np.uint16)


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_keeps_its_colours_and_its_highlights(tmp_path, transfer):
    picture = PIXELS[0] * 0.6 + 30
    light = (picture / 255) ** 2.4
    light[:4] = np.repeat([1, 2, 3, 4.9], 16)[:, None]
    tags = {"color_trc": transfer, "color_primaries": 9, "colorspace": 9, "color_range": 1}
    path = write_planes(tmp_path / "a.mkv", [hdr_planes(light, transfer)] * 2, "yuv444p10le", **tags)
    shown = pixels_of(path)
    assert np.abs(shown[:, 4:] - picture[4:]).mean() < (2 if transfer == 16 else 8)
    highlights = shown[0, 0, 8::16, 1]
    assert highlights[0] > 220 and highlights[-1] > 252 and (np.diff(highlights) > 0).all()
    assert np.abs(pixels_of(path, (24, 32))[:, 2:] - shown[:, 4::2, ::2]).mean() < 2


def test_ycgco_gives_its_colours(tmp_path):
    red, green, blue = np.moveaxis(PIXELS[0], 2, 0).astype(float)
    planes = np.stack([(red + 2 * green + blue) / 4, 128 + (2 * green - red - blue) / 4, 128 + (red - blue) / 2])
    path = write_planes(tmp_path / "a.mkv", [planes.round().astype(np.uint8)], "yuv444p", colorspace=8, color_range=2)
    assert np.abs(pixels_of(path) - PIXELS[0]).max() <= 3


@pytest.mark.parametrize("matrix", [3, 10, 11, 12, 13, 14])
def test_a_rare_matrix_is_read_or_fails_its_video(tmp_path, matrix):
    grey = np.full((2, 16, 16, 3), 100, np.uint8)
    write_clip(tmp_path / "a.h264", grey, encoder={"colorspace": str(matrix)})
    if matrix in (11, 14):
        with pytest.raises(VideoError, match=r"a\.h264: FFmpeg cannot convert its colours"):
            pixels_of(tmp_path / "a.h264")
    else:
        assert np.abs(pixels_of(tmp_path / "a.h264") - 100).max() <= 2


def test_any_error_in_reading_names_its_video(tmp_path, monkeypatch):
    monkeypatch.setattr(clip, "convert", lambda *_, **__: 1 / 0)
    with pytest.raises(VideoError, match=r"a\.mp4: cannot be read \(ZeroDivisionError"):
        pixels_of(write_clip(tmp_path / "a.mp4"))


@pytest.mark.parametrize("size", [None, (40, 52)])
def test_interlaced_frames_show_no_comb(tmp_path, size):
    fields = np.zeros((12, 48, 64, 3), np.uint8)
    fields[:, ::2, 8:24] = fields[:, 1::2, 40:56] = 255
    shown = pixels_of(write_clip(tmp_path / "a.mts", fields, encoder={"x264-params": "interlaced=1"}), size)
    assert shown.shape[1:3] == (size or (48, 64))
    assert np.abs(np.diff(shown, axis=1)).max() < 20 and shown.max() > 240


def test_a_thermal_video_is_stretched_by_one_rule(tmp_path):
    ramp = np.tile(np.arange(64, dtype=np.uint16), (1, 48, 1))
    path = write_planes(tmp_path / "a.mkv", [7400 + ramp + 96 * step for step in range(3)], "gray16le")
    shown = pixels_of(path)
    assert np.abs(shown[:, 0, :, 0] - (np.arange(64) + 96 * np.arange(3)[:, None])).max() <= 1
    assert np.array_equal(pixels_of(path, start=0.08), shown[2:])


@pytest.mark.parametrize(("suffix", "thumbnails"), [(".mp4", 1), (".mkv", 1), (".mp4", 6)])
def test_a_thumbnail_track_is_passed_over(tmp_path, suffix, thumbnails):
    with av.open(str(tmp_path / f"a{suffix}"), "w") as container:
        small, main = container.add_stream("libx264", 25), container.add_stream("libx264", 25)
        small.codec_context.height, small.codec_context.width = 24, 32
        main.codec_context.height, main.codec_context.width = 48, 64
        if thumbnails > 1 or suffix == ".mkv":
            main.disposition = av.stream.Disposition.default
        for stream, pictures in ((small, PIXELS[:thumbnails]), (main, PIXELS)):
            for picture in pictures:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            container.mux(stream.encode())
    assert pixels_of(tmp_path / f"a{suffix}").shape == PIXELS.shape


def test_motion_jpeg_with_exif(tmp_path):
    exif = Image.Exif()
    exif[0x0110] = "Trail camera"
    with av.open(str(tmp_path / "a.avi"), "w") as container:
        stream = container.add_stream("mjpeg", 25)
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = 48, 64, "yuvj420p"
        for index, picture in enumerate(PIXELS):
            Image.fromarray(picture).save(jpeg := io.BytesIO(), "JPEG", exif=exif, quality=95)
            packet = av.Packet(jpeg.getvalue())
            packet.stream, packet.pts, packet.dts = stream, index, index
            container.mux(packet)
    assert np.abs(pixels_of(tmp_path / "a.avi") - PIXELS).mean() < 8


def test_metadata_need_not_be_utf8(tmp_path):
    path = write_clip(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(pixels_of(path)) == 6
