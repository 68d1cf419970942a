import numpy as np

from coparse.objects.saliency import saliency, strongest_blob


def blob_of(kinds, objectness=0.0):
    features = np.eye(3, dtype=np.float32)[kinds]
    return strongest_blob(saliency(features, objectness * (kinds > 0)), features)


def test_what_is_unlike_the_border_is_a_blob_apart_from_an_unlike_neighbour():
    kinds = np.zeros((16, 16), int)
    kinds[4:9, 4:8], kinds[4:9, 8:12] = 1, 2
    assert any(np.array_equal(blob_of(kinds).patches, kinds == kind) for kind in (1, 2))


def test_an_object_at_the_border_is_found_by_the_classifier():
    kinds = np.zeros((16, 16), int)
    kinds[:8, :8] = 1
    assert blob_of(kinds) is None
    assert np.array_equal(blob_of(kinds, 0.9).patches, kinds == 1)


def test_a_lone_patch_is_no_blob():
    kinds = np.zeros((16, 16), int)
    kinds[8, 8] = 1
    assert blob_of(kinds) is None
