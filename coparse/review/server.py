"""Serve an editor on the loopback address."""

import os
import socket
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import uvicorn

from coparse.checks import check_whole
from coparse.editor.editor import Editor
from coparse.errors import CoparseError
from coparse.review.app import make_app
from coparse.review.guard import Guard
from coparse.review.session import Session
from coparse.review.tasks import Tasks

HOST = "127.0.0.1"
CONNECTIONS = 200


class Server:
    """It listens from the start, at address, and answers while `run` does. Port 0 is any that is free."""

    def __init__(self, editor: Editor, port: int = 0, videos: str | Path | None = None) -> None:
        check_whole("port", port, 0, 65535)
        session = Session(editor)
        self._tasks = Tasks(session, videos)
        self._guard = Guard(make_app(session, self._tasks))
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise CoparseError(
                f"port={port} cannot be used ({os.strerror(error.errno or 0)}). Leave it out."
            ) from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms
        self.port = self._socket.getsockname()[1]
        self.address = f"http://{HOST}:{self.port}/{self._guard.token}/"
        config = uvicorn.Config(
            self._guard,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,  # which would hold the token
            proxy_headers=False,
            server_header=False,
            limit_concurrency=CONNECTIONS,
            timeout_graceful_shutdown=3,
        )
        self._server = uvicorn.Server(config)

    def open_browser(self) -> None:
        """Where Linux has no display, it would be a text browser that takes over the terminal."""
        if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
            address = f"http://{HOST}:{self.port}/{self._guard.ticket}/"
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    def run(self) -> None:
        """Answer until Ctrl-C or `stop`."""
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])
        self._tasks.stop()

    def stop(self) -> None:
        self._server.should_exit = True
