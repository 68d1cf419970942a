"""The slides' integer program, over faces x, edges y, vertices z and boundary edges w."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from coparse.assist.cutout.problem import Problem


class Program:
    """Minimises (N − tD)ᵀw. The variables are x, then y, then z: 2y = w + C₂x gives w.

    Once x is whole the constraints leave y and z no choice, so only x is declared integer.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.neighbours = problem, problem.cells.neighbours()
        cells, euler = problem.cells, problem.topology.euler
        vertices, edges = cells.ends.shape
        size = cells.count + edges + (0 if euler is None else vertices)
        identity = sparse.eye_array(size, format="csr")
        x, y, z = identity[: cells.count], identity[cells.count : cells.count + edges], identity[cells.count + edges :]
        signed, unsigned = cells.incidence() @ x, abs(cells.incidence()) @ x
        self.x, self.w = x, 2 * y - unsigned
        # w = |C₁x|: at least that, and 0 between two faces that are both left out (y ≤ C₂x) or both chosen (y ≤ 1).
        self.constraints = [LinearConstraint(sparse.vstack([self.w - signed, self.w + signed, unsigned - y]), lb=0)]
        if euler is not None:
            vertex, edge = cells.ends.nonzero()  # z ≥ y for each incidence is tighter than z ≥ A₂y
            self.constraints += [
                LinearConstraint(sparse.vstack([z[vertex] - y[edge], cells.ends @ y - z]), lb=0),
                LinearConstraint(cells.discs @ x + z.sum(axis=0) - cells.arcs @ y, euler, euler),
            ]
        self.bounds = Bounds(problem.inside @ x, 1 - problem.outside @ x)

    def solve(self, t: float, seconds: float) -> tuple[np.ndarray | None, bool]:
        """The best faces found, if any, and whether the search ended in time."""
        result = milp(
            (self.problem.costs - t * self.problem.cells.lengths) @ self.w,
            integrality=self.x.sum(axis=0),
            bounds=self.bounds,
            constraints=self.constraints,
            options={"time_limit": seconds},
        )
        return None if result.x is None else self.x @ result.x > 0.5, result.status in (0, 2)  # optimal, infeasible

    def forbid(self, chosen: np.ndarray) -> None:
        """If the faces are in the wrong pieces, add constraints that they break and no right answer does."""
        held, strays = self.problem.split(chosen)
        for stray in strays:  # any of its faces needs a way out to a stroke
            exits = sparse.csr_array(np.ones((stray.sum(), 1))) @ sparse.csr_array(self._rim(stray)[None] @ self.x)
            self.constraints.append(LinearConstraint(exits - self.x[stray.nonzero()[0]], lb=0))
        if len(held) > self.problem.topology.pieces:  # one must grow, and to end as one, each must
            groups = held if self.problem.topology.pieces == 1 else [held.max(axis=0)]
            self.constraints += [LinearConstraint(self._rim(group) @ self.x, lb=1) for group in groups]

    def _rim(self, faces: np.ndarray) -> np.ndarray:
        return (self.neighbours @ faces) & ~faces
