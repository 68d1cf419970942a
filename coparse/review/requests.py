"""What the page may ask for. A video is given by its place in the run's list, since a name need not be valid text."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Number = Annotated[int, Field(ge=0, lt=2**31)]
Name = Annotated[str, Field(max_length=200)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class OnVideo(Request):
    """revision is the editor's that the page had seen. An action that names an object is refused if that is old."""

    video: Number
    revision: int | None = None


class AddHint(OnVideo):
    verb: Literal["add_hint"]
    frame: Number
    label: Name | None
    points: Annotated[list[tuple[float, float]], Field(min_length=1, max_length=20_000)] | None = None
    box: tuple[float, float, float, float] | None = None
    object: Number | None = None


class RemoveHint(OnVideo):
    verb: Literal["remove_hint"]
    key: Name


class OnObject(OnVideo):
    frame: Number
    object: Number


class Rename(OnObject):
    verb: Literal["rename"]
    label: Name


class Cut(OnObject):
    verb: Literal["delete", "split"]


class Merge(OnObject):
    verb: Literal["merge"]
    other_frame: Number
    other: Number


class SetTags(OnVideo):
    verb: Literal["set_tags"]
    tags: Annotated[list[Name], Field(max_length=254)] | None


class AddLabel(Request):
    verb: Literal["add_label"]
    name: Name


class History(Request):
    verb: Literal["undo", "redo"]


Action = AddHint | RemoveHint | Rename | Cut | Merge | SetTags | AddLabel | History


class Plain(Request):
    task: Literal["save", "cover"]


class Export(Request):
    task: Literal["export"]
    format: Name
    every: Number = 1
    val: float = 0
    min_confidence: float = 0
    images: bool = True


class Render(Request):
    task: Literal["render"]
    effect: Name
    labels: Annotated[list[Name], Field(max_length=254)] | None = None
    objects: Annotated[list[Number], Field(max_length=1000)] | None = None
    invert: bool = False
    only: Number | None = None


Task = Plain | Export | Render


class Answer(Request):
    """The true label at the point with this number: an id, or None if it cannot be told."""

    number: Number
    label: Number | None
