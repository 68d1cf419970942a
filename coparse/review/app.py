"""The review's addresses."""

import json
import secrets
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse

from coparse.errors import CoparseError
from coparse.exports.dataset import FORMATS
from coparse.exports.render.effects import EFFECTS
from coparse.report.page import VIEWER, render_page
from coparse.review.points import Points
from coparse.review.requests import Action, Answer, Task
from coparse.review.session import Session
from coparse.review.tasks import Tasks

PAGE = Path(__file__).with_name("page")
POLICY = (
    "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

Count = Annotated[int, Query(ge=0, lt=2**31)]
Side = Annotated[int | None, Query(ge=16, le=8192)]


def make_app(session: Session, tasks: Tasks) -> FastAPI:
    app = FastAPI(openapi_url=None)
    points, run = Points(session.editor), session.editor.run.path
    modules = {
        f"{name}/{path.name}": path for name, at in (("viewer", VIEWER), ("review", PAGE)) for path in at.glob("*.js")
    }

    @app.exception_handler(CoparseError)
    @app.exception_handler(OSError)
    def explain(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error).encode(errors="backslashreplace"), 400)

    @app.exception_handler(RequestValidationError)
    def refuse(request: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return explain(request, CoparseError(f"{fault['loc'][-1]}: {fault['msg']}."))

    @app.get("/")
    def page() -> Response:
        nonce, styles = secrets.token_urlsafe(16), [*sorted(VIEWER.glob("*.css")), *PAGE.glob("*.css")]
        imports = {name: f"./modules/{name}" for name in modules}
        html = render_page(run.name, imports, "review/main.js", styles, nonce=nonce).encode(errors="backslashreplace")
        return Response(html, headers={"Content-Security-Policy": POLICY.format(nonce)}, media_type="text/html")

    @app.get("/modules/{name:path}")
    async def module(name: str) -> Response:
        return Response(modules[name].read_bytes(), media_type="text/javascript") if name in modules else _missing()

    @app.get("/report/{name}")
    def example(name: str) -> Response:
        return _file(run, "report", name) if name.endswith(".jpg") else _missing()

    @app.get("/exports/{name:path}")
    def download(name: str) -> Response:
        return _file(run, tasks.folder.name, name)

    @app.get("/api/run")
    def summary() -> Response:
        return _json(session.summary() | {"formats": list(FORMATS), "effects": list(EFFECTS)})

    @app.get("/api/status")
    def status(video: int | None = None) -> Response:
        return _json({"task": tasks.state, "run": f"{id(session.editor.run):x}"} | session.status(video))

    @app.get("/api/places")
    def places() -> Response:
        return _json(session.places())

    @app.get("/api/video")
    def details(video: Count) -> Response:
        return _json(session.details(session.name(video)))

    @app.get("/api/card")
    def card(video: Count) -> Response:
        return Response(session.card(session.name(video)), media_type="image/jpeg")

    @app.get("/api/picture")
    def picture(video: Count, index: Count, side: Side = None) -> Response:
        return Response(session.picture(session.name(video), index, side), media_type="image/jpeg")

    @app.get("/api/layers")
    def layers(video: Count, index: Count, side: Side = None, truth: bool = False) -> Response:
        return _json(session.layers(session.name(video), index, side, truth))

    @app.post("/api/action")
    def act(action: Annotated[Action, Body(discriminator="verb")], video: int | None = None) -> Response:
        session.act(action)
        return status(video)

    @app.post("/api/task")
    def start(task: Annotated[Task, Body(discriminator="task")], video: int | None = None) -> Response:
        tasks.start(task)
        return status(video)

    @app.post("/api/stop")
    def stop(video: int | None = None) -> Response:
        tasks.stop()
        return status(video)

    @app.get("/api/point")
    def point(number: Annotated[int | None, Query(ge=0)] = None) -> Response:
        return _json(points.ask(number))

    @app.post("/api/point")
    def answer(given: Answer) -> Response:
        points.answer(given.number, given.label)
        return point(given.number + 1)

    return app


def _json(value: Any) -> Response:
    """In ASCII, which also carries a file's name that is not valid text."""
    return Response(json.dumps(value, separators=(",", ":")), media_type="application/json")


def _file(run: Path, folder: str, name: str) -> Response:
    """A file that truly lies in one of the run's folders, with every link followed."""
    if "\0" in name or not ((path := (run / folder / name).resolve()).is_relative_to(run / folder) and path.is_file()):
        return _missing()
    return FileResponse(path, filename=path.name)


def _missing() -> Response:
    return PlainTextResponse("There is no such file.", 404)
