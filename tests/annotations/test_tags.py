import json

import openpyxl
import pytest

from coparse.annotations.tags import read_tags
from coparse.errors import CoparseError

CLEAN = {"a.mp4": ["sky", "red kayak"], "b.mp4": ["sky"]}
ODD = ["no", "on", "007", "null", "NA", "1.50", "éléphant", "<b>x</b>", "=1+1", "${x}", "a:b", "../x", "none"]


def read(path, content=None, **columns):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    tags = {}
    for entry in read_tags(path, **columns):
        tags.setdefault(entry.video, []).extend(entry.tags)
    return tags


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".csv", 'video,tags\na.mp4,"sky, red kayak"\nb.mp4,sky\n'),
        (".csv", "\ufeffVideo;TAGS\r\na.mp4;sky, red kayak\r\n;\r\n\r\nb.mp4;sky\r\n"),
        (".tsv", "video\ttags\ra.mp4\tsky; red kayak\rb.mp4\tsky"),
        (".csv", "sep=,\nMy clips, 2024\n\nvideo,tags\na.mp4,sky,red kayak\nb.mp4,sky,,\n"),
        (".csv", "video,tag\na.mp4,sky\nb.mp4,sky\nvideo,tag\na.mp4,red kayak\n"),
        (".csv", "video,Tag 1,Tag 2,notes\na.mp4,sky,red kayak,lovely\nb.mp4,sky,,dull\n"),
        (".csv", "video,tags,,notes\na.mp4,sky,red kayak,lovely\nb.mp4,sky,,dull\n"),
        (".csv", ",tags,video\n0,\"['sky', 'red kayak']\",a.mp4\n1,['sky'],b.mp4\n"),
        (".csv", ' video , tags \n a.mp4 , "sky, red\xa0 kayak," \nb.mp4,\u201csky\u201d\n'),
        (".csv", 'video,tags\na.mp4,"sky\nred kayak"\nb.mp4,sky\n'),
        (".csv", "video, tags, notes\na.mp4, sky; red kayak, lovely\nb.mp4, sky, dull\n"),
        (".csv", 'video,tags,notes\na.mp4,"sky, red kayak", lovely\nb.mp4,sky,dull\n'),
        (".csv", "video,sky,red kayak,water\na.mp4,1,1,0\nb.mp4,1.00e+00,0,0\n"),
        (".csv", "Videos\n;video;sky;red kayak;fps;notes\n0;a.mp4;x;TRUE;25;lovely\n1;b.mp4;1,0;;30;\n"),
        (".csv", "video,tags_sky,tags_red kayak\na.mp4,True,True\nb.mp4,True,False\n"),
        (".json", '[{"video": "a.mp4", "tags": {"choices": ["sky", "red kayak"]}}, {"video": "b.mp4", "tags": "sky"}]'),
        (".yaml", "a.mp4: [sky, ~, red kayak]\nb.mp4: sky\n"),
        (".yaml", "a.mp4: [sky, red kayak]\nb.mp4: sky\n"),
        (".yml", "a.mp4:\n- sky\nb.mp4: sky\na.mp4: red kayak\n"),
        (".json", '\ufeff{\n\t"a.mp4": "sky, red kayak",\n\t"b.mp4": ["sky"]}'),
        (".json", '[{"Video": "a.mp4", "tags": ["sky", "red kayak"]}, {"video": "b.mp4", "tags": "sky", "n": 1}]'),
    ],
)
def test_every_form_gives_the_clean_result(tmp_path, suffix, text):
    assert read(tmp_path / f"tags{suffix}", text) == CLEAN


@pytest.mark.parametrize(
    "cell",
    [
        "['sky' 'red kayak']",
        "['sky'\n 'red kayak']",
        "{'sky', 'red kayak'}",
        "('sky', 'red kayak')",
        '["sky", "red\\u0020kayak"]',
        "[np.str_('sky'), np.str_('red kayak')]",
        "array(['sky', 'red kayak'], dtype='<U9')",
        'c("sky", "red kayak")',
        '{sky,"red kayak"}',
        '{"choices": ["sky", "red kayak"]}',
        "sky\uff1bred kayak",
        "sky\u060c red kayak",
    ],
)
def test_lists_as_programs_print_them(tmp_path, cell):
    quoted = cell.replace('"', '""')
    assert read(tmp_path / "a.csv", f'video,tags\na,"{quoted}"') == {"a": ["sky", "red kayak"]}


def test_brackets_and_quotes_within_a_tag_stay(tmp_path):
    tags = ["bat (animal, flying)", 'cow "Bella"', "bird's nest", "c", "list"]
    assert read(tmp_path / "a.json", json.dumps({"a": ", ".join(tags), "b": str(tags)})) == {"a": tags, "b": tags}


def test_numbered_columns_of_ones_and_zeros_are_labels(tmp_path):
    text = "video,tag_1,tag_2,tag_3\na,1,1,0\nb,0,0,0\n"
    assert read(tmp_path / "a.csv", text) == {"a": ["tag_1", "tag_2"], "b": ["-"]}
    assert read(tmp_path / "a.csv", "video,tag_1,tag_2\na,1,7\nb,0,\n") == {"a": ["1", "7"], "b": ["0"]}


@pytest.mark.parametrize(
    ("rows", "noted"),
    [("a,cow,grass", True), ('a,cow,grass\nb,"sky, grass",', True), ('a,cow,dull\nb,"sky, grass",', False)],
)
def test_a_note_that_could_be_a_tag_is_pointed_out(tmp_path, capsys, rows, noted):
    assert read(tmp_path / "a.csv", f"video,tags,notes\n{rows}")["a"] == ["cow"]
    assert ("may have spilled" in " ".join("".join(capsys.readouterr()).split())) == noted


def test_tags_stay_text(tmp_path):
    assert read(tmp_path / "a.csv", "video,tags\n007," + ",".join(ODD)) == {"007": ODD}
    assert read(tmp_path / "a.yaml", "007:\n" + "".join(f"- {tag}\n" for tag in ODD)) == {"007": ODD}
    assert read(tmp_path / "a.json", json.dumps({"007": [*ODD, 12]})) == {"007": [*ODD, "12"]}


def test_a_workbook_is_read_as_it_shows(tmp_path):
    rows = [["Trip"], [], [None, "Clip", "What"], [None, 7, "sky", "red kayak"], [None, 2024.0, 12]]
    book = workbook(tmp_path / "tags.xlsx", notes=[["hello"]], clips=rows)
    book["clips"]["B4"].number_format = "000"
    book.save(tmp_path / "tags.xlsx")
    tags = read(tmp_path / "tags.xlsx", video_column="clip", tags_column="what")
    assert tags == {"007": ["sky", "red kayak"], "2024": ["12"]}


def test_two_tables_in_a_workbook_are_ambiguous(tmp_path):
    workbook(tmp_path / "tags.xlsx", old=[["video", "tags"]], new=[["video", "tags"]])
    with pytest.raises(CoparseError, match='"old" and "new"'):
        read(tmp_path / "tags.xlsx")


def test_a_numbered_column_can_be_chosen_alone(tmp_path):
    assert read(tmp_path / "a.csv", "video,tags1,tags2\na,sky,sea\n", tags_column="tags2") == {"a": ["sea"]}


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        (".csv", "video,tags\na,éléphant".encode("cp1252"), "is not UTF-8"),
        (".csv", "video,tags\na,sky".encode("utf-16"), "is not UTF-8"),
        (".csv", "", 'no row has the headings "video" and "tags"'),
        (".csv", "clip,what\na,sky", "video_column="),
        (".csv", "video,tags\na,sky\n\nb, \n", 'line 4: "b" has no tags'),
        (".csv", "video,tags\n,sky\n", "line 2: has tags but no video"),
        (".csv", 'video,tags\na,"sky, sea\nb,sky\n', "line 2: a quote"),
        (".csv", 'video,tags\na,"sky, sea\nb,"sky, sea"\n', "line 2: a quote"),
        (".csv", "video,tags,notes\na,sky,sea,lovely\n", "line 2: has more cells than the header"),
        (".csv", "video,tags,notes\na,cow, grass\n", 'line 2: "grass" is under "notes", but may have spilled'),
        (".csv", "video,tags\na,{cow, grass\n", "line 2: .* stray bracket"),
        (".tsv", 'video\ttags\na\t{"text": "cow"}\n', "line 2: .* stray bracket"),
        (".csv", "video,cow,grass\na,1,1\nb,2,1\n", 'line 3: has "2" under "cow"'),
        (".csv", "video,cow,grass\na,1,1\nb,,\n", 'line 3: "b" has no tags'),
        (".csv", "video,animals,checked\na,cow,1\n", '"cow" under "animals".*tags_column='),
        (".csv", "video,label\na,1\nb,0\n", "tags_column="),
        (".yaml", "a: ~", '"a" has no tags'),
        (".yaml", "a:\nb: sky", '"a" has no tags'),
        (".yaml", "a: [sky\nb: sea", "line 2: is not valid YAML"),
        (".yaml", "videos:\n  a: [sky]", "nested"),
        (".yaml", "- sky", "must map each video"),
        (".json", '{"a": null}', '"a" has no tags'),
        (".json", '{"a": ["sky",]}', "line 1: is not valid JSON"),
        (".xlsx", "video,tags", "not a whole .xlsx"),
        (".xls", "", "Save it as .xlsx"),
    ],
)
def test_faults_name_the_file_and_the_cause(tmp_path, suffix, content, message):
    with pytest.raises(CoparseError, match=f"tags{suffix}.*{message}"):
        read(tmp_path / f"tags{suffix}", content)


def test_a_huge_table_is_refused_unread(tmp_path):
    with (tmp_path / "tags.csv").open("wb") as file:
        file.truncate(65 << 20)
    with pytest.raises(CoparseError, match="over the limit of 64 MB"):
        read(tmp_path / "tags.csv")
