import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from coparse.describe.motion import SUBPIXEL, Motion
from coparse.paint.crf import SPARSE, SURE, mean_field
from coparse.paint.edges import WIDE, rescale, smooth_by_texture, to_mask
from coparse.paint.kernels import bilateral_upsample
from coparse.paint.propagate import propagate


def plain_mean_field(prior, guide, offsets, bandwidth, pairwise, floor, steps):
    (_, height, width), current, guide = prior.shape, prior.astype(float), guide.astype(float)
    y, x = np.mgrid[:height, :width]
    taps = [np.s_[:, (y + dy).clip(0, height - 1), (x + dx).clip(0, width - 1)] for dy, dx in [*offsets, *-offsets]]
    affinity = [(1 + ((guide[at] - guide) ** 2).sum(0) / bandwidth**2) ** -2 for at in taps]
    for _ in range(steps):
        votes = sum(weight * current[at] for weight, at in zip(affinity, taps, strict=True)) * (prior > 0)
        votes /= np.sqrt(np.mean([current[at] for at in taps], axis=0) / 255 + SPARSE)
        odds = (prior > 0) * (prior + 255 * floor) * np.exp(pairwise * votes / (votes.sum(0) + 1e-3))
        current = np.where(prior.max(0) < SURE, (255 * odds / odds.sum(0)).round(), prior)
    return current


@given(seed=st.integers(0, 10**6), labels=st.integers(1, 5), width=st.sampled_from([1, 9, 64, 65, 150]))
def test_mean_field_agrees_with_a_plain_version(seed, labels, width):
    random = np.random.default_rng(seed)
    prior = np.moveaxis(np.uint8(255 * random.dirichlet([0.3] * labels, (7, width))), 2, 0).copy()
    arguments = (
        prior,
        random.integers(0, 20, (4, 7, width), np.uint8),
        random.integers(-3, 4, (8, 2)),
        5.0,
        2.0,
        0.1,
        2,
    )
    assert np.abs(mean_field(*arguments) - plain_mean_field(*arguments)).max() <= 2


def two_labels(inside):
    return np.uint8(255 * np.stack([1 - inside, inside]))


def test_a_halo_goes_back_to_the_texture_round_it_and_a_lone_patch_stays():
    texture, inside = torch.zeros(24, 32, 3), torch.full((24, 32), 0.001)
    texture[..., 0], inside[7:15, 7:15] = 1, 0.999
    texture[8:14, 8:14], texture[20, 28], inside[20, 28] = torch.eye(3)[1], torch.eye(3)[2], 0.999
    found = smooth_by_texture(torch.stack([1 - inside, inside]), texture).argmax(dim=0)
    assert torch.equal(found, 1 - texture[..., 0].long())


def test_a_blurred_edge_moves_onto_the_edge_in_the_picture():
    picture = np.full((40, 80, 3), (40, 160, 60), np.uint8)
    picture[:, 43:] = (230, 40, 40)
    prior = two_labels(np.tile(np.interp(np.arange(80), [28, 48], [0, 1]), (40, 1)))
    assert (WIDE(prior, picture, 7).argmax(axis=0) == (np.arange(80) >= 43)).all()


def test_roughness_finds_the_edge_between_two_surfaces_of_one_colour():
    picture = np.full((40, 80, 3), 128, np.uint8)
    picture[:, 45:] += (24 * (np.indices((40, 35)).sum(axis=0) % 2) - 12).astype(np.uint8)[..., None]
    prior = two_labels(np.tile(np.interp(np.arange(80), [25, 55], [0, 1]), (40, 1)))
    assert abs(WIDE(prior, picture, 7).argmax(axis=0).argmax(axis=1) - 45).max() <= 1


def test_the_full_size_mask_follows_the_source_between_the_cells():
    source = np.zeros((32, 64, 3), np.uint8)
    source[:, 33:] = 255
    picture = np.uint8(source.reshape(8, 4, 16, 4, 3).mean(axis=(1, 3)))
    mask = to_mask(two_labels(picture[..., 0] / 255), picture, source)
    assert (mask == (source[..., 0] > 0)).all()


def test_a_frame_takes_its_labels_along_the_flow_from_the_keyframe_that_it_resembles():
    square = np.zeros((8, 16))
    square[2:6, 2:6] = 1
    flow, confidence = np.zeros((3, 2, 2, 4, 8), np.int16), np.ones((3, 2, 4, 8), np.uint8)
    flow[1, 0, 0], confidence[1, 0] = -3 * SUBPIXEL, 255
    motion = Motion(np.array([0, 2]), flow, confidence)
    found = propagate([two_labels(square), two_labels(0 * square)], motion, 1)
    assert (found.argmax(axis=0) == np.roll(square, 3, axis=1)).all()


def test_rescaling_keeps_one_label_or_255():
    for labels in (1, 255):
        assert (
            rescale(np.tile(values := np.arange(labels, dtype=np.uint8)[:, None, None], (3, 3)), (5, 4)) == values
        ).all()


@given(seed=st.integers(0, 10**6), height=st.integers(5, 30), width=st.integers(7, 30))
def test_upsampling_agrees_with_a_plain_version(seed, height, width):
    random = np.random.default_rng(seed)
    probabilities = np.moveaxis(np.uint8(255 * random.dirichlet([0.3] * 4, (5, 7))), 2, 0).copy()
    small, full = (random.integers(0, 99, (*size, 3), np.uint8) for size in ((5, 7), (height, width)))
    mask = np.zeros((height, width), np.uint8)
    bilateral_upsample(mask, np.arange(35), probabilities, small, full, 40.0)

    def nearness(pixels, cells):
        own = np.searchsorted(np.arange(1, cells + 1) * pixels // cells, np.arange(pixels), "right")
        distance = (np.arange(pixels)[:, None] + 0.5) * cells / pixels - np.arange(cells) - 0.5
        return (1.5 - abs(distance)).clip(0) * (abs(own[:, None] - np.arange(cells)) <= 1)

    alike = (1 + ((full[:, :, None, None] - small.astype(float)) ** 2).sum(axis=4) / 40**2) ** -2
    votes = np.einsum("yv,xu,yxvu,lvu->lyx", nearness(height, 5), nearness(width, 7), alike, probabilities)
    assert (np.take_along_axis(votes, mask[None], 0) >= 0.999 * votes.max(axis=0)).all()
