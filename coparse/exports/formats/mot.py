"""MOTChallenge: a folder for each video, with its frames numbered from 1 and a row for each object on each."""

from collections.abc import Iterable
from itertools import chain, groupby
from pathlib import Path

from coparse.annotations.cvat import flat_name
from coparse.exports.formats.item import Item, Rules
from coparse.results.tables import write_table


def image_path(item: Item) -> Path:
    return _sequence(item) / "img1" / f"{item.number:06d}.jpg"


def write(folder: Path, items: Iterable[Item], rules: Rules) -> None:
    for sequence, frames in groupby(items, _sequence):
        first = next(frames)
        _write_sequence(folder / sequence, first, chain([first], frames), rules)  # noqa: B031


def _sequence(item: Item) -> Path:
    return Path(item.subset or "train", flat_name(item.video))


def _write_sequence(folder: Path, first: Item, items: Iterable[Item], rules: Rules) -> None:
    legend, sources = rules.legend, []
    classes = {label: at for at, label in enumerate(legend.ids, start=1)}
    (folder / "gt").mkdir(parents=True)
    (folder / "gt/labels.txt").write_text("".join(f"{legend.names[label]}\n" for label in classes), encoding="utf-8")
    with (folder / "gt/gt.txt").open("w") as table:
        for item in items:
            sources.append((item.number, item.video, item.frame.name, round(item.frame.time, 4)))
            for each in item.frame.objects:
                x0, y0, x1, y1 = each.box
                considered = int(rules.trusts(each))
                row = item.number, each.id, x0, y0, x1 - x0, y1 - y0, considered, classes[each.label], 1
                print(*row, sep=",", file=table)
    write_table(folder / "frames.csv", ("number", "video", "frame", "time"), sources)
    seconds, (height, width) = item.frame.time - first.frame.time, first.mask.shape
    rate = max(round((len(sources) - 1) / seconds), 1) if seconds > 0 else 1  # readers take only whole numbers
    info = {"name": folder.name, "imDir": "img1", "frameRate": rate, "seqLength": len(sources)}
    info |= {"imWidth": width, "imHeight": height, "imExt": ".jpg"}
    lines = "".join(f"{key}={value}\n" for key, value in info.items())
    (folder / "seqinfo.ini").write_text(f"[Sequence]\n{lines}", encoding="utf-8")
