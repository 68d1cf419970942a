"""Made-up clips for tests."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

SKY, GRASS, BALL = (70, 130, 230), (40, 160, 60), (230, 40, 40)


def scene(frames=6, size=(48, 64)):
    """A red square that moves right over sky and grass: (frames, h, w, 3) pixels, and ids 1 ball, 2 grass, 3 sky."""
    height, width = size
    ids = np.full((frames, height, width), 3, np.uint8)
    ids[:, height // 2 :] = 2
    for index in range(frames):
        left = (width // 8 + 2 * index) % (width - width // 4)
        ids[index, height // 3 : 2 * height // 3, left : left + width // 4] = 1
    return np.array([(0, 0, 0), BALL, GRASS, SKY], np.uint8)[ids], ids


def write_clip(
    path,
    pixels=None,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    times=None,
    rotation=0,
    mirror=False,
    encoder=None,
    **options,
):
    """Encode frames, by default those of scene() at 25 a second. Further keywords are the container's options."""
    pixels = scene()[0] if pixels is None else pixels
    path.parent.mkdir(parents=True, exist_ok=True)
    tick = Fraction(1, 25 if times is None else 100)
    with av.open(str(path), "w", options=options) as container:
        quiet = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, 25, quiet | (encoder or {}))
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *pixels[0].shape[:2], pix_fmt
        context.time_base = tick
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        for index, picture in enumerate(pixels):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts, frame.time_base = index if times is None else round(times[index] / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def damage(path, indices):
    """Overwrite the data of those frames, as a bad sector would."""
    with av.open(str(path)) as container:
        packets = sorted((packet.pts, bytes(packet), packet.pos) for packet in container.demux() if packet.size)
    content = bytearray(path.read_bytes())
    for _, data, position in (packets[index] for index in indices):
        start = content.index(data, position)
        content[start : start + len(data)] = b"\x55" * len(data)
    path.write_bytes(content)
    return path


def write_frames(folder, pixels=None, names=None):
    """Save arrays as a folder of images, by default those of scene() as 000000.png, 000001.png, ..."""
    pixels = scene()[0] if pixels is None else pixels
    folder.mkdir(parents=True, exist_ok=True)
    for index, picture in enumerate(pixels):
        Image.fromarray(picture).save(folder / (names[index] if names else f"{index:06d}.png"))
    return folder
