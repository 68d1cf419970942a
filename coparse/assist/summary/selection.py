"""Choose the subshots S that maximise F(S) = ½ log det L_S + ½ log det L_(V−S) + their rewards, under a matroid.

L is the cosine kernel plus a ridge. By Jacobi's identity, det L_(V−S) = det L × det (L⁻¹)_S, so both terms are
determinants of the size of S. L and L⁻¹ are each a diagonal plus a product of thin factors, and neither is ever formed.
"""

import numpy as np

RIDGE = 0.1  # so L's eigenvalues are at least this, however often subshots repeat
LEAST_GAIN = 1e-6


class Minor:
    """The submatrix K_S of K = diagonal × I + sign × factor factorᵀ, as S gains and loses members one at a time."""

    def __init__(self, factor: np.ndarray, sign: int, diagonal: float) -> None:
        self.factor, self.sign, self.diagonal = factor, sign, diagonal
        self.inverse = np.empty((0, 0))  # of K_S
        self.weights = np.empty((0, len(factor)))  # K_S⁻¹ K_(S,V)
        self.variances = diagonal + sign * np.einsum("nd,nd->n", factor, factor)  # what S leaves of K's diagonal

    def add(self, item: int, chosen: list[int]) -> None:
        row = self.sign * (self.factor @ self.factor[item])
        row[item] += self.diagonal
        row -= row[chosen] @ self.weights
        column = np.append(-self.weights[:, item], 1)
        self.inverse = np.pad(self.inverse, (0, 1)) + np.outer(column, column / row[item])
        self.weights = np.pad(self.weights, ((0, 1), (0, 0))) + np.outer(column, row / row[item])
        self.variances -= row**2 / row[item]

    def remove(self, place: int) -> None:
        others, column, row = np.arange(len(self.inverse)) != place, self.inverse[place], self.weights[place]
        self.variances += row**2 / column[place]
        self.weights = (self.weights - np.outer(column / column[place], row))[others]
        self.inverse = (self.inverse - np.outer(column / column[place], column))[others][:, others]

    def ratios(self) -> np.ndarray:
        """det K_S after a move, over det K_S now. Row i drops the i-th member, column j takes item j, the last none."""
        ratios = np.outer(np.append(self.inverse.diagonal(), 1), np.append(self.variances, 1))
        ratios[:-1, :-1] += self.weights**2
        return ratios


def select(features: np.ndarray, rewards: np.ndarray, blocks: np.ndarray, per_block: int, count: int) -> list[int]:
    """Add the best item while one gains, else make the best swap or removal, until no move gains.

    features is (items, dim), and blocks holds each item's block. At most per_block items of a block are chosen, and
    from 1 to count in all.
    """
    unit = features.astype(float) / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-12)
    values, axes = np.linalg.eigh(unit.T @ unit)
    minors = Minor(unit, 1, RIDGE), Minor(unit @ axes / np.sqrt(RIDGE * (values + RIDGE)), -1, 1 / RIDGE)
    chosen: list[int] = []
    while True:
        gains = np.log(np.maximum(minors[0].ratios() * minors[1].ratios(), 1e-300)) / 2
        gains += np.append(rewards, 0) - np.append(rewards[chosen], 0)[:, None]
        full = np.bincount(blocks[chosen], minlength=blocks.max() + 1)[blocks] >= per_block
        gains[:-1, :-1][full & (blocks[chosen][:, None] != blocks)] = -np.inf
        gains[-1, :-1][full | (len(chosen) == count)] = -np.inf
        gains[:, chosen] = -np.inf
        if len(chosen) <= 1:  # a summary is never empty
            gains[:, -1] = -np.inf
        if not chosen or gains[-1].max() > LEAST_GAIN:
            place, item = len(chosen), int(gains[-1].argmax())
        elif gains.max() > LEAST_GAIN:
            place, item = divmod(int(gains.argmax()), gains.shape[1])
        else:
            return sorted(chosen)
        if place < len(chosen):
            for minor in minors:
                minor.remove(place)
            del chosen[place]
        if item < len(features):
            for minor in minors:
                minor.add(item, chosen)
            chosen.append(item)
