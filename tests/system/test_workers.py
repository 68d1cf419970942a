import threading

import pytest

from coparse.system import workers
from coparse.system.workers import cores, parallel


def test_nested_calls_keep_their_order_within_the_threads_given(monkeypatch):
    monkeypatch.setenv("COPARSE_THREADS", "3")
    threads = set()

    def cell(number):
        threads.add(threading.get_ident())
        return number

    rows = parallel(lambda row: list(parallel(cell, range(row))), range(40))
    assert list(rows) == [list(range(row)) for row in range(40)] and len(threads) <= 3


def test_an_error_stops_the_other_workers_and_frees_their_threads(monkeypatch):
    monkeypatch.setenv("COPARSE_THREADS", "2")
    started = threading.Event()

    def work(endless):
        if not endless:
            started.wait()
            raise KeyError
        return max(parallel(lambda _: bool(started.set()), iter(int, 1)))

    with pytest.raises(KeyError):
        list(parallel(work, [False, True]))
    meeting = threading.Barrier(2, timeout=60)
    assert sorted(parallel(lambda _: meeting.wait(), range(2))) == [0, 1]


@pytest.mark.parametrize(
    ("quota", "environment", "expected"),
    [
        ("max 100000", {}, 16),
        ("250000 100000", {}, 3),
        ("max 100000", {"SLURM_CPUS_PER_TASK": "4"}, 4),
        ("100000 100000", {"COPARSE_THREADS": "5"}, 5),
    ],
)
def test_cores_are_those_that_the_job_was_given(tmp_path, monkeypatch, quota, environment, expected):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(workers, "QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(workers, "allowed_cores", lambda: set(range(16)))
    monkeypatch.setattr(workers, "_quota", workers._quota.__wrapped__)
    monkeypatch.setattr(workers.os, "environ", environment)
    assert cores() == expected
