from itertools import product

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import euler_number, label

from coparse.assist.cutout.cells import Cells
from coparse.assist.cutout.problem import Problem
from coparse.assist.cutout.program import Program
from coparse.assist.cutout.ratio import minimise_ratio
from coparse.assist.cutout.topology import Topology, Unsatisfiable
from coparse.errors import CoparseError

GRID = np.arange(9).reshape(3, 3)


def pose(faces, inside, outside, topology, seed=0):
    cells = Cells.of(faces)
    costs = cells.lengths * np.random.default_rng(seed).random(len(cells.lengths)) ** 2
    return Problem(cells, costs, *(np.isin(range(cells.count), each) for each in (inside, outside)), topology)


def satisfies(problem, faces, chosen):
    """Judged on pixels, with none of the cell complex."""
    if not chosen[problem.inside].all() or chosen[problem.outside].any():
        return False
    pieces, count = ndimage.label(chosen[faces])
    if count > problem.topology.pieces or len(set(pieces[problem.inside[faces]])) < count:
        return False
    return problem.topology.euler in (None, euler_number(chosen[faces], connectivity=2))


def small_map(random):
    while True:
        faces = label(random.integers(3, size=(4, 5)), background=-1, connectivity=1) - 1
        if 7 <= faces.max() <= 9:
            return faces


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("pieces", "euler"), [(1, None), (2, None), (1, 1), (1, 0), (2, 2), (2, 1)])
def test_the_least_ratio_is_that_of_enumeration(pieces, euler, seed):
    random = np.random.default_rng(seed)
    faces = small_map(random) if seed % 2 else GRID
    marked = random.permutation(faces.max() + 1)
    problem = pose(faces, marked[: 2 + seed % 3 // 2], marked[3 : 4 + seed % 2], Topology(pieces, euler), seed)
    every = map(np.array, product([False, True], repeat=len(marked)))
    ratios = [problem.ratio(chosen) for chosen in every if satisfies(problem, faces, chosen)]
    if not ratios:
        with pytest.raises(Unsatisfiable):
            minimise_ratio(problem, problem.inside, 60)
        return
    chosen, optimal = minimise_ratio(problem, problem.inside, 60)
    assert optimal
    assert satisfies(problem, faces, chosen)
    assert problem.ratio(chosen) == pytest.approx(min(ratios), abs=1e-5)


def test_a_ring_and_an_island_have_characteristic_one_but_are_not_one_piece():
    faces = np.arange(15).reshape(3, 5)
    both = np.isin(range(15), [0, 1, 2, 5, 7, 10, 11, 12, 9])
    cells = Cells.of(faces)
    problem = Problem(cells, 1.0 * ~cells.boundary(both), *np.eye(15, dtype=bool)[[0, 3]], Topology(1, 1))
    assert (cells.euler(both), problem.ratio(both)) == (1, 0)
    assert satisfies(problem, faces, minimise_ratio(problem, both, 60)[0])


def test_with_no_time_the_guess_is_mended():
    problem = pose(GRID, [0, 2], [1], Topology(1, 1))
    chosen, optimal = minimise_ratio(problem, problem.inside, 0)
    assert satisfies(problem, GRID, chosen)
    assert not optimal


def test_the_best_so_far_outlives_a_solve_that_runs_out_of_time(monkeypatch):
    problem = pose(GRID, [4], [], Topology(1, None))
    better = min((np.isin(range(9), [4, other]) for other in (1, 3, 5, 7)), key=problem.ratio)
    assert problem.ratio(better) < problem.ratio(problem.inside)
    answers = iter([(better, False), (None, False)])
    monkeypatch.setattr(Program, "solve", lambda *_: next(answers))
    chosen, optimal = minimise_ratio(problem, problem.inside, 60)
    assert (chosen.tolist(), optimal) == (better.tolist(), False)


def test_no_answer_in_time_is_not_called_impossible():
    problem = pose(GRID, [0], [4], Topology(1, 0))
    with pytest.raises(CoparseError, match="Raise seconds="):
        minimise_ratio(problem, problem.inside, 0)
