from contextlib import closing

import numpy as np
import pytest

import coparse.describe.description
import coparse.describe.spans
from coparse.annotations.hints import Hint
from coparse.datasets.own import gather
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from coparse.pipeline.stages import Pipeline
from coparse.settings import load_settings
from tests.clips import write_clip
from tests.farm import LABELS, OPTIONS, TAGS, film


@pytest.mark.parametrize("refine", [True, False])
def test_any_one_frame_is_painted_as_it_is_in_order(here, monkeypatch, refine):
    """The video has a cut, spans that continue a shot, several sections, a stroke, and frames that are skipped."""
    monkeypatch.setattr(coparse.describe.spans, "SPAN", 5)
    monkeypatch.setattr(coparse.describe.description, "SECTION_FRAMES", 10)
    films = film(("sky", "sand", "ball"), 30), film(("grass", "grass", "ball"), 12)
    pixels, ids = map(np.concatenate, zip(*films, strict=True))
    write_clip(here / "long.mp4", pixels)
    ball = LABELS.index("ball")
    collection = gather(
        {"long": here / "long.mp4"} | {name: film(tags)[0] for name, tags in TAGS.items()},
        TAGS | {"long": LABELS[1:]},
        hints={"long": [Hint.from_array(10, ball, ids[10] == ball)]},
        sampling=Sampling(stride=2),
        complete=True,
    )
    pipeline = Pipeline(collection, load_settings(**OPTIONS, cache="cache", paint={"refine": refine}))
    for video in collection.videos:
        pipeline.describer.describe(video, lambda _: None)
    learned = pipeline.labeller.learn(list(pipeline.sample(collection.videos).values()), pipeline.task).tensors
    (video,) = (video for video in collection.videos if video.name == "long")
    with closing(pipeline.paint(video, learned)) as frames:
        in_order = list(frames)
    assert len(in_order) == 21 and len(pipeline.describer.description(video).sections()) > 1
    assert len(np.unique([each.mask for each in in_order])) == 4

    painter = pipeline.painter(video, learned)
    for place in np.random.default_rng(0).permutation(len(in_order)):
        alone, expected = painter.frame(2 * int(place)), in_order[place]
        assert (alone.frame.index, alone.labels) == (expected.frame.index, expected.labels)
        assert np.array_equal(alone.mask, expected.mask) and np.array_equal(alone.scores, expected.scores)
    for index in (2, 34):  # in spans that begin a shot
        assert np.array_equal(pipeline.sketch(video, learned, index).mask, in_order[index // 2].mask)
    for index in (-2, 3, 42):
        with pytest.raises(CoparseError, match=f"Frame {index} of"):
            painter.frame(index)
