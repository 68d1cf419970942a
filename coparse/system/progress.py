"""Progress bars and messages, on standard error."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

T = TypeVar("T")

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Step(NamedTuple):
    description: str
    done: float
    total: float | None


_watcher: ContextVar[Callable[[Step], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watched(watcher: Callable[[Step], None]) -> Iterator[None]:
    """Send the block's progress to a function in place of the console. By raising an error, it stops the work."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar, and yield the function that advances it. Any thread may call that."""
    if watcher := _watcher.get():
        count = 0.0

        def advance(steps: float) -> None:
            nonlocal count
            watcher(Step(description, count := count + steps, total))

        advance(0)
        yield advance
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, refresh_per_second=4) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda steps: bar.advance(task, steps)
        done = bar.tasks[0].completed  # totals are estimates: a video's header can lie
        bar.update(task, total=done)


def track(items: Iterable[T], description: str, total: float | None = None) -> Iterator[T]:
    """Yield the items under a bar."""
    with progress(description, total) as advance:
        for item in items:
            yield item
            advance(1)
