import cv2
import numpy as np
import pytest

from coparse.networks.detector import Detection
from coparse.objects.tiles import detect_tiled


def short_sighted(picture):
    """It finds the bright squares that span over 3% of what it is shown."""
    stats = cv2.connectedComponentsWithStats(picture)[2][1:]
    boxes = [np.array([x, y, x + wide, y + tall]) / len(picture) for x, y, wide, tall, _ in stats]
    return [Detection(tuple(box), 0, 0.9) for box in boxes if box[2] - box[0] > 0.03]


def test_tiles_add_each_small_object_once_and_no_piece_of_a_large_one():
    picture = np.zeros((1000, 1000), np.uint8)
    picture[490:510, 490:510] = picture[100:400, 550:850] = 255
    assert len(short_sighted(picture)) == 1
    boxes = [each.box for each in detect_tiled(short_sighted, picture)]
    assert np.ravel(boxes) == pytest.approx([0.55, 0.1, 0.85, 0.4, 0.49, 0.49, 0.51, 0.51])
