import json
import pickle

import numpy as np
import pytest
from PIL import Image

from coparse.annotations.legend import Legend
from coparse.annotations.legend_file import read_legend
from coparse.annotations.masks import read_mask, write_mask
from coparse.errors import CoparseError

TABLE = """id,name,colour,aliases,description
0,background,#000000,,
2,water,#1e90ff,"sea, river",
7,body,,,a person
"""


def legend_from(tmp_path, text):
    (tmp_path / "legend.csv").write_text(text)
    return read_legend(tmp_path / "legend.csv")


def test_ids_follow_sorted_names_whatever_the_spelling():
    legend = Legend.from_names(
        ["Sky", " sky\u200b ", "sky\0", "Traffic  light", "e\u0301le\u0301phant", "éléphant", "NA"]
    )
    assert legend.names == ("unlabelled", "NA", "sky", "Traffic light", "éléphant")
    assert [legend.id_of(text) for text in ("SKY", "traffic light ", "na", "sea")] == [2, 3, 1, None]


def test_extending_keeps_ids_and_colours():
    old = Legend.from_names(["sky", "water"])
    new = old.extended(["bird", "Sky"])
    assert new.names == ("unlabelled", "sky", "water", "bird")
    assert (new.colours[:3] == old.colours).all()


def test_254_labels_have_distinct_legible_colours_and_255_are_refused():
    names = [f"tag {number}" for number in range(255)]
    colours = Legend.from_names(names[:254]).colours
    assert len(np.unique(colours, axis=0)) == 255
    assert not colours[0].any() and colours[1:].max(axis=1).min() > 100 and colours.min(axis=1).max() < 255
    with pytest.raises(CoparseError, match="255 labels, but a mask holds 254"):
        Legend.from_names(names)


def test_a_table_fixes_ids_colours_aliases_and_descriptions(tmp_path):
    legend = legend_from(tmp_path, TABLE)
    assert (legend.ids, legend.names[2], legend.names[7], len(set(legend.names))) == ((2, 7), "water", "body", 8)
    assert (legend.id_of("River"), legend.id_of(legend.names[1])) == (2, None)
    assert (legend.descriptions[2], legend.descriptions[7]) == ("water", "a person")
    assert legend.colours[2].tolist() == [30, 144, 255]
    assert len(np.unique(legend.colours, axis=0)) == 8
    (tmp_path / "labels.json").write_text(json.dumps(legend.record()))
    assert read_legend(tmp_path / "labels.json") == pickle.loads(pickle.dumps(legend)) == legend
    assert read_legend(tmp_path / "labels.json").ids == (2, 7)


@pytest.mark.parametrize(
    "text",
    [
        "Name;Color\nwater;30,144,255\nbody;red\n",
        "id,name,r,g,b\n0,void,0,0,0\n1.0,water,30,144,255\n2,body,255,0,0\n",
        'name,colour\nbackground,black\nwater,"(30, 144, 255)"\nbody,FF0000\n',
    ],
)
def test_ways_to_write_a_legend(tmp_path, text):
    legend = legend_from(tmp_path, text)
    assert (legend.names[1:], legend.colours[1:].tolist()) == (("water", "body"), [[30, 144, 255], [255, 0, 0]])


@pytest.mark.parametrize(
    "text",
    [
        "class_id,name,hex\n5,cow,#0000ff\n9,grass,#ff0000\n",
        "Label ID,Class Name,RGB,count\n5,cow,0 0 255,12\n9,grass,255 0 0,40\n",
        'id,name,colour\n5,cow,"0.0, 0.0, 1.0"\n9,grass,"(1.0, 0.0, 0.0, 1.0)"\n',
        "id;label;r;g;b\n5;cow;0;1,0E-03;1\n9;grass;1;0;0\n",
    ],
)
def test_other_headings_and_colours_from_0_to_1(tmp_path, text):
    legend = legend_from(tmp_path, text)
    found = {at: (legend.names[at], legend.colours[at].tolist()) for at in legend.ids}
    assert found == {5: ("cow", [0, 0, 255]), 9: ("grass", [255, 0, 0])}


def test_columns_that_change_nothing_are_passed_over(tmp_path):
    assert legend_from(tmp_path, ",no,name,notes\n0,1,cow,big\n1,2,grass,\n").names[1:] == ("cow", "grass")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("code,name\n5,cow\n9,grass\n", '"code" seems to hold ids'),
        ("name,Farbe\ncow,#0000ff\ngrass,red\n", '"Farbe" seems to hold colours'),
        ("name,colour\ncow,0 0 0.5\ngrass,255 0 0\n", "not a colour"),
        ("name,aliases,description\nwater,sea, river\n", '"river" is under "description", but may have spilled'),
    ],
)
def test_what_would_be_lost_is_named(tmp_path, text, message):
    with pytest.raises(CoparseError, match=f"legend.csv, line 2: .*{message}"):
        legend_from(tmp_path, text)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,sky", 'id 2 already belongs to "water"'),
        ("3,Sea", 'name sea already belongs to "water"'),
        ("3,sky,#1e90ff", 'already belongs to "water"'),
        ("3,sky,black", 'already belongs to "unlabelled"'),
        ("3,sky,300 0 0", "not a colour"),
        ("0,sky", "0 is unlabelled"),
        ("255,sky", "255 is void"),
        (",sky", 'has the id ""'),
        ("3,", "has no name"),
    ],
)
def test_faults_in_a_legend_name_their_line(tmp_path, row, message):
    with pytest.raises(CoparseError, match=f"legend.csv, line 5: .*{message}"):
        legend_from(tmp_path, TABLE + row)


def test_masks_keep_their_ids_under_a_full_palette(tmp_path):
    legend, mask = Legend.from_names(["sky"]), np.array([[0, 1, 255]], np.uint8)
    write_mask(tmp_path / "a.png", mask, legend)
    assert (read_mask(tmp_path / "a.png") == mask).all()
    with Image.open(tmp_path / "a.png") as image:
        assert (image.mode, len(image.getpalette())) == ("P", 768)
        assert image.convert("RGB").getpixel((1, 0)) == tuple(legend.colours[1])
