"""One video, whatever holds it: a file, a folder of frames, a still or an array."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from coparse.errors import CoparseError, VideoError
from coparse.media.images import Size, check_size, image_size, read_image, resize
from coparse.media.sampling import Sampling
from coparse.system.files import digest_files, images_in, is_image
from coparse.system.workers import parallel, remembered

AHEAD = 6  # frames that idle threads may be reading, which at 4K are large
FOLDER_RATE = 25.0  # frames a second, for folders and arrays, which keep no times


@dataclass(frozen=True)
class Frame:
    """index is the position in the source from 0, name is the mask's stem, and time is in seconds.

    pixels is (height, width, 3) uint8 RGB, upright.
    """

    index: int
    name: str
    time: float
    pixels: np.ndarray


@dataclass(frozen=True, eq=False)
class Video:
    """A named source of frames. Nothing is read until it is asked for, and a fault then is a VideoError.

    source is a video file, a folder of frames, an image, or (frames, height, width, 3) or (height, width, 3) uint8 RGB.
    """

    name: str
    source: Path | np.ndarray = field(repr=False)
    sampling: Sampling = field(default_factory=Sampling)

    def __post_init__(self) -> None:
        source = self.source
        if not isinstance(source, np.ndarray):
            object.__setattr__(self, "source", Path(source).expanduser().absolute())
        elif source.dtype != np.uint8 or source.ndim not in (3, 4) or source.shape[-1] != 3 or not source.size:
            raise CoparseError(
                f'Video "{self.name}" is a {source.dtype} array of shape {source.shape}. '
                "Give uint8 RGB of shape (frames, height, width, 3) or (height, width, 3)."
            )
        else:
            check_size(source.shape[-3:-1], self.name)

    @property
    def path(self) -> Path | None:
        return None if isinstance(self.source, np.ndarray) else self.source

    @property
    def still(self) -> bool:
        """A still is one image. Sampling never drops it."""
        return self.source.ndim == 3 if isinstance(self.source, np.ndarray) else is_image(self.source)

    @remembered
    def images(self) -> tuple[Path, ...]:
        """The image of each frame before sampling. A video file or an array has none."""
        if isinstance(self.source, np.ndarray) or not (self.still or self.source.is_dir()):
            return ()
        paths = [self.source] if self.still else images_in(self.source)
        if not paths:
            raise VideoError(f"{self.source}: holds no images. Take it out of the videos.")
        for one, other in pairwise(paths):
            if one.stem.casefold() == other.stem.casefold():
                raise VideoError(f"{one} and {other.name} would share one mask. Remove or rename one.")
        return tuple(paths)

    def frames(self, size: Size | None = None) -> Iterator[Frame]:
        """Stream the sampled frames, resized to (height, width) if that is given."""

        def read(kept: tuple[int, float, Callable[[Size | None], np.ndarray]]) -> Frame:
            index, time, picture = kept
            return Frame(index, self.frame_name(index), time, picture(size))

        frame = None
        for frame in parallel(read, self._sampling.select(self._pictures()), AHEAD):
            yield frame
        if frame is None:
            raise VideoError(f"{self.path or self.name}: has no frame from start= to end=. Widen the range.")

    @remembered
    def times(self) -> tuple[float, ...]:
        """The time of each frame before sampling. A video file is read through for them, but not decoded."""
        if isinstance(self.source, np.ndarray) or self.images:
            return tuple(time for time, _ in self._pictures())
        from coparse.media.decode import timeline

        return tuple(timeline(self.source))

    def indices(self) -> list[int]:
        """The indices of the frames that the sampling keeps, going by times."""
        return [index for index, _, _ in self._sampling.select((time, None) for time in self.times)]

    def frame_name(self, index: int) -> str:
        return self.images[index].stem if self.images else f"{index:06d}"

    @remembered
    def size(self) -> Size:
        """The upright (height, width)."""
        if isinstance(self.source, np.ndarray):
            return self.source.shape[-3], self.source.shape[-2]
        if self.images:
            return image_size(self.images[0])
        from coparse.media.decode import upright_size

        return upright_size(self.source)

    @remembered
    def header(self) -> tuple[float, float]:
        """The length in seconds and the frame rate, before sampling. Headers lie: use it only for estimates."""
        if isinstance(self.source, np.ndarray):
            return (1 if self.still else len(self.source)) / FOLDER_RATE, FOLDER_RATE
        if self.images:
            return len(self.images) / FOLDER_RATE, FOLDER_RATE
        from coparse.media.decode import header

        return header(self.source)

    @remembered
    def estimated_frames(self) -> int:
        """How many frames the header promises after sampling."""
        if self.still:
            return 1
        try:
            seconds, rate = self.header
            return self.sampling.estimate(seconds, rate) if seconds else max(1, len(self.indices()))
        except VideoError:  # it is raised again when the frames are read
            return 1

    @remembered
    def fingerprint(self) -> str:
        """A hex digest of the content, the frames' names and the sampling, but not of the video's name or place."""
        if isinstance(self.source, np.ndarray):
            content = f"{self.source.shape}{hashlib.sha256(np.ascontiguousarray(self.source).data).hexdigest()}"
        else:
            try:
                content = f"{[path.stem for path in self.images]}{digest_files(self.images or [self.source])}"
            except OSError as error:
                raise VideoError(f"{error.filename}: cannot be read ({error.strerror}). Check the file.") from error
        sampling = [float(value or 0) for value in asdict(self._sampling).values()]
        return hashlib.sha256(f"{content}{sampling}".encode()).hexdigest()[:32]

    def record(self) -> dict[str, Any]:
        """What from_record needs to find these frames again, as JSON values."""
        source = self.path and str(self.path)
        return {"name": self.name, "source": source, "sampling": asdict(self.sampling), "fingerprint": self.fingerprint}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Video":
        name, source = record["name"], record["source"]
        if source is None:
            raise VideoError(f'Video "{name}" was an array, so its frames were not kept. Run on files instead.')
        if not Path(source).exists():
            raise VideoError(f"{source}: is no longer there, and its frames are needed. Put it back, or run again.")
        video = cls(name, Path(source), Sampling(**record["sampling"]))
        if video.fingerprint != record["fingerprint"]:
            raise VideoError(f"{source}: has changed since the run, so the masks may not fit it. Run again.")
        return video

    @property
    def _sampling(self) -> Sampling:
        return Sampling() if self.still else self.sampling

    def _pictures(self) -> Iterator[tuple[float, Callable[[Size | None], np.ndarray]]]:
        """Each frame's time, and the function that gives its pixels at a size."""
        if isinstance(self.source, np.ndarray):
            stack = self.source[None] if self.still else self.source
            return ((index / FOLDER_RATE, partial(resize, pixels)) for index, pixels in enumerate(stack))
        if self.images:
            return ((index / FOLDER_RATE, partial(self._read, path)) for index, path in enumerate(self.images))
        from coparse.media.decode import decode

        return decode(self.source)

    def _read(self, path: Path, size: Size | None) -> np.ndarray:
        pixels, own_size = read_image(path, size)
        if own_size != self.size:
            raise VideoError(
                f"{path}: is {own_size[1]}x{own_size[0]}, but {self.images[0].name} is {self.size[1]}x{self.size[0]}. "
                "A video's frames have one size. If these are unrelated pictures, give stills=true."
            )
        return pixels
