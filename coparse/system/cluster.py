"""Start a group of processes, or join one that torchrun or SLURM started, through Lightning Fabric.

Frames and features travel by the shared cache and out=. Only small objects are exchanged, always on the CPU.
"""

import atexit
import logging
import multiprocessing
import os
import socket
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import timedelta
from fractions import Fraction
from functools import partial
from multiprocessing.queues import SimpleQueue
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, cast

import torch.distributed as distributed
from lightning_fabric import Fabric
from lightning_fabric.plugins.environments import SLURMEnvironment
from lightning_fabric.strategies import DDPStrategy
from torch.multiprocessing import ProcessExitedException, ProcessRaisedException

from coparse.errors import CoparseError
from coparse.system.process_group import ProcessGroup
from coparse.system.progress import console
from coparse.system.workers import allowed_cores, cores

T = TypeVar("T")

RENDEZVOUS_TIMEOUT = timedelta(minutes=15)  # for all processes to start
COLLECTIVE_TIMEOUT = timedelta(days=3650)  # after that, one may wait for as long as another works
RESUME = "The same command will reuse whatever was cached."

logging.getLogger("lightning_fabric").setLevel(logging.WARNING)


class Cluster(ProcessGroup):
    def __init__(self, fabric: Fabric) -> None:
        self.rank, self.local_rank, self.size = fabric.global_rank, fabric.local_rank, fabric.world_size
        self.gloo: Any = distributed.new_group(backend="gloo", timeout=COLLECTIVE_TIMEOUT)

    def all_gather(self, value: T) -> list[T]:
        values = [value] * self.size
        try:
            distributed.all_gather_object(values, value, self.gloo)
        except RuntimeError as error:
            raise CoparseError(f"Another process of this run stopped: see its output for why. {RESUME}") from error
        return values

    def threads(self) -> int:
        """This process's part of its cores: a core that several processes may run on is divided among them."""
        mine = [(socket.gethostname(), core) for core in allowed_cores()]
        users = Counter(core for theirs in self.all_gather(mine) for core in theirs)
        share = sum(Fraction(1, users[core]) for core in mine)
        quota = cores() if "SLURM_CPUS_PER_TASK" in os.environ else cores() * share / len(mine)
        return max(int(min(share, quota)), 1)

    def close(self) -> None:
        """Hang up, so that nobody waits for a process that has given up but lives on."""
        distributed.destroy_process_group(self.gloo)
        del self.gloo


class _Strategy(DDPStrategy):
    """Processes that we start on one machine meet through a file.

    torch's usual way listens on every interface, and looks up host names, which takes a minute where no DNS answers.
    """

    store_path: Path | None = None

    def setup_environment(self) -> None:
        if self.store_path:
            store = distributed.FileStore(str(self.store_path), self.num_processes)
            rank, size = self.local_rank, self.num_processes
            distributed.init_process_group("gloo", store=store, rank=rank, world_size=size, timeout=RENDEZVOUS_TIMEOUT)
        super().setup_environment()


def launch(work: Callable[[ProcessGroup], T], devices: int, nodes: int) -> T:
    """Run work in each of devices × nodes processes. It must pickle, and what it returns be small.

    Return what this process gave, or else the first of those that it started.
    """
    with ExitStack() as stack:
        stack.callback(os.environ.update, dict(os.environ))
        stack.callback(os.environ.clear)  # Lightning leaves variables behind that would mislead the next run
        try:
            fabric = _fabric(devices, nodes, "popen")
            cluster = cast(Any, fabric.strategy).cluster_environment
            cluster.validate_settings(devices, nodes)
            if not cluster.creates_processes_externally:
                _set_rendezvous(nodes)
            elif isinstance(cluster, SLURMEnvironment) and cluster.world_size() != devices * nodes:
                raise ValueError(f"SLURM has {cluster.world_size()} tasks. Give srun --ntasks-per-node={devices}.")
            # Lightning's default would start the others by running the whole script, or the whole sweep, again.
            spawning = devices > 1 and not cluster.creates_processes_externally
            fabric = _fabric(devices, nodes, "spawn") if spawning else fabric
        except (RuntimeError, ValueError) as error:
            raise CoparseError(f"Cannot run with devices={devices} num_nodes={nodes}: {error}") from error
        try:
            if spawning:
                return _spawn(fabric, work)
            atexit.register(_leave)
            return fabric.launch(partial(_join, work=work))
        except (distributed.DistError, ProcessRaisedException) as error:
            if isinstance(error, ProcessRaisedException) and "torch.distributed.Dist" not in str(error):
                raise
            raise CoparseError(
                f"The processes could not meet ({str(error).strip().splitlines()[-1]}). "
                "Check that all machines started, with the same MASTER_ADDR and a free MASTER_PORT."
            ) from error


def _fabric(devices: int, nodes: int, start: Any) -> Fabric:
    strategy = _Strategy(process_group_backend="gloo", timeout=RENDEZVOUS_TIMEOUT, start_method=start)
    return Fabric(accelerator="cpu", strategy=strategy, devices=devices, num_nodes=nodes)


def _set_rendezvous(nodes: int) -> None:
    """With no launcher, one machine talks only to itself, and several must be told where to meet."""
    if nodes == 1:
        os.environ.update(MASTER_ADDR="127.0.0.1", NODE_RANK="0")
        if os.name == "posix":
            os.environ.setdefault("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))  # loopback
    elif missing := [name for name in ("MASTER_ADDR", "MASTER_PORT", "NODE_RANK") if name not in os.environ]:
        raise ValueError(f"set {', '.join(missing)} on each machine, or start it with torchrun or srun.")
    else:
        console.print(f"Meeting the other machines at {os.environ['MASTER_ADDR']}:{os.environ['MASTER_PORT']}")


def _spawn(fabric: Fabric, work: Callable[[ProcessGroup], T]) -> T:
    faults, others = multiprocessing.get_context("spawn").SimpleQueue(), set(multiprocessing.active_children())
    try:
        with TemporaryDirectory(prefix="coparse-") as folder:
            strategy = cast(_Strategy, fabric.strategy)
            strategy.store_path = Path(folder, "store") if strategy.num_nodes == 1 else None
            return fabric.launch(partial(_join, work=work, faults=faults))
    except ProcessExitedException as error:
        if not error.signal_name and not faults.empty():
            raise faults.get() from None
        how = f"was ended by {error.signal_name}" if error.signal_name else "stopped: see its output for why"
        raise CoparseError(f"Process {error.error_index} of this run {how}. {RESUME}") from error
    finally:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
            child.join()


def _join(fabric: Fabric, work: Callable[[ProcessGroup], T], faults: "SimpleQueue[Exception] | None" = None) -> T:
    """A spawned process puts its fault in the queue. The first is the cause: the others only miss that process."""
    with ExitStack() as stack:
        if faults is not None:
            stack.callback(_leave)
        group = stack.enter_context(closing(Cluster(fabric)))
        stack.callback(setattr, console, "quiet", console.quiet)
        console.quiet |= group.rank > 0
        try:
            os.environ.setdefault("COPARSE_THREADS", str(group.threads()))
            return work(group)
        except (CoparseError, OSError) as error:
            if faults is None:
                raise
            faults.put(error)
            raise SystemExit(1) from None


def _leave() -> None:
    """End Gloo's threads while Python still runs. One that outlives it can abort the process."""
    if distributed.is_initialized():
        distributed.destroy_process_group()
