import torch

from coparse.labellers.context import context_terms


def test_a_patch_is_inside_beside_or_elsewhere_or_on_a_keyframe_without_the_object():
    cover = torch.zeros(1, 2, 1, 8)
    cover[0, 0, 0, 0] = 1

    def terms(hollow):
        return {name: term[:, 1].tolist() for name, term in context_terms(cover, [1], [1.0], 2, [hollow]).items()}

    assert terms(False) == {
        "inside": [1] + [0] * 15,
        "beside": [0, 1, 1] + [0] * 13,
        "other_frame": [0] * 8 + [1] * 8,
        "elsewhere": [0] * 3 + [1] * 5 + [0] * 8,
    }
    assert terms(True)["beside"] == [1] * 3 + [0] * 13
