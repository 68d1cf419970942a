"""Coverage selection of 10 from 448-value features: 10,000 against apricot, or with --device cuda 100,000 against a
plain tiled greedy loop.

Even ψ is the problem that apricot solves, and the hardest for lazy greedy. Skewed ψ is what a real tag has.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import normalize

from coparse.labellers.selection import select

N, DIM, PROTOTYPES, TILE = 10, 448, 60, 4096


def regions(count: int, device: str) -> tuple[Tensor, Tensor]:
    """Unit features in clusters of unequal size and spread around a common direction, and a ψ high on a few of them."""
    torch.manual_seed(0)
    look = torch.multinomial(1 / torch.arange(1.0, PROTOTYPES + 1), count, replacement=True)
    centres = 0.6 * torch.randn(DIM) + torch.randn(PROTOTYPES, DIM)
    variation = torch.randn(count, 24) @ torch.randn(24, DIM) / 24**0.5 + 0.5 * torch.randn(count, DIM)
    features = normalize(centres[look] + (0.4 + 0.6 * torch.rand(count, 1)) * variation)
    psi = torch.sigmoid(torch.where(look % 5 == 1, 2.0, -3.0) + torch.randn(count))
    return features.to(device), psi.to(device)


def ours(features: Tensor, psi: Tensor) -> list[int]:
    pool = torch.arange(len(features), device=features.device)
    return select(features, [pool], [psi], objective="coverage", lam=1, n=N, sigma=1)[0].rows.tolist()


def plain(features: Tensor, psi: Tensor) -> list[int]:
    """Every candidate's gain at every step, in tiles."""
    relevance = psi / psi.max()
    best, own, picks = torch.full_like(psi, -1), psi.clone(), []
    for _ in range(N):
        tiles = (relevance[:, None] * features).split(TILE)
        gains = torch.cat([(tile @ features.T).sub_(best).relu_() @ relevance for tile in tiles])
        picks.append(pick := int((N * gains / relevance.sum() + own).argmax()))
        best, own[pick] = best.maximum(relevance[pick] * (features @ features[pick])), -torch.inf
    return picks


def apricot(features: Tensor, optimizer: str) -> list[int]:
    from apricot import FacilityLocationSelection

    rows = features.double().numpy()
    selector = FacilityLocationSelection(N, metric="precomputed", optimizer=optimizer, random_state=0)
    return selector.fit(1 + rows @ rows.T).ranking.tolist()


def timed(run: Callable[[], list[int]]) -> tuple[float, list[int]]:
    """The shorter of two runs, so that the first may warm up. Reading the picks waits for the GPU."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        picks = run()
        times.append(time.perf_counter() - start)
    return min(times), picks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    device = parser.parse_args().device
    features, skewed = regions(100_000 if device == "cuda" else 10_000, device)
    cases = {"even ψ": torch.ones_like(skewed), "skewed ψ": skewed}
    print(f"{len(features):,} x {DIM} on {device}, {torch.get_num_threads()} threads")
    if device == "cpu":
        peers = {name: timed(partial(apricot, features, name)) for name in ("naive", "lazy", "two-stage", "stochastic")}
        print("apricot: " + ", ".join(f"{name} {seconds:.2f} s" for name, (seconds, _) in peers.items()))
        fastest = min(seconds for seconds, _ in peers.values())
        greedy = peers["naive"][1]
        exact = min(seconds for seconds, picks in peers.values() if picks == greedy)
        for case, psi in cases.items():
            seconds, picks = timed(partial(ours, features, psi))
            ratios = f"{fastest / seconds:.1f}x its fastest, {exact / seconds:.1f}x its fastest with greedy's picks"
            print(f"{case}: {seconds:.3f} s, {ratios}" + ("" if psi is skewed else f"; same picks: {picks == greedy}"))
        return
    for case, psi in cases.items():
        seconds, picks = timed(partial(ours, features, psi))
        print(f"{case}: {seconds:.3f} s")
        for precision, name in (("highest", "fp32"), ("high", "TF32")):
            torch.set_float32_matmul_precision(precision)
            slow, expected = timed(partial(plain, features, psi))
            print(f"  {slow / seconds:.1f}x a plain loop in {name} ({slow:.3f} s), same picks: {picks == expected}")


if __name__ == "__main__":
    main()
