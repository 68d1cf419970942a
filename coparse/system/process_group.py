"""The processes that share a run."""

import heapq
from collections.abc import Sequence
from typing import TypeVar

from coparse.errors import CoparseError

T = TypeVar("T")


class ProcessGroup:
    """One process on its own. Cluster is the same for several, which must make the same calls in the same order."""

    rank, local_rank, size = 0, 0, 1

    def all_gather(self, value: T) -> list[T]:
        """Wait for all processes, and return each one's value, by rank."""
        return [value]

    def shard(self, items: Sequence[T], weights: Sequence[int]) -> list[T]:
        """This process's items, in their order. The heaviest are dealt first, each to whoever has least."""
        loads, mine = [(0, rank) for rank in range(self.size)], []
        for at in sorted(range(len(items)), key=lambda at: -weights[at]):
            load, rank = loads[0]
            heapq.heapreplace(loads, (load + weights[at], rank))
            if rank == self.rank:
                mine.append(at)
        return [items[at] for at in sorted(mine)]

    def check_equal(self, value: object, fault: str) -> None:
        """Raise the fault in every process unless all have the same value."""
        if any(other != value for other in self.all_gather(value)):
            raise CoparseError(fault)
