import numpy as np
import torch
import torch.nn.functional as F

from coparse.describe.motion import SUBPIXEL, Motion
from coparse.describe.pooling import pool, pooling_weights
from coparse.describe.prototypes import HALVES, QUARTERS, Prototypes, choose_crops, cluster


def test_a_region_that_misses_every_keyframe_takes_the_patches_that_it_moves_to():
    ids = np.zeros((3, 4, 8), np.uint16)
    ids[1, :, 2:4] = 1  # only on the middle frame, over the second of four patches
    flow, confidence = np.zeros((3, 2, 2, 2, 4), np.int16), np.full((3, 2, 2, 4), 255, np.uint8)
    flow[1, 0, 0], flow[1, 1, 0], confidence[1, 1] = -2 * SUBPIXEL, 4 * SUBPIXEL, 85
    pooling = pooling_weights(ids, Motion(np.array([0, 2]), flow, confidence), (1, 4))
    assert pooling.sizes.tolist() == [88, 8]
    assert pool(torch.eye(8), pooling, np.array([1])).tolist() == [[0.75, 0, 0, 0, 0, 0, 0, 0.25]]


def scene_with_a_small_thing():
    features = torch.eye(8)[0] + 0.05 * torch.randn(3, 16, 16, 8, generator=torch.Generator().manual_seed(0))
    features[2, 13, 2] = torch.eye(8)[1]
    return F.normalize(features, dim=-1)


def test_one_odd_patch_gets_a_prototype_and_a_close_crop():
    features = scene_with_a_small_thing()
    centres = cluster(features.flatten(0, 2))
    assert centres[:, 1].max() > 0.99
    crops = choose_crops(features, centres, HALVES + QUARTERS, 3)
    assert len(set(crops)) == 3
    assert any(
        (key, side) == (2, 1 / 4) and top <= 13 / 16 < top + side and left <= 2 / 16 < left + side
        for key, top, left, side in crops
    )


def test_a_patch_takes_the_text_score_of_its_nearest_prototype():
    prototypes = Prototypes(np.eye(2, dtype=np.float16), np.float16([[0, 1], [1, 0]]))
    shares = prototypes.assign(F.normalize(torch.tensor([[1, 0.2], [1, 1]])))
    scores = prototypes.text_scores(shares, torch.tensor([[0.5, 0.25]]))
    torch.testing.assert_close(scores, torch.tensor([[0.25], [0.375]]))
