import pickle

import pytest

from coparse.annotations.hints import Hint
from coparse.annotations.legend import Legend
from coparse.datasets.own import gather
from coparse.errors import CoparseError, VideoError
from coparse.networks.vocabulary import CANDIDATES
from tests.clips import scene, write_clip, write_frames

PIXELS = scene()[0]


@pytest.fixture
def lay(tmp_path, monkeypatch):
    """Make empty files under clips/, since gathering reads none, and a tag table with the given rows."""
    monkeypatch.chdir(tmp_path)

    def make(*names, rows=""):
        for name in names:
            (tmp_path / "clips" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "clips" / name).touch()
        (tmp_path / "tags.csv").write_text(f"video,tags\n{rows}", encoding="utf-8")

    return make


def named(collection):
    return {video: sorted(collection.legend.names[at] for at in ids) for video, ids in collection.tags.items()}


def names(collection):
    return [video.name for video in collection.videos]


def test_files_frame_folders_and_stills_are_found_and_litter_is_not(lay):
    lay("a/clip.mp4", "b/clip.MOV", "b/photo.JPG", "2024/1.png", "2024/2.png", "still.png", "海 (1), v1.2.mkv")
    lay("._a.mp4", "__MACOSX/a.mp4", ".git/a.png", "Thumbs.db", "notes.txt", "out/run.json", "out/overlay.mp4")
    collection = pickle.loads(pickle.dumps(gather("clips", ["sky", "Water"])))
    assert names(collection) == ["2024", "a/clip", "b/clip", "b/photo", "still", "海 (1), v1.2"]
    assert named(collection) == {name: ["Water", "sky"] for name in names(collection)}


def test_a_file_a_list_a_mapping_and_the_home_folder(lay, tmp_path, monkeypatch):
    lay("a/clip.mp4", "b/clip.mp4", "b/frames/1.png")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert names(gather("~/clips/a/clip.mp4", "sky")) == ["clip"]
    assert names(gather(["clips/a/clip.mp4", "clips/b/frames"], "sky")) == ["a/clip", "b/frames"]
    collection = gather({"one": PIXELS, "two": "clips/b/frames"}, {"one": ["sky"], "two": "sea, sky"})
    assert named(collection) == {"one": ["sky"], "two": ["sea", "sky"]}


def test_a_name_that_is_not_utf8_is_kept():
    assert named(gather({"caf\udce9": PIXELS}, ["sky"])) == {"caf\udce9": ["sky"]}


def test_a_link_back_to_a_parent_is_not_followed(lay, tmp_path):
    lay("a/clip.mp4")
    (tmp_path / "clips" / "a" / "loop").symlink_to(tmp_path / "clips")
    assert names(gather("clips", ["sky"])) == ["a/clip"]


@pytest.mark.parametrize("other", ["clip.mov", "clip/1.png", "CLIP.avi"])
def test_videos_that_would_share_masks_are_refused_by_name(lay, other):
    lay("clip.mp4", other)
    with pytest.raises(CoparseError, match=r"clip\.mp4.* would both be named"):
        gather("clips", ["sky"])


@pytest.mark.parametrize("name", ["../x", "/x", "", "a\\b", "C:/x"])
def test_a_name_cannot_leave_the_run_folder(name):
    with pytest.raises(CoparseError, match="cannot name a video"):
        gather({name: PIXELS}, ["sky"])


@pytest.mark.parametrize(
    "row",
    ["a/duck.v2", "a/duck.v2.mp4", "A\\Duck.v2.MP4", "duck.v2", "./clips/a/duck.v2.mp4", "D:\\old\\a\\duck.v2.mp4"],
)
def test_ways_to_name_a_video(lay, row):
    lay("a/duck.v2.mp4", "cafe\u0301.mp4", rows=f"{row},Sky\ncafé, sky \n")
    assert named(gather("clips", "tags.csv")) == {"a/duck.v2": ["sky"], "cafe\u0301": ["sky"]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a/duck2.mp4,sky", r'line 2: no video named "a/duck2.mp4"\. Did you mean "a/duck_2.mp4"\?'),
        ("c/duck_2.mp4,sky", "no video named"),
        ("a/duck_2.mov,sky", "no video named"),
        ("duck_2,sky", 'could be "a/duck_2" or "b/duck_2"'),
        ("a/duck_2,sky", 'tags.csv: has no row for "b/duck_2"'),
        ("a/duck_2,sky\na/duck_2,-", 'line 3: "a/duck_2" has both "-" and other tags'),
        ("a/duck_2,Unlabelled", "is the name of id 0"),
        ("a/duck_2," + ",".join(map(str, range(255))), "255 labels"),
    ],
)
def test_nothing_is_dropped_silently(lay, rows, message):
    lay("a/duck_2.mp4", "b/duck_2.mp4", rows=rows)
    with pytest.raises(CoparseError, match=message):
        gather("clips", "tags.csv")


def test_missing_things_are_named(lay, tmp_path):
    lay("a.mp4")
    (tmp_path / "nothing").mkdir()
    for videos, tags, message in [
        ("clip", ["sky"], 'Did you mean "clips"'),
        ("nothing", ["sky"], "holds no videos"),
        ("clips", "tags.cvs", 'Did you mean "tags.csv"'),
        ("clips", "folders", '"a" is in no folder'),
    ]:
        with pytest.raises(CoparseError, match=message):
            gather(videos, tags)


def test_one_file_can_be_run_with_its_folder_s_table(lay):
    lay("a.mp4", "b.mp4", rows="a,sky\nb,sea\n")
    assert named(gather("clips/a.mp4", "tags.csv")) == {"a": ["sky"]}
    lay(rows="a,sky\nc,sea\n")
    with pytest.raises(CoparseError, match='no video named "c"'):
        gather("clips/a.mp4", "tags.csv")


def test_a_file_in_a_subfolder_can_be_run_with_the_whole_table(lay):
    lay("a/x.mp4", "b/y.mp4", "top.mp4", "b/f/1.png", rows="a/x.mp4,sky\nb\\y.mp4,sea\nb/y,sea\ntop,sea\nb/f,sea\n")
    assert named(gather("clips/a/x.mp4", "tags.csv")) == {"x": ["sky"]}
    assert named(gather(["clips/a/x.mp4", "clips/b/f"], "tags.csv")) == {"a/x": ["sky"], "b/f": ["sea"]}
    for row in ("a/xx.mp4", "y.mp4"):
        lay(rows=f"a/x,sky\n{row},sea\n")
        with pytest.raises(CoparseError, match=f'no video named "{row}".*write its folder too'):
            gather("clips/a/x.mp4", "tags.csv")
    lay(rows="b/f/1.png,sky\n")
    with pytest.raises(CoparseError, match="stills=true"):
        gather(["clips/b/f"], "tags.csv")


@pytest.mark.parametrize("word", ["none", "N/A"])
def test_a_lone_placeholder_stays_a_label_but_is_pointed_out(lay, capsys, word):
    lay("a.mp4", "b.mp4", rows=f"a,sky\nb,{word}\n")
    assert named(gather("clips", "tags.csv"))["b"] == [word]
    assert f'line 3: "{word}" is taken as a label' in capsys.readouterr().err
    gather("clips", "tags.csv", labels=Legend.from_names(["sky", word]))
    gather("clips", ["sky", word])
    assert not capsys.readouterr().err


def test_markers_for_empty_and_unknown_videos(lay):
    lay("a.mp4", "b.mp4", "c.mp4", rows="a,none\nb,-\nc,?\n")
    assert named(gather("clips", "tags.csv")) == {"a": ["none"], "b": []}
    assert named(gather("clips", {"a": "sky", "b": [], "c": "?"})) == {"a": ["sky"], "b": []}
    with pytest.raises(CoparseError, match='"b" is marked as empty'):
        gather("clips", "tags.csv", complete=True)


def test_stills_and_tags_from_folders(lay):
    lay("red_deer/IMG_1.JPG", "red_deer/IMG_2.JPG", "-/IMG_1.JPG", rows="red_deer/IMG_1.JPG,deer\n")
    assert named(gather("clips", "folders")) == {"-": [], "red_deer": ["red deer"]}
    tags = named(gather("clips", "folders", stills=True))
    assert tags == {"-/IMG_1": [], "red_deer/IMG_1": ["red deer"], "red_deer/IMG_2": ["red deer"]}
    with pytest.raises(CoparseError, match="stills=true"):
        gather("clips", "tags.csv")


def test_a_folder_of_images_is_one_video_if_its_tags_say_so(lay):
    lay("1.png", "2.png", rows="clips,sky\n")
    assert names(gather("clips", ["sky"])) == ["1", "2"]
    assert names(gather("clips", "tags.csv")) == ["clips"]


def test_a_legend_fixes_ids_and_refuses_other_tags(lay, tmp_path):
    lay("a.mp4", rows="a,sea\n")
    (tmp_path / "legend.csv").write_text("id,name,aliases\n9,water,sea\n4,sky,\n")
    assert gather("clips", "tags.csv", labels="legend.csv").tags == {"a": {9}}
    with pytest.raises(CoparseError, match=r'"skye" is not in legend.csv. Did you mean "sky"'):
        gather("clips", ["skye"], labels="legend.csv")
    with pytest.raises(CoparseError, match='must give "sky" the id 1'):
        gather("clips", None, labels="legend.csv", known=Legend.from_names(["sky"]))


def test_a_model_keeps_its_ids_and_needs_no_tags(lay):
    lay("a.mp4", "b.mp4", rows="a,bird,water\n")
    known = Legend.from_names(["sky", "water"])
    collection = gather("clips", "tags.csv", known=known)
    assert (collection.legend.names[1:], collection.tags) == (("sky", "water", "bird"), {"a": {2, 3}})
    assert gather("clips", None, known=known).tags == {}


def test_an_unreadable_video_is_left_to_fail_alone(lay, tmp_path):
    lay("bad.mp4")
    write_clip(tmp_path / "clips" / "good.mp4")
    for name in ("bad", "good"):
        write_frames(tmp_path / "clips" / "truth" / name, scene()[1])
    bad, good = gather("clips", ["ball", "grass", "sky"], truth="clips/truth", hints="clips/truth").videos
    assert len(list(good.frames())) == 6
    with pytest.raises(VideoError, match=r"bad\.mp4"):
        list(bad.frames())


def test_labels_alone_leave_every_video_untagged(lay, tmp_path):
    lay("a.mp4", "b.mp4")
    (tmp_path / "legend.csv").write_text("name\nperson\nhorse\n007\n")
    for labels in (["person", "horse", "007"], ("unlabelled", "person", " horse", "Person", "007"), "legend.csv"):
        collection = gather("clips", None, labels=labels)
        assert (collection.legend.names[1:], collection.tags) == (("person", "horse", "007"), {})
    for labels in ([], [["a"]], 3):
        with pytest.raises(CoparseError, match=r"^labels= "):
            gather("clips", None, labels=labels)
    with pytest.raises(CoparseError, match='"cow" is not in the legend'):
        gather("clips", ["cow"], labels=["horse"])


def test_a_hint_does_not_shut_the_other_labels_out_of_an_untagged_video():
    hints = {"a": [Hint.from_array(0, 2, scene()[1][0] == 1)]}
    assert gather({"a": PIXELS}, None, labels=["person", "horse"], hints=hints).tags == {}


@pytest.mark.parametrize("tags", [None, "?"])
def test_with_nothing_at_all_common_words_are_the_labels(lay, tags):
    lay("a.mp4")
    collection = gather("clips", tags)
    assert (sorted(collection.legend.names[1:]), collection.tags) == (sorted(CANDIDATES), {})


def test_a_name_too_long_for_a_folder_is_refused():
    with pytest.raises(CoparseError, match="over 255 bytes"):
        gather({"a" * 256: PIXELS}, ["sky"])
