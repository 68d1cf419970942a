"""The processes that share a run."""

from collections.abc import Sequence
from typing import TypeVar

from coparse.devices import choose_device
from coparse.media.video import Video
from coparse.settings import Settings

T = TypeVar("T")


class Team:
    """One process on its own."""

    rank, size = 0, 1

    def __init__(self, settings: Settings) -> None:
        self.device = choose_device(settings.device)

    def __enter__(self) -> "Team":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def share(self, videos: Sequence[Video]) -> list[Video]:
        """This process's videos."""
        return list(videos)

    def gather(self, value: T) -> list[T]:
        """Wait for all processes, and return each one's value, by rank."""
        return [value]


def assemble(settings: Settings) -> Team:
    return Team(settings)
