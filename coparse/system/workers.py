"""One pool of threads, as many as the job has cores, shared by every stage and every level of nesting."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import nullcontext, suppress
from contextvars import ContextVar, copy_context
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

S = TypeVar("S")
T = TypeVar("T")

QUOTA = Path("/sys/fs/cgroup/cpu.max")

# Set in a worker: an event for each `parallel` call above it, which fires when that call is abandoned.
_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


class remembered(cached_property[T]):
    """A cached_property that threads can compute at once. Until Python 3.12, all instances wait on one lock."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()


def cores() -> int:
    """The threads that this process may keep busy: $COPARSE_THREADS, or else the cores that it was given."""
    given = os.environ.get("COPARSE_THREADS", "")
    return max(int(given) if given.isdecimal() else _quota(), 1)


def allowed_cores() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


@cache
def _quota() -> int:
    """A container, or a SLURM that binds no cores, may give less than the process can see."""
    limits = [len(allowed_cores())]
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["SLURM_CPUS_PER_TASK"]))
    with suppress(OSError, ValueError):  # it reads "max" where there is no limit
        time, period = map(int, QUOTA.read_text().split())
        limits.append(math.ceil(time / period))
    return min(limits)


@cache
def _pool(process: int, threads: int) -> tuple[ThreadPoolExecutor, threading.Semaphore]:
    """The threads, and the count of idle ones. A forked process gets its own."""
    return ThreadPoolExecutor(threads, "coparse"), threading.Semaphore(threads)


def parallel(work: Callable[[S], T], items: Iterable[S], ahead: int | None = None) -> Generator[T, None, None]:
    """Yield work(item) for each item, in order, holding at most `ahead` results (by default two for each core).

    The outermost call waits for an idle thread. A call from within a worker takes one only if it is idle now, and
    otherwise does the work itself. So many videos get a thread each, and a lone video spreads over all of them.
    """
    threads = cores()
    pool, idle = _pool(os.getpid(), threads)
    above, abandoned = _abandoned.get(), threading.Event()
    pending: deque[Future[T]] = deque()

    def run(item: S) -> T:
        _abandoned.set((*above, abandoned))
        try:
            return work(item)
        finally:
            idle.release()

    try:
        for item in items:
            if any(event.is_set() for event in above):
                raise CancelledError
            if idle.acquire(blocking=not above):
                pending.append(pool.submit(copy_context().run, run, item))
            else:
                done: Future[T] = Future()
                done.set_result(work(item))
                pending.append(done)
            while pending and (pending[0].done() or len(pending) >= (ahead or 2 * threads)):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()  # after an error or Ctrl-C, workers stop at their next item
        wait(pending)
