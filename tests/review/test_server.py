"""The guards, and the command. Every request goes to the server that the test has started."""

import os
import socket
import subprocess
import sys
import webbrowser
from http.client import HTTPConnection
from json import dumps, loads
from pathlib import Path
from queue import Queue
from urllib.parse import urlsplit

import pytest

import coparse
from tests.farm import command
from tests.tiny import TINY

CLICK = {"verb": "add_hint", "video": 0, "frame": 1, "label": "sand", "points": [[50, 5]]}


def ask(address, path="", body=None, **headers):
    """Return the status and the text. path is sent as it is."""
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc, timeout=120)
    headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): headers[name] for name in headers}
    connection.request("POST" if body else "GET", parts.path + path, body and dumps(body), headers)
    with connection.getresponse() as answer:
        return answer.status, answer.getheader("Location") or answer.read().decode(errors="replace")


@pytest.fixture
def served(serve, reference, here):
    return serve(reference.save("run"))


def test_only_the_pages_own_requests_are_answered(served):
    editor, server = served
    address, root = server.address, f"http://127.0.0.1:{server.port}/"
    assert ask(address)[0] == ask(address, "api/run", Host="localhost:9000", Origin="http://localhost:9000")[0] == 200
    assert {ask(root, path)[0] for path in ("", "api/run", "wrong/api/run", "%C3%A9/")} == {403}
    for headers in ({"Host": "example.test"}, {"Origin": "http://example.test"}, {"Origin": "null"}):
        assert ask(address, "api/action", CLICK, **headers)[0] == 403
    assert ask(address, "api/action", Content_Length=str(2 << 20))[0] == 413
    assert ask(address, "api/action", Transfer_Encoding="chunked")[0] == 413
    assert not editor.can_undo


def test_nothing_outside_the_exports_is_served(served):
    address, exports = served[1].address, Path("run/exports")
    exports.mkdir()
    Path("notes.txt").write_text("private")
    (exports / "ours.txt").write_text("ours")
    (exports / "link.txt").symlink_to(Path("notes.txt").absolute())
    assert ask(address, "exports/ours.txt") == (200, "ours")
    outside = "exports/../../notes.txt", "exports/%2e%2e/run.json", f"exports/{Path('notes.txt').absolute()}"
    for path in (*outside, "exports/link.txt", "exports/%00", "modules/../app.py", "docs"):
        assert ask(address, path)[0] == 404, path


def test_faulty_requests_get_a_message(served):
    address = served[1].address
    for change, message in (
        ({"video": 99}, "no video number 99"),
        ({"frame": 77}, "has frames 0 to 3"),
        ({"points": [[1e9, 0]]}, "within the frame"),
        ({"label": "x" * 999}, "label: String should have at most"),
        ({"verb": "close"}, "does not match any of the expected"),
        ({"object": 1, "revision": 5}, "another tab"),
    ):
        status, text = ask(address, "api/action", CLICK | change)
        assert status == 400 and message in text
    assert "not one of" in ask(address, "api/task", {"task": "export", "format": "../x"})[1]


def test_the_browser_gets_an_address_that_works_once(served, monkeypatch):
    server, opened = served[1], Queue()
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(webbrowser, "open", opened.put)
    server.open_browser()
    address = opened.get(timeout=30)
    assert ask(address) == (307, urlsplit(server.address).path) and ask(address)[0] == 403


def test_the_command_names_its_faults(reference, here):
    assert "Give run=" in command("review")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot be used" in command(
            "review", f"run={reference.save('run').path}", f"port={taken.getsockname()[1]}"
        )


def test_a_kill_loses_nothing(reference, here):
    reference.save("my run")
    arguments = "review", "run=my run", "browser=false", f"backbone._target_={TINY['_target_']}"
    script, root = "from coparse.cli.main import main; main()", str(Path(__file__).parents[2])
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments], stdout=subprocess.PIPE, env=os.environ | {"PYTHONPATH": root}
    ) as process:
        try:
            address = process.stdout.readline().decode().split()[-1]
            assert address.startswith("http://127.0.0.1:") and loads(ask(address, "api/action", CLICK)[1])["undo"]
        finally:
            process.kill()
    with coparse.Editor("my run", backbone=TINY) as editor:
        assert editor.labels[editor.frame("beach", 1).mask[5, 50]] == "sand"
