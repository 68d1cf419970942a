import csv
import itertools

import numpy as np
import pytest
from PIL import Image

from coparse.report.sweep import plot_sweep, summarise_sweep
from tests.clips import scene
from tests.results.runs import LEGEND, ArrayTruth, make_run


def test_table_and_plot(tmp_path, capsys):
    runs = []
    for job, (lam, n) in enumerate(itertools.product((2, 0.5), (5, 10))):
        truth = ArrayTruth(LEGEND.names, {"a": np.roll(scene()[1], job, axis=2)})
        settings = {"select": {"lam": lam, "n": n, "sigma": 1}, "seed": 0, "out": f"runs/{job}"}
        runs.append(make_run(tmp_path / str(job), settings=settings, truth=truth))
    rows = summarise_sweep(tmp_path, [run.path for run in runs])
    table = list(csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines()))
    assert ",".join(table[0]) == "job,select.lam,select.n,mIoU,aveAcc,pixelAcc,mAP,aveAccWithVoid,confidence"
    assert [float(row["mIoU"]) for row in table] == [run.metrics["mIoU"] for run in runs]
    assert f"{runs[3].metrics['mIoU']:.2f}" in capsys.readouterr().out
    assert Image.open(tmp_path / "sweep.png").width > 600

    by_lam, by_n = plot_sweep(rows, ["select.lam", "select.n"], "mIoU").axes
    assert (by_lam.get_xlabel(), by_n.get_xlabel()) == ("λ (select.lam)", "N (select.n)")
    assert by_lam.lines[0].get_label() == "N = 5"
    assert by_lam.lines[0].get_xydata().tolist() == [[0.5, rows[2]["mIoU"]], [2, 100]]


def test_without_truth_and_with_text_settings(tmp_path, capsys):
    settings = [{"tags": r"=$\nope$ [b]"}, {"tags": ["a", "b"], "extra": {"k": None}}]
    runs = [make_run(tmp_path / str(i), settings=settings[i], sureness={"a": 102 * (i + 1)}) for i in range(2)]
    assert [row["confidence"] for row in summarise_sweep(tmp_path, runs)] == pytest.approx([0.4, 0.8])
    assert (tmp_path / "sweep.csv").read_text().splitlines()[:2] == ["job,tags,confidence", r"0,'=$\nope$ [b],0.4"]
    assert r"=$\nope$ [b]" in capsys.readouterr().out


def test_only_an_earlier_sweeps_own_table_is_replaced(tmp_path):
    runs = [make_run(tmp_path / "0")]
    summarise_sweep(tmp_path, runs)
    summarise_sweep(tmp_path, runs)
    assert len(list(tmp_path.glob("sweep*"))) == 2
    (tmp_path / "sweep.csv").write_text("my notes")
    summarise_sweep(tmp_path, runs)
    assert (tmp_path / "sweep.csv").read_text() == "my notes" and (tmp_path / "sweep-2.csv").exists()
