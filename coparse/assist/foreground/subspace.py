"""The background's subspace, as orthonormal rows."""

import numpy as np
from scipy.linalg.blas import sger


def orthonormal(rows: np.ndarray) -> np.ndarray:
    """Orthonormal float32 rows, of which the first n span what the first n of these do."""
    q, r = np.linalg.qr(rows.T.astype(float))
    return np.ascontiguousarray((q * np.copysign(1, r.diagonal())).T, np.float32)


def turn(basis: np.ndarray, w: np.ndarray, pull: np.ndarray, step: float) -> None:
    """Move basis, in place, along the Grassmannian's geodesic, until the background w @ basis has gained step × pull.

    Only the part of pull that is outside the subspace turns it.
    """
    tangent = pull - (basis @ pull) @ basis
    length, reach = float(np.linalg.norm(tangent)), float(np.linalg.norm(w))
    if length > 1e-3 * np.linalg.norm(pull) and reach > 0:
        angle, axis = np.arctan2(step * length, reach), w / reach
        change = float(np.sin(angle) / length) * tangent - (float(2 * np.sin(angle / 2) ** 2) * axis) @ basis
        sger(1.0, change, axis, a=basis.T, overwrite_a=True)
