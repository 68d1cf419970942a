import csv
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image

import coparse
from coparse.cli.main import main
from coparse.exports.cover.checking import Checker
from coparse.exports.cover.survey import Point, Survey
from coparse.exports.cover.table import PointTable
from tests.exports.cover.plots import run_of, stripes
from tests.exports.render import walks

TRUE = {"a": 10, "b": 20, "c": 60}


@pytest.fixture
def run(here):
    return run_of(here / "run", {name: [stripes(ball + 3)] * (13 if name == "a" else 1) for name, ball in TRUE.items()})


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_points_are_drawn_checked_elsewhere_and_estimated_by_group(run, here, monkeypatch, capsys):
    coparse.cover(run, "points.csv", draw=100)
    first = rows(here / "points.csv")
    coparse.cover(run, "points.csv", draw=300)
    drawn = rows(here / "points.csv")
    assert drawn[:100] == first and len(drawn) == 300
    with (here / "points.csv").open("w", newline="") as file:  # as a spreadsheet saves it
        labels = ("Ball" if int(row["x"]) < TRUE[row["video"]] else "grass" for row in drawn)
        cells = ([row["video"], int(row["frame"]), row["x"], row["y"], next(labels)] for row in drawn)
        csv.writer(file, delimiter=";").writerows([list(first[0]), *cells])
    (here / "tags.csv").write_text("video,tags,Site\na.mp4,ball,=North\nb,ball,=north\nc,ball,South\nd,ball,West\n")
    options = ["run=run", "points=points.csv", "group=site", "tags=tags.csv", "out=out"]
    monkeypatch.setattr(sys, "argv", ["coparse", "cover", *options])
    main()
    balls = [row for row in rows(here / "out/estimates.csv") if row["label"] == "ball"]
    assert [(row["group"], row["videos"]) for row in balls] == [("", "3"), ("'=North", "2"), ("South", "1")]
    for row, true in zip(balls, (0.3, 0.15, 0.6), strict=True):
        assert true - 0.06 < float(row["low"]) < float(row["cover"]) < float(row["high"]) < true + 0.06
        assert float(row["masks"]) == pytest.approx(true + 0.03)
    assert "33.00%" in capsys.readouterr().out and Image.open(here / "out/estimates.png").width > 500
    with pytest.raises(coparse.CoparseError, match="never overwrites"):
        coparse.cover(run, "points.csv", "out")


def test_another_tools_table_is_read_and_extended_in_its_own_columns(run, here):
    (path := here / "points.csv").write_text(
        "Name;Note;Frame;Row;Column;Label\na.mp4;x;12;7,5;100;background\nb;;;1;2;?"
    )
    checker = Checker(run, path)
    assert checker.answers == {Point("a", 12, 99, 7): 0, Point("b", 0, 2, 1): None}
    checker.record(point := checker.next(), 1)
    assert path.read_text().splitlines()[-1] == f"{point.video};;{point.frame:06d};{point.y};{point.x};ball"
    assert Checker(run, path).answers == checker.answers


def test_a_faulty_table_is_refused_by_its_line(run, here):
    for line, message in [
        ("d,0,1,1,ball", 'line 2: the run has no masks for "d"'),
        ("a,13,1,1,ball", 'no mask for frame "13"'),
        ("a,,1,1,ball", 'no mask for frame ""'),
        ("b,,101,1,ball", "outside"),
        ("b,,-1,1,ball", "Give pixels"),
        ("b,,1.234,1,ball", "Give pixels"),
        ("b,,0.5,0.25,ball", "fractions of the frame"),
        ("b,,1,1,bal", 'Did you mean "ball"'),
    ]:
        (here / "points.csv").write_text(f"video,frame,x,y,label\n{line}\n")
        with pytest.raises(coparse.CoparseError, match=message):
            PointTable(Survey(run), here / "points.csv")


def test_a_video_without_a_group_or_a_run_without_points_is_refused(run, here):
    (here / "tags.csv").write_text("video,site\na,North\nb,\nc,South\n")
    with pytest.raises(coparse.CoparseError, match='no "site" for "b"'):
        coparse.cover(run, group="site", tags="tags.csv")
    with pytest.raises(coparse.CoparseError, match="no checked points"):
        coparse.cover(run)


def test_counts_and_capture_times_need_no_points(here):
    (pixels, true), exif = walks.walk(1), Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:17 04:31:09"
    Image.fromarray(pixels[0]).save(here / "a.jpg", exif=exif)
    assert coparse.cover(walks.run_of(here / "run", here / "a.jpg", true), out="out") == []
    assert (here / "out/videos.csv").read_text().splitlines()[1:] == [
        "a,,2024-05-17 04:31:09,1,dog,0,,",
        f"a,,2024-05-17 04:31:09,1,person,{np.mean(true > 0)},2,2",
    ]
