import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """A function from a data set's name to its folder under $COPARSE_DATA. It skips the test if there is none."""
    root = Path(os.environ.get("COPARSE_DATA", "data")).resolve()

    def find(name):
        if not (root / name).is_dir():
            pytest.skip(f"{name} is not under $COPARSE_DATA")
        return root / name

    return find
