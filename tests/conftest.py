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


@pytest.fixture(scope="session")
def real_data():
    """A function from a data set's name to its folder under $COPARSE_DATA. It skips the test if there is none."""
    root = Path(os.environ.get("COPARSE_DATA", "data")).resolve()

    def find(name):
        if not (root / name).is_dir():
            pytest.skip(f"{name} is not under $COPARSE_DATA")
        return root / name

    return find
