"""Where the networks run, and in what precision."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import cv2
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from coparse.errors import CoparseError


def choose_device(name: str, process: int = 0) -> torch.device:
    """Turn "auto" into the best device present, and refuse one that is absent. Processes take the GPUs in turn."""
    present = {"cuda": torch.cuda.device_count, "mps": torch.mps.device_count, "cpu": lambda: 1}
    if name == "auto":
        name = next(kind for kind, count in present.items() if count())
    kind, _, index = name.partition(":")
    if kind not in present or not (index or "0").isdecimal():
        raise CoparseError(f"device={name} is not one of auto, cpu, cuda, cuda:1, mps.")
    if int(index or 0) >= present[kind]():
        raise CoparseError(
            f"device={name}: torch finds no such device on this machine. Give device=cpu or device=auto."
        )
    return torch.device(kind, process % present[kind]()) if name == "cuda" and process else torch.device(name)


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
