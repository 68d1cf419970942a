"""Real processes for tests. Where they can, they fork from one server, so torch is imported once for them all."""

import multiprocessing
import os
import socket
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PATIENCE = 300  # seconds, after which a process has hung

POSIX = os.name == "posix"
posix_only = pytest.mark.skipif(not POSIX, reason="needs POSIX's signals, limits or permissions")

_context = multiprocessing.get_context("forkserver" if POSIX else "spawn")
if POSIX:
    _context.set_forkserver_preload(
        ["coparse.pipeline.job", "coparse.system.cluster", "coparse.cli.main", "coparse.cli.infer"]
    )


class Process:
    """Calls a function in the current folder, with these environment variables added, and exits with its result."""

    def __init__(self, function, *arguments, **environment):
        self.log = Path(f"process-{id(self)}.log").absolute()
        self.log.write_text("")
        self.process = _context.Process(target=_main, args=(function, arguments, os.environ | environment, self.log))
        self.process.start()

    def wait(self):
        """Return its exit code, and keep all that it printed in output."""
        self.process.join(PATIENCE)
        hung = self.process.is_alive()
        self.process.kill()
        self.output = self.log.read_text(errors="replace")
        assert not hung, self.output
        return self.process.exitcode


def _main(function, arguments, environment, log):
    os.environ.update(environment)
    with log.open("a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    sys.exit(function(*arguments))


def loopback():
    """The variables with which processes meet on this machine alone."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    interface = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)} if POSIX else {}
    return {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)} | interface
