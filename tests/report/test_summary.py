from coparse.annotations.legend import Legend
from coparse.report.summary import print_scores, print_summary
from tests.clips import scene
from tests.results.runs import ArrayTruth, make_run, run_of


def test_summary(tmp_path, capsys):
    legend = Legend.from_names(["[/red]", "b", "c"])
    truth = ArrayTruth(legend.names, {"v0": scene()[1], "lost": scene()[1]})
    names = [f"v{number}" for number in range(4)]
    options = {"failed": {"lost": "lost.mp4: is empty."}, "sureness": dict.fromkeys(names, 102)}
    run = make_run(tmp_path, names, legend=legend, truth=truth, **options)
    print_summary(run, {"describe": 12.34, "paint": 2})
    text = capsys.readouterr().out
    for part in (
        "24 frames of 4 videos",
        str(tmp_path),
        "mIoU 100.00, aveAcc 100.00",
        "VC8 n/a",
        "[/red] in v0: low confidence (0.40)",
        "and 2 more",
        "describe 12.3 s, paint 2.0 s",
        "such as lost",
        "lost.mp4: is empty.",
    ):
        assert part in text
    print_scores(run.metrics, by_class=True)
    assert "[/red] 100.00 100.00 100.00" in " ".join(capsys.readouterr().out.split())


def test_the_summary_counts_objects_and_names_no_absent_label(tmp_path, capsys):
    videos = {"a": ([[[1, 1, 2]]], [[[4, 9, 0]]]), "b": ([[[1, 0, 0]]], [[[4, 0, 0]]])}
    print_summary(run_of(tmp_path, videos), {})
    text = capsys.readouterr().out
    assert "Found:   ball in 2 videos, grass in 1 video\nObjects: ball 3\n" in text and "sky" not in text
