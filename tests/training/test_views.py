import numpy as np
import torch
import torch.nn.functional as F

from coparse.networks.classes import DETAILED
from coparse.training.lmsun import find_examples
from coparse.training.paste import paste
from coparse.training.views import FRAME_AREA, Crops, Wholes
from tests.training.scenes import make_scenes


def test_crops_vary_and_their_targets_follow_their_pixels(tmp_path):
    torch.manual_seed(0)
    crops = Crops(find_examples(make_scenes(tmp_path))[0], DETAILED, stride=8, crop=220)
    views = [crops[0] for _ in range(12)]
    assert len({view["image"].sum().item() for view in views}) == 12
    images, targets = (torch.stack([view[key] for view in views]) for key in ("image", "target"))
    assert images.shape == (12, 3, 224, 224) and targets.shape == (12, len(DETAILED), 28, 28)
    red, _, blue = F.avg_pool2d(images, 8).unbind(dim=1)
    boat = targets[:, DETAILED.index("object")]
    assert (red > blue)[boat == 1].all() and (red < blue)[(boat == 0) & (targets.sum(dim=1) == 1)].all()


def test_whole_images_have_the_scale_of_inference(tmp_path):
    view = Wholes(find_examples(make_scenes(tmp_path))[1], DETAILED, stride=14)[0]
    assert view["image"][0].numel() == FRAME_AREA and view["target"].shape == (48, 64)


def test_paste_copies_one_object_and_nothing_round_it():
    torch.manual_seed(0)
    donor_labels = np.tril(np.ones((30, 30), np.uint8), k=-10)
    donor = np.dstack([donor_labels * 255] * 3)
    for shape in ((100, 120), (8, 400)):
        image, labels = np.full((*shape, 3), 50, np.uint8), np.zeros(shape, np.uint8)
        assert not paste(donor, donor_labels, image, labels, 2) and not labels.any()
        assert paste(donor, donor_labels, image, labels, 1) and 0 < labels.mean() < 0.12
        assert np.all(image[labels == 0] == 50) and np.all(image[labels == 1] > 100)
