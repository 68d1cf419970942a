"""Stand-ins for SAM and the detector, for made-up clips in which an object is a patch of one vivid colour."""

import cv2
import numpy as np
import torch
from torch import nn

from coparse.describe import networks, tracks
from coparse.networks.detector import Detection
from coparse.networks.sam import BOTTOM_RIGHT, INSIDE, OUTSIDE, TOP_LEFT, Encoding, Memory, Prediction

CLASSES = {"ball": (230, 40, 40), "box": (240, 230, 30)}  # what the detector knows
STRANGE, GROUND, POST = (200, 40, 220), (70, 130, 70), (90, 80, 70)


def like(picture, colour):
    return np.abs(picture.astype(int) - colour).sum(axis=-1) < 90


class ColourSam(nn.Module):
    """Outlines the connected pixels of the colour under a prompt, and finds the piece of it nearest a view's centre."""

    def __init__(self):
        super().__init__()
        self.weight, self.views = nn.Parameter(torch.ones(1)), 0

    def encode(self, image):
        self.views += 1
        return Encoding([], 255 * image[..., 1::2, 1::2].float(), image[:0])

    def prompt(self, view, points):
        picture, places = _picture(view), {kind: (x, y) for x, y, kind in points}
        centre = places.get(INSIDE) or np.mean([places[TOP_LEFT], places[BOTTOM_RIGHT]], axis=0)
        pieces = [_piece(picture, place) for place in (centre, *((x, y) for x, y, kind in points if kind == INSIDE))]
        mask = np.any(pieces, axis=0)
        for x, y, kind in points:
            if kind == OUTSIDE and (unwanted := _piece(picture, (x, y))).sum() < mask.sum():
                mask &= ~unwanted
        return [_prediction(mask, picture[_cell(picture, centre)])]

    def remember(self, view, found):
        return Memory(found.pointer, found.pointer, found.pointer)

    def recall(self, view, prompted, recent):
        picture, colour = _picture(view), prompted.pointer.numpy()
        count, pieces, _, centres = cv2.connectedComponentsWithStats(like(picture, colour).view(np.uint8))
        nearest = 1 + np.linalg.norm(centres[1:] - len(picture) / 2, axis=1).argmin() if count > 1 else -1
        return _prediction(pieces == nearest, colour)


class ColourDetector(nn.Module):
    def forward(self, image, threshold, area):
        picture, found = 255 * image[0].permute(1, 2, 0).float().numpy(), []
        for category, colour in enumerate(CLASSES.values()):
            for left, top, width, height, area in cv2.connectedComponentsWithStats(
                like(picture, colour).view(np.uint8)
            )[2][1:]:
                box = np.array([left, top, left + width, top + height]) / np.tile(picture.shape[1::-1], 2)
                found += [Detection(tuple(box), category, 0.99)] * int(area > 40)
        return found


def install(monkeypatch):
    """Make every run use them, and return the stand-in for SAM."""
    from coparse.describe import describer
    from coparse.pipeline import stages

    sam = ColourSam()
    monkeypatch.setattr(networks, "Sam", lambda: sam)
    monkeypatch.setattr(networks, "Detector", lambda name: ColourDetector())
    for module in (tracks, stages):
        monkeypatch.setattr(module, "detector_classes", lambda name: tuple(CLASSES))
    for name in ("weights_id", "detector_id"):
        monkeypatch.setattr(describer, name, str)
    return sam


def scene(frames, *things, size=(96, 160), post=None):
    """(frames, h, w, 3) pixels, and their ids from 1. A thing is its colour, radius and (x, y) on each frame."""
    grain = cv2.resize(np.random.default_rng(0).normal(0, 6, (size[0] // 4, size[1] // 4, 1)), size[::-1])[..., None]
    pixels, ids = np.tile((GROUND + grain).astype(np.uint8), (frames, 1, 1, 1)), np.zeros((frames, *size), np.uint8)
    for at in range(frames):
        for number, (colour, radius, place) in enumerate(things, 1):
            cv2.circle(ids[at], tuple(map(int, place(at))), radius, number, -1)
            pixels[at][ids[at] == number] = colour
    if post:
        pixels[:, :, post], ids[:, :, post] = POST, 0
    return pixels, ids


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


def _picture(view):
    return view.coarse[0].permute(1, 2, 0).numpy()


def _cell(picture, place):
    return tuple(np.clip(np.multiply(place[::-1], len(picture)).astype(int), 0, len(picture) - 1))


def _piece(picture, place):
    pieces = cv2.connectedComponents(like(picture, picture[_cell(picture, place)]).view(np.uint8))[1]
    return pieces == pieces[_cell(picture, place)]


def _prediction(mask, colour):
    return Prediction(
        torch.from_numpy(np.where(mask, 8, -8).astype(np.float32)), 0.95, mask.any(), torch.tensor(colour)
    )
