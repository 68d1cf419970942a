import threading
import time

import pytest
import torch
from torch.overrides import TorchFunctionMode

from coparse.describe.networks import GPU_BATCH, Networks
from coparse.errors import CoparseError
from coparse.system.devices import choose_device, exclusive
from coparse.system.workers import parallel

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 11040). Please update your GPU driver."
OLD_CARD = "CUDA error: no kernel image is available for execution on the device\nSearch for more."


@pytest.fixture
def gpus(monkeypatch):
    """Each item of this list is a GPU: None if it works, or else the text of its error."""
    faults, ones = [], torch.ones

    def allocate(*shape, device):
        if fault := faults[device.index]:
            raise RuntimeError(fault)
        return ones(*shape)

    monkeypatch.setattr(torch.cuda, "device_count", faults.__len__)
    monkeypatch.setattr(torch.mps, "device_count", lambda: 0)
    monkeypatch.setattr(torch, "ones", allocate)
    return faults


def test_processes_take_the_gpus_in_turn(gpus, capsys):
    gpus += None, None
    assert [choose_device("auto", process).index for process in range(4)] == [0, 1, 0, 1]
    assert choose_device("cuda:1", 2) == torch.device("cuda:1") and not capsys.readouterr().err


@pytest.mark.parametrize(("fault", "reason"), [(OLD_DRIVER, "too old"), (OLD_CARD, "no kernel image")])
def test_a_gpu_that_torch_cannot_use_is_passed_over_with_the_reason(gpus, capsys, fault, reason):
    gpus.append(fault)
    assert choose_device("auto") == torch.device("cpu")
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Running on cpu") and reason in line
    with pytest.raises(CoparseError, match=f"{reason}.*device=cpu"):
        choose_device("cuda")
    gpus.append(None)
    assert choose_device("auto") == torch.device("cuda:1")


@pytest.mark.parametrize("name", ["cuda", "mps", "cpu:1", "cuda:x", "auto:0", "tpu"])
def test_an_absent_device_is_refused(gpus, name):
    with pytest.raises(CoparseError, match=f"device={name}"):
        choose_device(name)


class StayOnCpu(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        return arguments[0] if function is torch.Tensor.to else function(*arguments, **options or {})


def test_threads_call_mps_one_at_a_time(monkeypatch):
    monkeypatch.setenv("COPARSE_THREADS", "4")
    networks, busy = Networks({}, None, torch.device("mps"), torch.float32), threading.Lock()

    def network(images):
        assert busy.acquire(blocking=False)
        time.sleep(0.01)
        busy.release()
        return images

    def work(_):
        with StayOnCpu():
            first = networks.run(network, torch.zeros(3 * GPU_BATCH, 3, 1, 1))
            with exclusive(networks.device):
                return len(networks.run(network, first))

    assert list(parallel(work, range(3))) == [3 * GPU_BATCH] * 3
