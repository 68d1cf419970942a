from skimage import data

from coparse.describe.light import brighten


def test_only_a_dim_picture_is_brightened_and_black_stays_black():
    day = data.coffee()
    assert brighten(day) is day
    assert 0.6 * day.mean() < brighten(day // 5).mean() <= day.mean()
    assert not brighten(0 * day).any()
