import numpy as np
import pytest

from coparse.assist.foreground.admm import condense, solve
from coparse.assist.foreground.groups import find_groups
from coparse.assist.foreground.subspace import orthonormal, turn
from tests.clips import scene

LAM = 0.33


def problem(seed):
    """Twelve cells, in groups that overlap without nesting, and a frame with a thing on two of the cells."""
    random = np.random.default_rng(seed)
    cells = np.arange(12, dtype=np.int32).reshape(3, 4).repeat(2, axis=0).repeat(3, axis=1)
    members = np.stack([np.arange(12), 12 + np.arange(12) // 4, 15 + np.arange(12) % 4])
    basis = orthonormal(random.normal(size=(3, 3 * cells.size))).reshape(3, 3, *cells.shape)
    frame = np.tensordot([40, -20, 10], basis, 1) + random.normal(size=basis.shape[1:]) + 12 * np.isin(cells, (5, 6))
    weights = random.uniform(0.5, 2, cells.shape).astype(np.float32)
    return basis, frame.astype(np.float32), weights, cells, members, random.uniform(0.5, 2, 19)


def plain(basis, frame, groups, costs):
    """Reweighted least squares over every pixel: each norm is bounded by a parabola, again and again."""
    x = frame.copy()
    for _ in range(3000):
        stiffness = sum(cost * at / max(np.linalg.norm(x[at]), 1e-9) for at, cost in zip(groups, costs, strict=True))
        share = LAM / (LAM + stiffness)
        w = np.linalg.solve(basis * (1 - share) @ basis.T, basis * (1 - share) @ frame)
        x = share * (frame - w @ basis)
    return w, x


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("steps", "slack"), [({}, 0.02), ({"steps": 500}, 1e-3)])
def test_admm_on_condensed_cells_finds_the_optimum_of_a_plain_solver_on_pixels(seed, steps, slack):
    basis, frame, weights, cells, members, costs = problem(seed)
    w, shares = solve(condense(basis, frame, weights, cells, 12), members, costs, LAM, **steps)
    owners = np.tile(cells.ravel(), 3)
    basis, frame = (basis * weights**0.5).reshape(3, -1).astype(float), (frame * weights**0.5).ravel().astype(float)
    true_w, true_x = plain(basis, frame, [(members[:, owners] == group).any(axis=0) for group in range(19)], costs)
    assert np.linalg.norm(w - true_w) < slack * np.linalg.norm(true_w)
    assert np.linalg.norm(shares[owners] * (frame - w @ basis) - true_x) < slack * np.linalg.norm(true_x)
    assert np.flatnonzero(shares > 0.1).tolist() == [5, 6] and (shares == 0).any()


def test_the_subspace_stays_orthonormal_over_many_large_turns():
    random = np.random.default_rng(0)
    first = orthonormal(random.normal(size=(5, 300)))
    basis = first.copy()
    for _ in range(2000):
        turn(basis, random.normal(size=5).astype(np.float32), random.normal(size=300).astype(np.float32), 0.05)
    assert np.abs(basis @ basis.T - np.eye(5)).max() < 1e-4
    assert np.linalg.norm(basis @ first.T) < 1  # it has really moved


def test_a_turn_follows_the_geodesic_towards_the_pull():
    random = np.random.default_rng(0)
    before, w = orthonormal(random.normal(size=(3, 50))), np.float32([3, 0, 4])
    pull = random.normal(size=50).astype(np.float32)
    pull -= before @ pull @ before
    turn(basis := before.copy(), w, pull, 0.5)
    aim = w @ before + 0.5 * pull
    assert w @ basis == pytest.approx(5 * aim / np.linalg.norm(aim), abs=1e-5)
    assert np.linalg.svd(basis @ before.T)[1] == pytest.approx([1, 1, 5 / np.linalg.norm(aim)], abs=1e-5)


def test_each_level_of_groups_covers_the_frame_and_is_coarser_than_the_last():
    pixels = scene(1, (120, 160))[0][0] // 2 + np.random.default_rng(0).integers(60, size=(120, 160, 3), dtype=np.uint8)
    groups = find_groups(pixels)
    levels = [np.unique(level) for level in groups.members]
    assert [groups.areas[level].sum() for level in levels] == pytest.approx([120 * 160] * 4)
    assert (np.diff([len(level) for level in levels]) < 0).all()
