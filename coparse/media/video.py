"""One video, whatever holds it: a file, a folder of frames, a still or an array."""

import hashlib
from bisect import bisect_left
from collections.abc import Container, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from coparse.errors import CoparseError, VideoError
from coparse.media.images import Picture, Size, check_size, image_levels, image_size, read_image, resize
from coparse.media.levels import Levels
from coparse.media.sampling import SLACK, Sampling
from coparse.system.files import digest_files, images_in, is_image
from coparse.system.progress import console
from coparse.system.workers import parallel, remembered

if TYPE_CHECKING:
    from coparse.media.clip import Clip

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

    def frames(self, size: Size | None = None, first: int = 0, only: Container[int] | None = None) -> Iterator[Frame]:
        """Stream the sampled frames from index first on, or only some of those, at (height, width) if that is given.

        Frames that are lost to damage are left out, and named on the console.
        """

        def read(kept: tuple[int, float, Picture]) -> Frame:
            index, time, picture = kept
            return Frame(index, self.frame_name(index), time, picture(size))

        def wanted() -> Iterator[tuple[int, float, Picture]]:
            for index, time, picture in self._sampling.select(self._sought(first)):
                if index < first or (only is not None and index not in only):
                    continue
                if picture:
                    yield index, time, picture
                else:
                    lost.append(index)

        frame, lost = None, list[int]()
        for frame in parallel(read, wanted(), AHEAD):
            yield frame
        if frame is None and not first:
            raise VideoError(f"{self.path or self.name}: has no frame from start= to end=. Widen the range.")
        if not self._named_as_lost.issuperset(lost):
            self._named_as_lost.update(lost)
            console.print(f"{self.path}: is damaged. These frames cannot be decoded, and are left out: {_runs(lost)}.")

    def frame(self, index: int, size: Size | None = None) -> Frame:
        """Any one frame, sampled or not, just as frames() gives it. A file is decoded from the keyframe before it."""
        if not 0 <= index < len(self.times):
            raise VideoError(f"{self.path or self.name}: has frames 0 to {len(self.times) - 1}, and no frame {index}.")
        with closing(
            self._clip.pictures(index, self._clip.timeline) if self._clip else self._stored(index)
        ) as pictures:
            time, picture = next(pictures, (0.0, None))
        if picture is None:
            raise VideoError(f"{self.path}: frame {index} is damaged, and cannot be decoded. Use another frame.")
        return Frame(index, self.frame_name(index), time, picture(size))

    def lost(self, indices: Iterable[int]) -> list[int]:
        """Those among these frames that cannot be decoded."""
        return [each.number for each in self._clip.pick(indices) if each.frame is None] if self._clip else []

    @remembered
    def times(self) -> tuple[float, ...]:
        """The time of each frame before sampling, lost ones included. A file is read through, but seldom decoded."""
        return self._clip.timeline.times if self._clip else tuple(time for time, _ in self._stored(0))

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
        return self._clip.size if self._clip else image_size(self.images[0])

    @remembered
    def header(self) -> tuple[float, float]:
        """The length in seconds and the frame rate, before sampling. Headers lie: use it only for estimates."""
        if isinstance(self.source, np.ndarray):
            return (1 if self.still else len(self.source)) / FOLDER_RATE, FOLDER_RATE
        if self.images:
            return len(self.images) / FOLDER_RATE, FOLDER_RATE
        from coparse.media.demux import header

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

    @remembered
    def _clip(self) -> "Clip | None":
        if isinstance(self.source, np.ndarray) or self.images:
            return None
        from coparse.media.clip import Clip

        return Clip(self.source, self.sampling.start or 0)

    @remembered
    def _levels(self) -> Levels | None:
        return None if self.still else image_levels(self.images)

    @remembered
    def _named_as_lost(self) -> set[int]:
        return set()

    def _sought(self, first: int) -> Iterator[tuple[float, Picture | None]]:
        """Every frame's time, which sampling needs, and its picture unless it is lost, or before first or start=."""
        if not self._clip:
            return self._stored(0)
        timeline = self._clip.timeline if first else self._clip.lead_in
        passed = timeline.times[: max(first, bisect_left(timeline.times, self._clip.start - 2 * SLACK))]
        return chain(((time, None) for time in passed), self._clip.pictures(len(passed), timeline))

    def _stored(self, first: int) -> Generator[tuple[float, Picture | None], None, None]:
        """The time and picture of each frame of an array or a folder, from first on."""
        stack = (self.source[None] if self.still else self.source) if isinstance(self.source, np.ndarray) else ()
        for index in range(first, len(self.images or stack)):
            picture = partial(self._read, self.images[index]) if self.images else partial(resize, stack[index])
            yield index / FOLDER_RATE, picture

    def _read(self, path: Path, size: Size | None) -> np.ndarray:
        pixels, own_size = read_image(path, size, self._levels)
        if own_size != self.size:
            raise VideoError(
                f"{path}: is {own_size[1]}x{own_size[0]}, but {self.images[0].name} is {self.size[1]}x{self.size[0]}. "
                "A video's frames have one size. If these are unrelated pictures, give stills=true."
            )
        return pixels


def _runs(numbers: Iterable[int]) -> str:
    """Such as "3, 7 to 9"."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs)
