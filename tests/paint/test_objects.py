import numpy as np

from coparse.objects.masks import Mask
from coparse.paint.objects import Layer, lay


def layer(box, column, number, parts=()):
    return Layer({0: Mask.of(np.array(box), np.full((8, 8), 8, np.float32))}, column, 0.8, number, parts)


def laid(*layers, below=0):
    columns = np.zeros((20, 20), np.uint8) + np.uint8(below)
    scores = 255 * np.eye(4, dtype=np.uint8)[columns[::2, ::2]]
    return lay(layers, 0, np.zeros((20, 20, 3), np.uint8), columns, scores), columns, scores


def test_a_smaller_object_lies_over_a_larger_one():
    ids, columns, scores = laid(layer([0.2, 0.2, 0.4, 0.4], 2, 7), layer([0, 0, 1, 0.5], 1, 3))
    assert [(ids[at, at], columns[at, at]) for at in (1, 5, 15)] == [(3, 1), (7, 2), (0, 0)]
    assert scores[0, 8].tolist() == [51, 204, 0, 0]


def test_a_part_shows_through_its_object_and_other_labels_do_not():
    below = np.tile(np.repeat([2, 3], 10), (20, 1))
    columns = laid(layer([0, 0, 1, 0.5], 1, 1, parts=(2,)), below=below)[1]
    assert (columns[5, 5], columns[5, 15], columns[15, 15]) == (2, 1, 3)
