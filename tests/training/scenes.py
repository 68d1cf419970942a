"""A made-up data set in LM+SUN's layout: sky over sea, a red boat, and an unlabelled border."""

import numpy as np
from PIL import Image
from scipy.io import savemat

from coparse.training.recipe import Recipe
from tests.tiny import TINY

NAMES = ["sea", "boat", "sky"]
COLOURS = np.array([[0, 0, 0], [10, 50, 110], [220, 30, 30], [170, 210, 250]], np.uint8)
QUICK = {"frozen": True, "hidden": 0, "crop": 64, "epochs": 3, "batch_size": 4, "lr": 0.1, "views": 2}


def recipe(**changes):
    return Recipe(**{"backbone": TINY, "trunk_lr": 1e-3, "weight_decay": 0, "balance": 0.5} | QUICK | changes)


def write_labels(path, ids, names=NAMES):
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"S": np.asarray(ids, np.uint16), "names": np.array(names, object)})


def make_scenes(root, count=11, held_out=3, labels="LabelsSemantic"):
    (root / "Images/coast").mkdir(parents=True)
    for index in range(count):
        ids = np.ones((48, 64 + index), np.uint16)
        ids[: 12 + index] = 3
        ids[24:40, 3 * index : 3 * index + 20] = 2
        Image.fromarray(COLOURS[ids]).save(root / f"Images/coast/{index}.jpg", quality=95)
        ids[:, -2:] = 0
        write_labels(root / labels / f"coast/{index}.mat", ids)
    (root / "TestSet1.txt").write_text("".join(f"coast\\{index}.jpg\n" for index in range(held_out)))
    return root
