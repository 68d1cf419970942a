import numpy as np

from coparse.objects.linking import Tracklet, link


def tracklet(first, last, left=0.1, look=0):
    return Tracklet(first, last, np.array([[left, 0.1, left + 0.1, 0.2]] * 2), np.eye(2)[look])


def test_look_alikes_keep_their_ids_from_span_to_span_by_their_places():
    earlier, later = [tracklet(0, 127), tracklet(0, 127, 0.25)], [tracklet(127, 200, 0.25), tracklet(127, 200)]
    assert list(link([(False, earlier), (True, later)])) == [[1, 2], [2, 1]]


def test_no_id_crosses_a_cut():
    assert list(link([(False, [tracklet(0, 9)]), (False, [tracklet(10, 19)])])) == [[1], [2]]


def test_an_object_that_was_hidden_is_known_again_only_if_it_is_alike_near_and_not_long_gone():
    def ids(later):
        return next(link([(False, [tracklet(0, 9), later])]))

    assert ids(tracklet(15, 20, 0.25)) == [1, 1]
    assert ids(tracklet(15, 20, 0.25, look=1)) == ids(tracklet(11, 20, 0.8)) == ids(tracklet(120, 125)) == [1, 2]


def test_two_that_are_in_view_together_are_never_one():
    assert (
        next(link([(False, [tracklet(0, 9), tracklet(12, 30), tracklet(12, 30, 0.15), tracklet(20, 30)])])).count(1)
        == 2
    )
