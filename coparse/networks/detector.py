"""Any object detector that transformers can load, by its name on the hub or its folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from coparse.errors import CoparseError
from coparse.networks.hub import WEIGHTS, local_files, weights_id
from coparse.networks.pretrained import from_pretrained
from coparse.system.text import read_json

DETR = "facebook/detr-resnet-50"
FILES = (WEIGHTS, "config.json", "preprocessor_config.json")


@dataclass(frozen=True)
class Detection:
    box: tuple[float, float, float, float]  # left, top, right and bottom, as shares of the picture
    category: int  # its place in detector_classes
    score: float


class Detector(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        folder = _folder(name)
        try:
            self.model = from_pretrained("AutoModelForObjectDetection", folder).to(memory_format=torch.channels_last)
            self.processor = from_pretrained("AutoImageProcessor", folder)
        except (OSError, ValueError, RuntimeError) as error:
            cause = str(error).partition("\n")[0]
            raise CoparseError(
                f"objects.detector={name} is no detector that transformers can load ({cause})."
            ) from error

    def forward(self, image: Tensor, threshold: float, area: float) -> list[Detection]:
        """image is (1, 3, h, w) RGB in 0..1. It is seen at this many pixels, unless the model takes one size alone."""
        size = self.processor.size
        if size.get("shortest_edge"):
            short, long = sorted(image.shape[2:])
            size = {"shortest_edge": max(round((area * short / long) ** 0.5), 32), "longest_edge": 1333}
        pixels = self.processor(image.float().cpu(), size=size, do_rescale=False, return_tensors="pt")["pixel_values"]
        output = self.model(pixel_values=pixels.to(image, memory_format=torch.channels_last))
        output.logits, output.pred_boxes = output.logits.float(), output.pred_boxes.float()
        (found,) = self.processor.post_process_object_detection(output, threshold, torch.ones(1, 2))
        rows = zip(found["boxes"].clamp(0, 1).tolist(), found["labels"].tolist(), found["scores"].tolist(), strict=True)
        return [Detection(tuple(box), category, score) for box, category, score in rows]


def detector_classes(name: str) -> tuple[str, ...]:
    """The names of a detector's classes, read without loading it."""
    names = read_json(_folder(name) / "config.json").get("id2label", {})
    return tuple(names.get(str(number), "") for number in range(max(map(int, names), default=-1) + 1))


def detector_id(name: str) -> str:
    """A hash that changes when a detector's weights do."""
    if not Path(name).expanduser().is_dir():
        return weights_id(name)
    with (_folder(name) / WEIGHTS).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _folder(name: str) -> Path:
    if not (folder := Path(name).expanduser()).is_dir():
        return local_files(name, FILES)
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise CoparseError(f"objects.detector={name} lacks {missing[0]}. Save the model and its processor there.")
    return folder
