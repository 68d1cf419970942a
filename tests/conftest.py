import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

# Tests read the user's pretrained weights, and keep all else that they cache to themselves.
CACHE = TemporaryDirectory(prefix="coparse-tests-")
os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "huggingface").expanduser()))
os.environ.update(XDG_CACHE_HOME=CACHE.name, HYPOTHESIS_STORAGE_DIRECTORY=CACHE.name)

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_unconfigure():
    CACHE.cleanup()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Work in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def no_login(tmp_path, monkeypatch):
    """Keep wandb from the user's login and settings."""
    import wandb

    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        monkeypatch.delenv(name)
    for name in ("NETRC", "WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    wandb.teardown()
    yield
    wandb.teardown()


@pytest.fixture(scope="session")
def laid_out(tmp_path_factory):
    from tests.farm import lay_out

    return lay_out(tmp_path_factory.mktemp("farm"))


@pytest.fixture
def farm(here, laid_out):
    """Work in a folder that holds the clips, tags.csv and truth of tests/farm.py."""
    return shutil.copytree(laid_out, here, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def reference(laid_out, tmp_path_factory):
    """An undisturbed run on the farm, in one process. Tests only read it."""
    from tests.farm import parse

    root, paths = tmp_path_factory.mktemp("reference"), (laid_out / "clips", laid_out / "tags.csv")
    return parse(*paths, truth=laid_out / "truth", out=root / "run", cache=root / "cache")


@pytest.fixture(scope="module")
def browser():
    driver = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    driver.expect.set_options(timeout=30_000)
    with driver.sync_playwright() as started:
        yield started.chromium.launch(executable_path=path, args=[*flags, "--no-first-run", "--disable-sync"])


@pytest.fixture
def visit(browser):
    """Open a file or an address. The test fails on a script error, a dialog, or a request for anything elsewhere."""
    faults = []
    with browser.new_context() as context:

        def open_page(address, width=1280):
            address, page = address.as_uri() if isinstance(address, Path) else address, context.new_page()
            home = address.rpartition("/")[0]
            page.set_viewport_size({"width": width, "height": 760})
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on(
                "console", lambda said: said.type == "error" and "400" not in said.text and faults.append(said.text)
            )
            page.on("request", lambda asked: asked.url.startswith((home, "data:")) or faults.append(asked.url))
            page.goto(address)
            return page

        yield open_page
    assert not faults


@pytest.fixture(scope="session")
def real_data():
    """A function from a data set's name to its folder under $COPARSE_DATA. It skips the test if there is none."""
    root = Path(os.environ.get("COPARSE_DATA", "data")).resolve()

    def find(name):
        if not (root / name).is_dir():
            pytest.skip(f"{name} is not under $COPARSE_DATA")
        return root / name

    return find
