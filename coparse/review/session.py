"""An editor's state and frames, as the page reads them, and the page's actions on it."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from threading import Lock
from typing import Any

import cv2
import numpy as np

from coparse.annotations.hints import Hint
from coparse.editor.editor import Editor
from coparse.editor.edits import cropped, hint_key, is_point
from coparse.errors import CoparseError
from coparse.media.pictures import shrink
from coparse.report import data
from coparse.report.overlay import stem_of
from coparse.report.regions import card, pack_regions
from coparse.results.run import Run
from coparse.review.requests import Action, OnVideo, RemoveHint


class Session:
    def __init__(self, editor: Editor) -> None:
        self.editor, self._names, self._acting = editor, list(editor.videos), Lock()
        self._places: Callable[[Run], list[dict[str, Any]]] = lru_cache(maxsize=1)(data.places)

    def name(self, video: int) -> str:
        if not 0 <= video < len(self._names):
            raise CoparseError(f"The run has no video number {video}. Load the page again.")
        return self._names[video]

    def summary(self) -> dict[str, Any]:
        run, examples = self.editor.run, {}
        with suppress(OSError, ValueError):  # a run with no report has none
            examples = json.loads((run.path / "report" / "examples.json").read_bytes())
        return data.summary(run, run.path.name, examples, None) | {
            "scored": bool(run.metrics and (run.settings.get("truth") or run.settings.get("dataset"))),
            "complete": self.editor.folder.complete,
            "edits": str(self.editor.folder.path),
        }

    def status(self, video: int | None) -> dict[str, Any]:
        """stamp changes whenever that video's frames or details may have."""
        editor, live, stamp = self.editor, self.editor.live, None
        revision, edits, busy = editor.revision, editor.edits, live.busy
        if video is not None:
            with live.stored(edits, self.name(video)) as stored:
                stamp = f"{hash((live.basis(edits, self.name(video)), stored.run)):x}"
        return {
            "revision": revision,
            "legend": data.legend(edits.legend),
            "saved": editor.saved,
            "undo": editor.can_undo,
            "redo": editor.can_redo,
            "busy": busy,
            "step": live.step if busy else None,
            "error": live.error and str(live.error),
            "changed": sorted(editor.changed.items(), key=lambda pair: -pair[1]),
            "stamp": stamp,
        }

    def details(self, name: str) -> dict[str, Any]:
        with self.editor.live.stored(self.editor.edits, name) as stored:
            details = data.details(stored.run, name)
        hints = [{"index": hint.frame, "label": hint.label} for hint in self.editor.hints(name)]
        return details | {"hints": hints, "tags": self.editor.tags(name)}

    def places(self) -> list[dict[str, Any]]:
        """Those of the saved run, less the frames that have been given a hint."""
        hinted = {(video, hint.frame) for video, hints in self.editor.edits.hints.items() for hint in hints}
        return [place for place in self._places(self.editor.run) if (place["video"], place["index"]) not in hinted]

    def picture(self, name: str, index: int, side: int | None) -> bytes:
        pixels = self.editor.video(name).frame(index).pixels
        return _jpeg(shrink(pixels, side) if side else pixels)

    def card(self, name: str) -> bytes:
        """The report's, or else one of the first frame, which is the quickest to reach."""
        with self.editor.live.stored(self.editor.edits, name) as stored:
            run = stored.run
            if (stem := stem_of(run.records[name])) and (path := run.path / "report" / f"{stem}-card.jpg").is_file():
                return path.read_bytes()
            mask = run.read_mask(name, next(run.frames(name)))
        return _jpeg(card(next(self.editor.video(name).frames()).pixels, mask, run.legend))

    def layers(self, name: str, index: int, side: int | None, truth: bool) -> dict[str, Any]:
        """A frame at full size is one that someone looks at, and is made ready for a hint."""
        editor = self.editor
        hints = [_outline(hint) for hint in editor.hints(name) if hint.frame == index]
        mask, instances = editor.frame(name, index)
        if not side:
            editor.view(name, index)
        layers: dict[str, Any] = {
            "regions": pack_regions(mask, instances, side),
            "size": mask.shape[::-1],
            "hints": hints,
        }
        if truth and editor.truth:
            true = editor.truth.mask(name, editor.video(name).frame_name(index), index)
            layers["truth"] = None if true is None else pack_regions(true, side=side)
            layers["classes"] = data.classes(editor.truth, editor.edits.legend)
        return layers

    def act(self, action: Action) -> None:
        editor, arguments = self.editor, action.model_dump(exclude={"verb", "revision"})
        with self._acting:
            if isinstance(action, OnVideo):
                name = arguments["video"] = self.name(action.video)
                if action.revision not in (None, editor.revision):
                    raise CoparseError("The run was edited in another tab just now. Look again, and repeat this.")
            if isinstance(action, RemoveHint):
                for hint in [hint for hint in editor.hints(name) if hint_key(hint) == action.key]:
                    editor.remove_hint(name, hint)
            else:
                getattr(editor, action.verb)(**arguments)


def _outline(hint: Hint) -> dict[str, Any]:
    """A hint as an SVG path, in pixels of the frame. A click is a path of no length."""
    top, left, bottom, right = hint.bounds
    if hint.box:
        path = f"M{left} {top}H{right}V{bottom}H{left}z"
    else:
        contours = cv2.findContours(cropped(hint).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        lines = (" ".join(f"{x + left}.5 {y + top}.5" for x, y in contour[:, 0].tolist()) for contour in contours)
        path = "".join(f"M{line}z" for line in lines)
    kind = "box" if hint.box else "click" if is_point(hint) else "stroke"
    return {"key": hint_key(hint), "label": hint.label, "kind": kind, "path": path}


def _jpeg(pixels: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, 92))[1].tobytes()
