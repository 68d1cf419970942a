"""When a picture or a video was taken, as its file tells."""

from contextlib import suppress
from datetime import datetime

from PIL import ExifTags

from coparse.errors import VideoError
from coparse.media.demux import opened
from coparse.media.images import open_image
from coparse.media.video import Video

VIDEO_KEYS = "com.apple.quicktime.creationdate", "creation_time"  # the first is the camera's local time
EPOCHS = 1970  # a clock that was never set starts in this year or before


def capture_time(video: Video) -> datetime | None:
    """The time in the file's metadata, with its zone if that is given. For a folder it is the first picture's."""
    texts: list[str] = []
    if video.images:
        with open_image(video.images[0], video.images[0], VideoError) as image:
            exif = image.getexif().get_ifd(ExifTags.IFD.Exif)
        tags = ExifTags.Base.DateTimeOriginal, ExifTags.Base.OffsetTimeOriginal
        time, zone = (str(exif.get(tag, "")).strip("\0 ") for tag in tags)
        texts = [(time + each).replace(":", "-", 2) for each in (zone, "")]
    elif video.path:
        with opened(video.path) as demuxer:
            metadata = {
                key.lower(): text for key, text in (demuxer.stream.metadata | demuxer.container.metadata).items()
            }
        texts = [metadata.get(key, "") for key in VIDEO_KEYS]
    for text in texts:  # FFmpeg joins the values of a key that a file has twice
        with suppress(ValueError):
            if (found := datetime.fromisoformat(text.partition(";")[0].strip())).year > EPOCHS:
                return found.replace(microsecond=0)
    return None
