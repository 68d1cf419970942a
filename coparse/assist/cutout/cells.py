"""A superpixel map as a cell complex: its faces, edges and vertices, and which touch which."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True)
class Cells:
    """An edge is the whole border of two faces, and a vertex is where three or four borders meet.

    The face numbered `count` is all that lies beyond the frame, and is never chosen. A superpixel may enclose another,
    and a border may be a loop or several arcs, so faces and edges have weights in the Euler characteristic.
    """

    sides: np.ndarray  # (edges, 2) faces, the lower first
    lengths: np.ndarray  # (edges,) in pixels: the slides' D
    ends: sparse.csr_array  # (vertices, edges): the slides' A₁
    discs: np.ndarray  # (faces,) 1 less the face's holes
    arcs: np.ndarray  # (edges,) 1 for a plain edge, 0 for a loop

    @classmethod
    def of(cls, faces: np.ndarray) -> "Cells":
        """faces is an (h, w) map of ids from 0, each one connected area."""
        count = int(faces.max()) + 1
        padded = np.pad(faces.astype(np.int64), 1, constant_values=count)
        around = np.stack([padded[:-1, :-1], padded[:-1, 1:], padded[1:, 1:], padded[1:, :-1]]).reshape(4, -1)
        following = np.roll(around, 1, axis=0)  # (4, corners): with `around`, the two pixels beside each crack
        cut = around != following
        degrees, corners = cut.sum(axis=0), cut.nonzero()[1]
        pairs = np.sort([around[cut], following[cut]], axis=0)
        keys, edges = np.unique(pairs[0] * (count + 1) + pairs[1], return_inverse=True)
        meets = degrees[corners] > 2
        vertices, which = np.unique(corners[meets], return_inverse=True)
        ends = sparse.csr_array((np.ones(len(which), bool), (which, edges[meets])), (len(vertices), len(keys)))

        def tally(ids: np.ndarray) -> np.ndarray:
            return np.bincount(ids.ravel(), minlength=count + 1)[:count]

        # Each crack was seen from both of its corners.
        discs = tally(faces) - tally(around[~cut]) // 2 + tally(around[0, degrees == 0])
        arcs = np.bincount(edges[meets], minlength=len(keys)) // 2
        return cls(np.stack(np.divmod(keys, count + 1), axis=1), np.bincount(edges) // 2, ends * 1.0, discs, arcs)

    @property
    def count(self) -> int:
        return len(self.discs)

    def incidence(self) -> sparse.csr_array:
        """The slides' C₁, (edges, faces): an edge runs with its first face and against its second."""
        identity = sparse.eye_array(self.count + 1, self.count, format="csr")
        return identity[self.sides[:, 0]] - identity[self.sides[:, 1]]

    def neighbours(self) -> sparse.csr_array:
        """(faces, faces): whether two share an edge."""
        touches = abs(self.incidence())
        return sparse.csr_array(touches.T @ touches > 0)

    def boundary(self, chosen: np.ndarray) -> np.ndarray:
        """The slides' w, for the faces x."""
        return np.not_equal(*np.append(chosen, False)[self.sides.T])

    def euler(self, chosen: np.ndarray) -> int:
        """Faces + vertices − edges, which is pieces − holes."""
        edges = np.append(chosen, False)[self.sides].any(axis=1)
        return int(self.discs @ chosen + np.count_nonzero(self.ends @ edges) - self.arcs @ edges)

    def pieces(self, chosen: np.ndarray) -> np.ndarray:
        """(pieces, faces): the groups of chosen faces that edges join."""
        joined = self.sides[np.append(chosen, False)[self.sides].all(axis=1)]
        graph = sparse.coo_array((np.ones(len(joined)), joined.T), (self.count, self.count))
        labels = connected_components(graph, directed=False)[1]
        return np.unique(labels[chosen])[:, None] == labels
