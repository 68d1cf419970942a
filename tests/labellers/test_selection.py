from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize

from coparse.labellers import selection
from coparse.labellers.selection import select, sum_gains

OBJECTIVES = ["sum", "coverage"]
cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def plain_greedy(features, pool, psi, objective, lam, n, sigma):
    """Algorithm 1 on the whole similarity matrix, with each gain a difference of energies."""
    pool, order = pool.sort()
    nodes, psi = features[pool].double(), psi[order].double()
    if not len(pool):
        return [], []
    relevance = psi / psi.max() if psi.max() > 0 else torch.ones_like(psi)
    products, cover = nodes @ nodes.T, 1 + relevance[:, None] * (normalize(nodes) @ normalize(nodes).T)

    def energy(chosen):
        if not chosen:
            return 0
        if objective == "sum":
            return products[chosen].sum() / len(pool) - sigma * len(chosen) + lam * psi[chosen].sum()
        return (
            n * cover[chosen].amax(0) @ relevance / relevance.sum() + lam * psi[chosen].sum() - sigma * len(chosen) / n
        )

    chosen, gains = [], []
    while len(chosen) < min(n, len(pool)):
        base = energy(chosen)
        rest = {i: (energy([*chosen, i]) - base).float().item() for i in range(len(pool)) if i not in chosen}
        best = max(rest, key=rest.get)
        if chosen and rest[best] < 0:
            break
        chosen.append(best)
        gains.append(rest[best])
    return pool[chosen].tolist(), gains


def problem(seed, sizes, regions=120, dim=13):
    """Clustered features with repeated rows and a zero row, shuffled pools, and ψ of three kinds."""
    torch.manual_seed(seed)
    features = torch.randn(5, dim)[torch.randint(5, (regions,))] + 0.4 * torch.randn(regions, dim)
    features[::7], features[3] = features[1].clone(), 0
    pools = [torch.randperm(regions)[:size] for size in sizes]
    kinds = [torch.rand(regions) ** 4, torch.ones(regions), torch.zeros(regions)]
    return features, pools, [kinds[(seed + tag) % 3][pool] for tag, pool in enumerate(pools)]


def assert_plain(features, pools, potentials, device="cpu", **settings):
    found = select(features.to(device), pools, potentials, **settings)
    for result, pool, psi in zip(found, pools, potentials, strict=True):
        rows, gains = plain_greedy(features, pool, psi, **settings)
        assert result.rows.tolist() == rows
        assert result.gains.tolist() == pytest.approx(gains, abs=1e-5)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@given(
    seed=st.integers(0, 10**6),
    sizes=st.lists(st.integers(0, 60), max_size=4),
    objective=st.sampled_from([*OBJECTIVES, "coverage"]),
    lam=st.sampled_from([0, 0.5, 2]),
    n=st.integers(1, 8),
    sigma=st.sampled_from([0.1, 1, 5]),
)
def test_small_tiles_in_any_precision_give_the_plain_greedy_result(dtype, seed, sizes, objective, lam, n, sigma):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(selection, "_CPU", replace(selection._CPU, regions=128, similarities=512, dtype=dtype, small=16))
        assert_plain(*problem(seed, sizes), objective=objective, lam=lam, n=n, sigma=sigma)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_gains_closer_than_the_screening_precision_are_told_apart(dtype, monkeypatch):
    monkeypatch.setattr(selection, "_CPU", replace(selection._CPU, similarities=1, dtype=dtype, small=0))
    torch.manual_seed(0)
    features = torch.randn(4, 32).repeat(50, 1) + 0.01 * torch.randn(200, 32)
    assert_plain(features, [torch.arange(200)], [torch.ones(200)], objective="coverage", lam=0, n=6, sigma=0)


@pytest.mark.filterwarnings("ignore")
def test_coverage_agrees_with_apricot():
    apricot = pytest.importorskip("apricot")
    torch.manual_seed(0)
    features = normalize(torch.randn(12, 24)[torch.randint(12, (600,))] + 0.5 * torch.randn(600, 24))
    oracle = apricot.FacilityLocationSelection(10, metric="precomputed", optimizer="naive")
    oracle.fit((1 + features.double() @ features.double().T).numpy())
    (found,) = select(features, [torch.arange(600)], [torch.ones(600)], objective="coverage", lam=0, n=10, sigma=0)
    assert found.rows.tolist() == oracle.ranking.tolist()
    np.testing.assert_allclose(found.gains, oracle.gains * 10 / 600, rtol=1e-4)


def test_the_printed_objective_worked_by_hand():
    features, psi = torch.tensor([[2.0, 0], [1, 1], [0, 2], [1, -1]]), torch.tensor([0, 0.75, 0.25, 0])
    assert sum_gains(features, features.mean(0), psi, lam=1, sigma=1).tolist() == [1, 1.25, 0.25, -0.5]
    (found,) = select(features, [torch.arange(4)], [psi], objective="sum", lam=1, n=10, sigma=1)
    assert (found.rows.tolist(), found.gains.tolist()) == ([1, 0, 2], [1.25, 1, 0.25])


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_ties_go_to_the_lowest_row(objective):
    pool = torch.tensor([9, 4, 7, 2, 5])
    (found,) = select(torch.ones(10, 3), [pool], [torch.ones(5)], objective=objective, lam=1, n=3, sigma=1)
    assert found.rows.tolist() == [2, 4, 5]


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_every_tag_with_a_pool_has_a_representative_whatever_the_cost(objective):
    features, pools, potentials = problem(0, [tag % 100 for tag in range(254)])
    found = select(features, pools, potentials, objective=objective, lam=1, n=10, sigma=1e4)
    assert [len(result.rows) for result in found] == [min(len(pool), 1) for pool in pools]


def test_coverage_finds_each_look_of_a_rare_tag_and_lambda_trades_that_for_confidence():
    torch.manual_seed(0)
    look = torch.tensor([0] * 40 + [1] * 15 + [2] * 10 + [3] * 2000)  # look 3 is the background
    features = torch.eye(16)[look] + 0.05 * torch.randn(len(look), 16)
    psi = torch.tensor([0.95, 0.85, 0.8, 0.03])[look]

    def clusters(lam, n):
        (found,) = select(features, [torch.arange(len(look))], [psi], objective="coverage", lam=lam, n=n, sigma=1)
        return look[found.rows].tolist()

    assert len(clusters(1, 10)) == 10
    assert set(clusters(1, 10)) == set(clusters(1, 5)) == {0, 1, 2}
    assert set(clusters(50, 10)) == {0}


@pytest.mark.parametrize(("objective", "n"), [("best", 10), ("sum", 0)])
def test_bad_settings_are_refused(objective, n):
    with pytest.raises(ValueError, match="selection needs"):
        select(*problem(0, [5]), objective=objective, lam=1, n=n, sigma=1)


@cuda
@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("seed", range(3))
def test_a_gpu_gives_the_plain_greedy_result(objective, seed):
    assert_plain(*problem(seed, [120, 0, 70, 90, 1]), "cuda", objective=objective, lam=1, n=10, sigma=1)


@cuda
def test_a_gpu_picks_what_the_cpu_does_from_pools_of_several_tiles():
    features, pools, potentials = problem(1, [30_000, 5_000, 4_000], regions=30_000, dim=64)
    settings = {"objective": "coverage", "lam": 1, "n": 10, "sigma": 1}
    on_cpu, on_gpu = (select(features.to(device), pools, potentials, **settings) for device in ("cpu", "cuda"))
    assert [result.rows.tolist() for result in on_gpu] == [result.rows.tolist() for result in on_cpu]
