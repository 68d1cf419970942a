"""coparse against what people would use in its place: SAM 2.1's tracker on video, and DETR with SAM 2.1 on pictures.

Both peers run through transformers' own pipelines, in coparse's precision. Their loading is not timed. Ours is a whole
command, from an empty cache.
"""

import shutil
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import torch
import transformers

from benchmarks import sets
from benchmarks.accuracy import action_scores, marked, mean_iou
from benchmarks.clips import DATA
from benchmarks.films import watched
from benchmarks.meter import Cost, measure, seconds_of
from benchmarks.table import parser_for, publish
from coparse.networks.detector import DETR
from coparse.networks.hub import REVISIONS
from coparse.networks.sam import SAM
from coparse.results.davis import jaccard
from coparse.results.run import Run
from coparse.system.devices import choose_dtype

DTYPE = choose_dtype("auto", torch.device("cpu"))
FILLING, TIMED = 7, 3  # frames until the tracker's memory is full, and frames that are timed after them
CLIP = "rollerblade"
TRACKED = f"J on the first frames of `{CLIP}`"
THRESHOLD = 0.7
COCO = {
    "airplane": "aeroplane",
    "motorcycle": "motorbike",
    "couch": "sofa",
    "tv": "tv monitor",
}  # VOC's names for these


def pretrained(kind: str, repo: str):
    loaded = getattr(transformers, kind).from_pretrained(repo, revision=REVISIONS[repo])
    return loaded.to(DTYPE) if isinstance(loaded, torch.nn.Module) else loaded


@torch.no_grad()
def tracker(clip: str = CLIP) -> tuple[float, float]:
    """Its seconds for a frame, and its J. It follows one object from that object's true mask on the first frame."""
    model, processor = pretrained("Sam2VideoModel", SAM), pretrained("Sam2VideoProcessor", SAM)
    collection = sets.load("action")
    frames = list(next(video for video in collection.videos if video.name == clip).frames())[: FILLING + TIMED]
    truth = [sets.truth_of("action", collection).mask(clip, frame.name, frame.index) > 0 for frame in frames]
    session = processor.init_video_session(video=[frame.pixels for frame in frames], dtype=DTYPE)
    processor.add_inputs_to_inference_session(session, frame_idx=0, obj_ids=1, input_masks=truth[0])
    masks = []

    def step(at: int) -> None:
        logits = model(inference_session=session, frame_idx=at).pred_masks
        masks.append(processor.post_process_masks([logits], [truth[0].shape])[0][0, 0].numpy())

    seconds = [seconds_of(lambda at=at: step(at)) for at in range(len(frames))]
    return fmean(seconds[FILLING:]), fmean(map(jaccard, masks[1:], truth[1:]))


def video(scratch: Path, qualities: list[str]) -> None:
    seconds, score = tracker()
    publish("SAM 2.1-tiny's tracker on one object, for each frame", {"Seconds": seconds})
    publish(TRACKED, {"The peer": score})

    def time(title: str, *options: str) -> Cost:
        cost = measure(["infer", *options, "out=run"], scratch)
        frames = sum(record.frames for record in Run.open(scratch / "run").records.values())
        publish(title, {"Seconds": cost.seconds, "Times as fast": seconds * frames / cost.seconds})
        return cost

    measure(["infer", "quality=fast", "end=0.1", "cache=warm", "out=warm"], scratch)  # numba compiles once
    for quality in qualities:
        options = f"videos={DATA / 'action/videos'}", f"tags={DATA / 'action/tags.csv'}", f"quality={quality}"
        first = time(f"`action`, `quality={quality}`", *options, f"cache={quality}").seconds
        for row, figure in action_scores(run := Run.open(scratch / "run")).items():
            publish(row, {f"`{quality}`": figure})
        if quality == "balanced":
            pairs = list(zip(run.masks[CLIP], marked("action", run, CLIP), strict=True))[1 : FILLING + TIMED]
            publish(TRACKED, {"coparse": fmean(jaccard(mask > 0, true) for mask, true in pairs)})
        table = scratch / "renamed.csv"
        table.write_text((DATA / "action/tags.csv").read_text().replace("kiteboard", "surfboard"))
        changes = {"another λ": "select.lam=2", "a new word": f"tags={table}"} if quality == "balanced" else {}
        for title, change in changes.items():
            again = measure(["infer", *options, f"cache={quality}", change, "out=run"], scratch).seconds
            publish(f"`action` again, with {title}", {"Seconds": again, "Times as fast": first / again})
    road = watched(scratch / "road.mp4", 1000, DATA / "motion/highway.mp4")
    time("A fixed camera, still for 900 of 1,000 frames", f"videos={road}", "tags=[car,road]", "cache=road")


@torch.no_grad()
def pictures(scratch: Path, step: int) -> None:
    """The peer keeps the detections whose class is one of the picture's tags, and paints smaller over larger."""
    detector, detecting = pretrained("AutoModelForObjectDetection", DETR), pretrained("AutoImageProcessor", DETR)
    sam, prompting = pretrained("Sam2Model", SAM), pretrained("Sam2Processor", SAM)
    collection, masks = sets.load(f"voc/{step}"), {}
    names = {at: COCO.get(name, name) for at, name in detector.config.id2label.items()}

    def label(name: str, pixels: np.ndarray) -> None:
        output, mask = (
            detector(**detecting(pixels, return_tensors="pt").to(DTYPE)),
            np.zeros(pixels.shape[:2], np.uint8),
        )
        (found,) = detecting.post_process_object_detection(output, THRESHOLD, [mask.shape])
        labels = [collection.legend.id_of(names[at]) for at in found["labels"].tolist()]
        if kept := [at for at, each in enumerate(labels) if each in collection.tags[name]]:
            inputs = prompting(pixels, input_boxes=[found["boxes"][kept].tolist()], return_tensors="pt").to(DTYPE)
            logits = sam(**inputs, multimask_output=False).pred_masks
            outlines = prompting.post_process_masks(logits, [mask.shape])[0][:, 0].numpy()
            for at in np.argsort(-outlines.sum(axis=(1, 2))):
                mask[outlines[at]] = labels[kept[at]]
        masks[name] = [mask]

    theirs = seconds_of(lambda: [label(each.name, each.frame(0).pixels) for each in collection.videos])
    publish("DETR and SAM 2.1 on `voc`", {"Seconds": theirs})
    (scratch / "images").mkdir()
    rows = ["video,tags"]
    for each in collection.videos:
        shutil.copy(each.path, scratch / "images")
        rows.append(f'{each.name},"{",".join(collection.legend.names[tag] for tag in collection.tags[each.name])}"')
    (scratch / "tags.csv").write_text("\n".join(rows))
    given = ["videos=images", "tags=tags.csv", f"labels={DATA / 'voc/labels.csv'}", "stills=true"]
    ours = measure(["infer", *given, "out=voc", "cache=voc-cache"], scratch).seconds
    publish("`voc`", {"Seconds": ours, "Times as fast": theirs / ours})
    scores = {"The peer": masks, "coparse": Run.open(scratch / "voc").masks}
    publish("`voc` mIoU", {name: mean_iou(each, collection) for name, each in scores.items()})


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("sections", nargs="*", default=["video", "pictures"], help="video, pictures")
    parser.add_argument("--quality", nargs="+", default=["balanced", "fast"])
    parser.add_argument("--every", type=int, default=1, help="take every n-th picture of voc")
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    with TemporaryDirectory() as scratch:
        if "video" in arguments.sections:
            video(Path(scratch), arguments.quality)
        if "pictures" in arguments.sections:
            pictures(Path(scratch), arguments.every)


if __name__ == "__main__":
    main()
