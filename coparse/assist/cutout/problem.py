"""What a set of faces must satisfy, what it costs, and a quick way to one that satisfies it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from coparse.assist.cutout.cells import Cells
from coparse.assist.cutout.topology import Topology


@dataclass(frozen=True)
class Problem:
    cells: Cells
    costs: np.ndarray  # (edges,) the slides' N, none below 0
    inside: np.ndarray  # (faces,) those under an object stroke: x₁
    outside: np.ndarray  # and under a background stroke: x₀
    topology: Topology

    def ratio(self, chosen: np.ndarray) -> float:
        boundary = self.cells.boundary(chosen)
        return float(self.costs @ boundary / (self.cells.lengths @ boundary))

    def split(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pieces that hold an object stroke, and the strays, each as (pieces, faces)."""
        pieces = self.cells.pieces(chosen)
        held = pieces[:, self.inside].any(axis=1)
        return pieces[held], pieces[~held]

    def mend(self, chosen: np.ndarray) -> np.ndarray | None:
        """Faces near these that satisfy the problem, or None: drop strays, bridge pieces, and fill small holes."""
        held = self.split((chosen | self.inside) & ~self.outside)[0]
        while len(held) > self.topology.pieces:
            if (bridged := self._bridge(held)) is None:
                return None
            held = self.split(bridged)[0]
        chosen, euler = held.max(axis=0), self.topology.euler
        if euler is None:
            return chosen
        for gap in sorted(self.cells.pieces(~chosen), key=np.sum):
            if self.cells.euler(chosen) < self.cells.euler(chosen | gap) <= euler and not gap[self.outside].any():
                chosen = chosen | gap
        return chosen if self.cells.euler(chosen) == euler else None

    def _bridge(self, pieces: np.ndarray) -> np.ndarray | None:
        """Join two of the pieces, through the faces whose borders cost least."""
        chosen, tolls = pieces.max(axis=0), abs(self.cells.incidence()).T @ self.costs + 1e-6
        start, end = self.cells.neighbours().nonzero()
        start, end = start[~self.outside[end]], end[~self.outside[end]]
        graph = sparse.csr_array((tolls[end], (start, end)), (self.cells.count,) * 2)
        for piece in pieces:
            distances, previous, _ = dijkstra(
                graph, indices=piece.nonzero()[0], return_predecessors=True, min_only=True
            )
            distances[piece | ~chosen] = np.inf
            if np.isfinite(distances[face := distances.argmin()]):
                while (face := previous[face]) >= 0:
                    chosen[face] = True
                return chosen
        return None
