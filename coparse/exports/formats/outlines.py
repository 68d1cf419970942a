"""An area's outlines, and the shortest bridges between them, for formats whose polygons have one piece and no hole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import Delaunay


class Bridge(NamedTuple):
    """A line from the point start of the outline one to the point end of the outline other."""

    one: int
    start: int
    other: int
    end: int
    length: float


def polygon(area: np.ndarray) -> np.ndarray:
    """(corners, 2) x and y of one polygon that cv2.fillPoly fills as the boolean area, and its bridges over gaps.

    It runs round the largest piece, and along each bridge and back to take in the holes and the other pieces. Pieces
    with fewer pixels than the bridge to them is long are left out, since they would add more wrong pixels than right.
    """
    rings = _outlines(area)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(area.view(np.uint8))
    piece_of = [int(pieces[y, x]) for x, y in (ring[0] for ring in rings)]
    sizes = stats[piece_of, cv2.CC_STAT_AREA].tolist()
    root = max(range(len(rings)), key=lambda at: (sizes[at], len(rings[at])))

    paths: dict[int, np.ndarray] = {}
    worth: dict[int, float] = defaultdict(float)  # the right pixels less the wrong ones, of all beyond an outline
    branches: dict[int, list[Bridge]] = defaultdict(list)
    for bridge in reversed(list(_outwards(root, _bridges(rings)))):
        one, _, other, end, length = bridge
        paths[other] = _tour(rings[other], end, branches[other], paths)
        gain = worth[other] + (sizes[other] - (length - 1) if piece_of[one] != piece_of[other] else 0)
        if gain >= 0:
            worth[one] += gain
            branches[one].append(bridge)
    return _corners(_tour(rings[root], 0, branches[root], paths)[:-1])


def slit_open(piece: np.ndarray) -> np.ndarray:
    """A connected boolean area, less the slits of one pixel's width that join its holes to the outside."""
    rings, opened = _outlines(piece), piece.astype(np.uint8)
    for one, start, other, end, _ in _bridges(rings):
        cv2.line(opened, rings[one][start].tolist(), rings[other][end].tolist(), (0,), lineType=cv2.LINE_4)
    return opened.view(bool)


def _outlines(area: np.ndarray) -> list[np.ndarray]:
    """The area's own pixels round each piece and each hole, as (points, 2) x and y."""
    return [ring[:, 0] for ring in cv2.findContours(area.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]]


def _bridges(rings: Sequence[np.ndarray]) -> Iterator[Bridge]:
    """The minimum spanning tree of the outlines, which is among the edges of their points' Delaunay triangulation."""
    if len(rings) < 2:
        return
    points, lengths = np.concatenate(rings), list(map(len, rings))
    owners, firsts = np.repeat(np.arange(len(rings)), lengths), np.cumsum([0, *lengths])
    far = 3 * (points.max() + 1) * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])  # so that no input is too flat
    triangles = Delaunay(np.concatenate([points, far]), qhull_options="QJ").simplices  # QJ keeps repeated points
    edges = triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    edges = edges[(edges < len(points)).all(axis=1)]
    edges = edges[owners[edges[:, 0]] != owners[edges[:, 1]]]
    spans = np.hypot(*(points[edges[:, 0]] - points[edges[:, 1]]).T)
    order = spans.argsort(kind="stable")
    shortest = order[np.sort(np.unique(owners[edges[order]] @ [len(rings), 1], return_index=True)[1])]
    joined = DisjointSet(range(len(rings)))
    for (start, end), span in zip(edges[shortest].tolist(), spans[shortest].tolist(), strict=True):
        if joined.merge(one := int(owners[start]), other := int(owners[end])):
            yield Bridge(one, start - int(firsts[one]), other, end - int(firsts[other]), span)


def _outwards(root: int, tree: Iterator[Bridge]) -> Iterator[Bridge]:
    """The bridges, turned to lead away from root, each after the one that leads to it."""
    leaving = defaultdict(list)
    for bridge in tree:
        leaving[bridge.one].append(bridge)
        leaving[bridge.other].append(Bridge(bridge.other, bridge.end, bridge.one, bridge.start, bridge.length))
    waiting = list(leaving[root])
    while waiting:
        yield (bridge := waiting.pop())
        waiting += [onward for onward in leaving[bridge.other] if onward.other != bridge.one]


def _tour(ring: np.ndarray, first: int, branches: Sequence[Bridge], paths: dict[int, np.ndarray]) -> np.ndarray:
    """Round an outline from its point first and back to it, with the path beyond each branch, which is used up."""
    loop, parts, done = ring[(first + np.arange(len(ring) + 1)) % len(ring)], [], 0
    for at, other in sorted(((bridge.start - first) % len(ring), bridge.other) for bridge in branches):
        parts += [loop[done : at + 1], paths.pop(other)]
        done = at
    return np.concatenate([*parts, loop[done:]])


def _corners(path: np.ndarray) -> np.ndarray:
    """A closed path without the points at which it goes straight on. It keeps three, as a polygon must."""
    steps = np.roll(path, -1, axis=0) - path
    turns = (steps != np.roll(steps, 1, axis=0)).any(axis=1)
    path = path[turns] if turns.any() else path[:1]
    return np.pad(path, ((0, max(3 - len(path), 0)), (0, 0)), mode="edge")
