"""`coparse review`."""

import os

from omegaconf import DictConfig

from coparse.checks import check_flag
from coparse.cli.options import read_options
from coparse.editor.editor import Editor
from coparse.review.server import Server


def main(cfg: DictConfig) -> None:
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as `infer` does
    options = read_options(cfg, "review", run="runs/mine")
    port, browser = options.pop("port"), options.pop("browser")
    check_flag("browser", browser)
    for group in ("backbone", "method"):
        options[group] = options[group] if options[group]["_target_"] else None
    with Editor(**{name: value for name, value in options.items() if value is not None}) as editor:
        server = Server(editor, port, options["videos"])
        print(f"Review:  {server.address}")
        print(f"Edits:   {editor.folder.path}, where every action is kept at once")
        print(f"Remote:  on your own machine, first run  ssh -N -L {server.port}:127.0.0.1:{server.port} THIS-MACHINE")
        print("Ctrl-C stops it.", flush=True)
        if browser:
            server.open_browser()
        server.run()
        if not editor.saved:
            print("Your edits are kept, but the run's masks do not show them yet. Review it again, and choose Save.")
