"""Where the networks run, and in what precision."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import cv2
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from coparse.errors import CoparseError
from coparse.system.progress import console

MEND = "To use that GPU, check that it is free, and that its driver and your build of torch suit it"

_mps_lock = threading.RLock()


def present_devices(name: str, process: int = 0) -> list[torch.device]:
    """The devices that device= may mean, best first, and an error if it is absent. Processes take the GPUs in turn."""
    gpus = torch.cuda.device_count()
    present = [torch.device("cuda", (process + turn) % gpus) for turn in range(gpus)]
    present += [*[torch.device("mps")] * torch.mps.device_count(), torch.device("cpu")]
    kind, _, index = name.partition(":")
    if name != "auto" and (kind not in ("cpu", "cuda", "mps") or not (index or "0").isdecimal()):
        raise CoparseError(f"device={name} is not one of auto, cpu, cuda, cuda:1, mps.")
    meant = [each for each in present if kind in ("auto", each.type) and (not index or int(index) == (each.index or 0))]
    if not meant:
        raise CoparseError(f"device={name}: torch finds no such device here. Give device=cpu or device=auto.")
    return meant


def choose_device(name: str, process: int = 0) -> torch.device:
    """The first of those that works. torch also counts GPUs whose driver or card is too old for it."""
    faults = []
    for device in present_devices(name, process):
        if fault := device.type != "cpu" and _fault(device):
            faults.append(f"torch cannot use {device} ({fault}).")
            continue
        if faults:
            console.print(f"Running on {device}, since {faults[0]} {MEND}.")
        return device
    raise CoparseError(f"device={name}: {faults[0]} {MEND}, or give device=cpu.")


def _fault(device: torch.device) -> str | None:
    """Why a small convolution fails on a GPU, if it does."""
    try:
        with exclusive(device):
            ones = torch.ones(1, 1, 2, 2, device=device)
            torch.conv2d(ones, ones).item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0].partition(". ")[0] or type(error).__name__
    return None


def exclusive(device: torch.device) -> AbstractContextManager[Any]:
    """Hold this round all work on a device's tensors: calls to mps from several threads at once crash torch.

    It may be nested. On any other device it does nothing.
    """
    return _mps_lock if device.type == "mps" else nullcontext()


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """bf16 doubles the networks' speed where the hardware has it, and is far slower where it does not."""
    if precision == "auto" and device.type == "cuda":
        precision = "bf16" if torch.cuda.get_device_capability(device)[0] >= 8 else "fp32"
    elif precision == "auto" and device.type == "cpu":
        precision = "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "fp32"
    return torch.bfloat16 if precision == "bf16" else torch.float32


def precompiled_attention() -> AbstractContextManager[Any]:
    """Leave out cuDNN's attention, which is compiled anew for each shape of batch. Nearly every span has its own."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


@contextmanager
def library_threads(count: int) -> Iterator[None]:
    """Give torch and OpenCV this many threads. With 1 they do not fight our own pool, and sums have one order."""
    before = torch.get_num_threads(), cv2.getNumThreads()
    torch.set_num_threads(count)
    cv2.setNumThreads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before[0])
        cv2.setNumThreads(before[1])
