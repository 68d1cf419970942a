"""Split a frame v into a background U w and a foreground x that is sparse over groups of pixels, by ADMM:

    minimise over w and x    Σ_g μ_g ‖x_g‖ + λ/2 ‖U w + x − v‖²

Within a cell, whose pixels share all their groups, every iterate is a blend of the columns of [U v]. So a cell's
pixels can give way to the rank + 1 rows of a triangular factor of those columns: no length or angle changes, and the
iterations cost the same at any frame size.
"""

import numpy as np
from numba import njit

START, GROWTH = 0.3, 1.6  # the penalty starts at START / mean |v|, and grows each step
CEILING = 0.5  # of λ. A penalty that grew without end would freeze the iterates short of the optimum


@njit(cache=True, nogil=True, fastmath=True)
def condense(basis: np.ndarray, frame: np.ndarray, weights: np.ndarray, cells: np.ndarray, count: int) -> np.ndarray:
    """Give (rank + 1, rank + 1, cells): for the columns of [U v], the rows that stand for each cell.

    basis is (rank, 3, h, w), frame is (3, h, w), and weights (h, w) multiplies each pixel's squares.
    """
    size, (height, width) = len(basis) + 1, cells.shape
    pairs = size * (size + 1) // 2
    grams, products = np.zeros((count, pairs)), np.empty((pairs, width), np.float32)
    for y in range(height):
        pair, weight = 0, weights[y]
        for i in range(size):
            for j in range(i + 1):
                a, b = frame if i == size - 1 else basis[i], frame if j == size - 1 else basis[j]
                a0, a1, a2, b0, b1, b2, out = a[0, y], a[1, y], a[2, y], b[0, y], b[1, y], b[2, y], products[pair]
                for x in range(width):
                    out[x] = (a0[x] * b0[x] + a1[x] * b1[x] + a2[x] * b2[x]) * weight[x]
                pair += 1
        for x in range(width):
            owner = np.uint32(cells[y, x])
            for pair in range(pairs):
                grams[owner, pair] += products[pair, x]
    rows = np.zeros((size, size, count), np.float32)
    for cell in range(count):  # Cholesky, passing over columns that the earlier ones span
        pair = 0
        for i in range(size):
            for j in range(i + 1):
                rest = grams[cell, pair]
                for k in range(j):
                    rest -= np.float64(rows[i, k, cell]) * rows[j, k, cell]
                if i == j and rest > 1e-6 * grams[cell, pair]:
                    rows[i, i, cell] = np.sqrt(rest)
                elif i != j and rows[j, j, cell] > 0:
                    rows[i, j, cell] = rest / rows[j, j, cell]
                pair += 1
    return rows


def solve(
    rows: np.ndarray, members: np.ndarray, costs: np.ndarray, lam: float, steps: int = 20
) -> tuple[np.ndarray, np.ndarray]:
    """Give w, and for each cell the share of its residual v − U w that is foreground: the optimum has x = share × that.

    rows is from condense, members is (levels, cells), and costs holds each group's μ.
    """
    basis, frame = rows[:-1].reshape(len(rows) - 1, -1), rows[-1]
    inverse = np.linalg.pinv(basis.astype(float) @ basis.T, hermitian=True).astype(np.float32)
    penalty = START / max(float(np.abs(frame).mean()), 1e-6)
    w, lengths = _iterate(basis, inverse, frame, members, costs, lam, penalty, steps)
    residuals = np.linalg.norm(frame - (w @ basis).reshape(frame.shape), axis=0)
    return w, np.minimum(lengths / np.maximum(residuals, 1e-12), 1)


@njit(cache=True, nogil=True, fastmath=True)
def _iterate(
    basis: np.ndarray,
    inverse: np.ndarray,
    frame: np.ndarray,
    members: np.ndarray,
    costs: np.ndarray,
    lam: float,
    penalty: float,
    steps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each level has a copy z of x, and a scaled multiplier u. Give w, and each cell's length in its sparsest copy."""
    levels, (size, count) = len(members), frame.shape
    duals, mean = np.zeros((levels, size, count), np.float32), np.zeros_like(frame)  # u, and the mean of z − u
    penalty = min(penalty, CEILING * lam)
    for _ in range(steps):
        w = inverse @ (basis @ (frame - mean).ravel())
        x = mean + np.float32(lam / (lam + levels * penalty)) * (frame - (w @ basis).reshape(size, count) - mean)
        grown = min(penalty * GROWTH, CEILING * lam)
        mean[:], lengths, totals = 0, np.full(count, np.inf, np.float32), np.zeros(len(costs))
        for level in range(levels):
            dual, squares, kept = duals[level], np.zeros(count, np.float32), np.empty(count, np.float32)
            for row in range(size):
                for cell in range(count):
                    dual[row, cell] += x[row, cell]
                    squares[cell] += dual[row, cell] ** 2
            for cell, group in enumerate(members[level]):
                totals[group] += squares[cell]
            for cell, group in enumerate(members[level]):
                kept[cell] = max(1 - costs[group] / (penalty * np.sqrt(totals[group]) + 1e-30), 0)
                lengths[cell] = min(lengths[cell], kept[cell] * np.sqrt(squares[cell]))
            for row in range(size):
                for cell in range(count):
                    z = kept[cell] * dual[row, cell]
                    dual[row, cell] = (dual[row, cell] - z) * np.float32(penalty / grown)
                    mean[row, cell] += (z - dual[row, cell]) * np.float32(1 / levels)
        penalty = grown
    return w, lengths
