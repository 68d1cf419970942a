import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from coparse.errors import CoparseError
from coparse.system.cluster import launch
from coparse.system.process_group import ProcessGroup
from coparse.system.workers import allowed_cores, cores
from tests.farm import ARGUMENTS, FARM, infer, masks, parse, stored
from tests.processes import PATIENCE, ROOT, Process, loopback, posix_only
from tests.tiny import TinyBackbone


class Fragile(TinyBackbone):
    """In the second process it is killed, or refuses to work, if a file of that name is in the current folder."""

    def forward(self, images):
        if torch.distributed.is_initialized() and torch.distributed.get_rank() == 1:
            if Path("kill").exists():
                os.kill(os.getpid(), signal.SIGKILL)
            if Path("refuse").exists():
                raise CoparseError("The second process lacks something.")
        return super().forward(images)


FRAGILE = f"backbone._target_={__name__}.Fragile"


def nodes(*own, function=infer):
    """Start a command on each of two machines, which are both this one."""
    meeting = loopback()
    return [
        Process(function, *FARM, "num_nodes=2", "out=run", *arguments, NODE_RANK=str(rank), **meeting)
        for rank, arguments in enumerate(own)
    ]


def test_shares_are_balanced_by_weight_and_cover_everything():
    weights, shares = [5, 100, 30, 40, 5, 20], []
    for rank in range(2):
        group = ProcessGroup()
        group.rank, group.size = rank, 2
        shares.append(group.shard(range(6), weights))
    assert shares == [[1], [0, 2, 3, 4, 5]]


def test_two_processes_give_the_same_run_as_one(farm, reference):
    Path("clips/broken.mp4").touch()
    Path("tags.csv").write_text(Path("tags.csv").read_text() + "broken,sky\n")
    run = parse(devices=2, truth="truth", report=True)
    assert masks(run) == masks(reference) and run.metrics == reference.metrics
    assert list(run.failed) == ["broken"] and (run.path / "report.html").exists() and run.seconds
    assert not {"MASTER_PORT", "LOCAL_RANK", "WORLD_SIZE"} & os.environ.keys()  # they would mislead the next run


def has_no_server(group):
    with socket.socket() as probe:
        return group.all_gather(probe.connect_ex(("127.0.0.1", int(os.environ["MASTER_PORT"]))) != 0)


def test_processes_on_one_machine_meet_without_a_server():
    assert launch(has_no_server, 2, 1) == [True, True]


@posix_only
def test_a_killed_worker_ends_the_run_clearly_and_resumably(farm, reference):
    Path("kill").touch()
    assert "Process 1 of this run was ended by SIGKILL" in infer(*FARM, FRAGILE, "devices=2", "out=run")
    assert not Path("run/run.json").exists() and stored()
    before = stored()
    assert infer(*FARM, FRAGILE, "out=run") == 0
    assert masks("run") == masks(reference) and before.items() <= stored().items()


def test_a_fault_in_one_process_is_the_run_s_own_message(farm):
    Path("refuse").touch()
    assert infer(*FARM, FRAGILE, "devices=2") == "The second process lacks something."


def test_two_machines_give_the_same_masks_and_one_summary(farm, reference):
    first, second = nodes([], [])
    assert (first.wait(), second.wait()) == (0, 0), first.output + second.output
    assert masks("run") == masks(reference)
    assert "Labelled 20 frames" in first.output and "Labelled" not in second.output


@pytest.mark.parametrize(("fault", "code"), [pytest.param("kill", -9, marks=posix_only), ("refuse", 1)])
def test_a_machine_that_stops_does_not_hang_the_other(farm, fault, code):
    Path(fault).touch()
    first, second = nodes([FRAGILE], [FRAGILE])
    assert (first.wait(), second.wait()) == (1, code)
    assert "Another process of this run stopped" in first.output and "Traceback" not in first.output + second.output
    assert ("lacks something" in second.output) == (fault == "refuse")


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        ("cache=other", "its own cache"),
        ("stride=2", "different videos"),
        ("precision=bf16", "differ in their settings"),
    ],
)
def test_machines_that_disagree_both_say_so(farm, odd, message):
    for process in nodes(["precision=fp32"], ["precision=fp32", odd]):
        assert process.wait() == 1 and message in process.output
    assert not stored()


def slurm(rank, tasks=2):
    variables = {"NTASKS": tasks, "NTASKS_PER_NODE": tasks, "PROCID": rank, "LOCALID": rank, "NODEID": 0}
    return {f"SLURM_{name}": str(value) for name, value in (variables | {"JOB_NAME": "test"}).items()}


def test_slurm_s_tasks_share_a_sweep_of_fewer_videos_than_tasks(farm):
    meeting, arguments = loopback(), ["-m", "videos=clips/beach.mp4", "tags=tags.csv", "seed=0,1"]
    tasks = [Process(infer, *arguments, "devices=2", "out=both", **slurm(rank), **meeting) for rank in range(2)]
    assert [task.wait() for task in tasks] == [0, 0], [task.output for task in tasks]
    assert infer(*arguments, "out=one") == 0
    assert [masks(f"both/{job}") for job in "01"] == [masks(f"one/{job}") for job in "01"]
    assert [path.name for path in Path("both").glob("*.csv")] == ["sweep.csv"]


def test_torchrun_makes_one_run_in_a_folder_of_its_choice(farm, reference):
    meeting = loopback()
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    launcher += [f"--master-port={meeting['MASTER_PORT']}", ROOT / "infer.py"]
    environment = os.environ | meeting | {"PYTHONPATH": str(ROOT)}
    subprocess.run([*launcher, *ARGUMENTS, *FARM, "devices=2"], env=environment, check=True, timeout=PATIENCE)
    (run,) = Path("runs").iterdir()
    assert masks(run) == masks(reference)


def count_threads():
    os.environ.pop("COPARSE_THREADS", None)
    alone = cores()
    counts = launch(lambda group: group.all_gather(cores()), 2, 1)
    return 0 if counts == [max(alone // 2, 1)] * 2 and alone <= len(allowed_cores()) else str(counts)


def test_processes_divide_the_cores(here):
    meeting = loopback()
    tasks = [Process(count_threads, **slurm(rank), **meeting) for rank in range(2)]
    assert [task.wait() for task in tasks] == [0, 0], [task.output for task in tasks]


@pytest.mark.parametrize(
    ("options", "environment", "message"),
    [
        ({"num_nodes": 2}, {}, "set MASTER_ADDR, MASTER_PORT, NODE_RANK"),
        ({"devices": 2}, slurm(0, 3), "ntasks-per-node"),
    ],
)
def test_a_group_that_could_never_meet_is_refused(farm, monkeypatch, options, environment, message):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(CoparseError, match=message):
        parse(**options)
