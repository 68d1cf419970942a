"""Whatever goes wrong in reading one video fails that video alone."""

from collections.abc import Iterator
from contextlib import contextmanager

from coparse.errors import CoparseError, VideoError


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Raise any error in the block as a VideoError that names the source. Decoders raise errors of every kind."""
    try:
        yield
    except CoparseError:
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or repr(error)
        raise VideoError(
            f"{source}: cannot be read ({reason}). If it is truncated or damaged, replace it with a whole copy."
        ) from error
