from contextlib import ExitStack
from threading import Thread

import pytest

import coparse
from coparse.review.server import Server
from tests.tiny import TINY


@pytest.fixture
def serve():
    """A function that serves a run in a thread, and returns its editor and its server."""
    with ExitStack() as stack:

        def start(run):
            editor = stack.enter_context(coparse.Editor(run, backbone=TINY))
            server = Server(editor)
            (thread := Thread(target=server.run)).start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            return editor, server

        yield start
