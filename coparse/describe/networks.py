"""The networks of one run: each is loaded only when the cache lacks something that it gives."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from coparse.media.images import Size
from coparse.networks.backbones import VggHypercolumns, build_backbone
from coparse.networks.classifier import Classifier
from coparse.networks.detector import Detector
from coparse.networks.sam import Sam
from coparse.networks.siglip import PictureTower, TextTower
from coparse.system.devices import exclusive
from coparse.system.workers import parallel

N = TypeVar("N", bound=nn.Module)

GPU_BATCH = 32


class Networks:
    """Any thread may use it."""

    def __init__(
        self,
        backbone: dict[str, Any],
        classifier: Classifier | None,
        device: torch.device,
        dtype: torch.dtype,
        detector: str | None = None,
    ):
        self.device, self.dtype = device, dtype
        self._builders: dict[str, Callable[[], Any]] = {
            "backbone": lambda: build_backbone(backbone),
            "classifier": lambda: classifier,
            "vgg": VggHypercolumns,
            "picture_tower": PictureTower,
            "text_tower": TextTower,
            "detector": lambda: Detector(str(detector)),
            "sam": Sam,
        }
        self._loaded: dict[str, nn.Module] = {}
        self._loading = threading.Lock()  # one at a time: loading changes torch's global state

    def get(self, name: str) -> Any:
        if name not in self._loaded:
            with exclusive(self.device), self._loading:
                if name not in self._loaded:
                    self._loaded[name] = prepare(self._builders[name](), self.device, self.dtype)
        return self._loaded[name]

    def run(self, network: Callable[..., Tensor], images: Tensor, *more: Tensor) -> Tensor:
        """Apply a network to uint8 (n, 3, h, w) images, giving float32 on its device.

        A CPU takes them one at a time, on whichever cores are idle, so the result does not depend on their number.
        """
        size = 1 if self.device.type == "cpu" else GPU_BATCH

        def apply(batch: Sequence[Tensor]) -> Tensor:
            with torch.no_grad():
                return network(batch[0].to(self.device).to(self.dtype) / 255, *batch[1:]).float()

        with exclusive(self.device):
            batches = zip(*(each.split(size) for each in (images, *more)), strict=True)
            return torch.cat(list(map(apply, batches) if self.device.type == "mps" else parallel(apply, batches)))


def prepare(network: N, device: torch.device, dtype: torch.dtype) -> N:
    """Ready a network for inference. On a CPU in bf16, plain products attend twice as fast as torch's fused kernel."""
    for module in network.modules() if (device.type, dtype) == ("cpu", torch.bfloat16) else ():
        if hasattr(module, "fused_attn"):
            vars(module)["fused_attn"] = False
    return network.eval().requires_grad_(False).to(device, dtype)


def to_images(pictures: Sequence[Any], size: Size) -> Tensor:
    """Stack RGB pictures at a size, as uint8 (n, 3, h, w)."""
    smooth = cv2.INTER_AREA if pictures[0].shape[1] > size[1] else cv2.INTER_CUBIC
    resized = [cv2.resize(picture, size[::-1], interpolation=smooth) for picture in pictures]
    return torch.from_numpy(np.stack(resized)).permute(0, 3, 1, 2)
