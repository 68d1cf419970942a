"""Fetch a data set's files, so that the folder is either whole and verified, or absent."""

import hashlib
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from filelock import FileLock

from coparse.errors import CoparseError
from coparse.system.atomic import atomic, merge
from coparse.system.progress import track


def download(url: str, names: Sequence[str], sha256: str, folder: Path) -> None:
    """Fetch each url/name to folder/name. sha256 is that of all the files, joined in order.

    Files gather in a hidden folder, so that a second try fetches only what the first did not.
    """
    partial = folder.with_name(f".{folder.name}.partial")

    def fetch(name: str) -> bytes:
        if not (partial / name).exists():
            with urlopen(f"{url}/{name}", timeout=30) as response, atomic(partial / name) as path:
                path.write_bytes(response.read())
        return (partial / name).read_bytes()

    remedy = f"Copy {' and '.join(sorted({name.split('/')[0] + '/' for name in names}))} from there into {folder}."
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            if all((folder / name).exists() for name in names):  # another run has just fetched them
                return
            digest = hashlib.sha256(fetch(names[0]))  # alone, so that having no network shows at once
            with ThreadPoolExecutor(8) as pool:
                for content in track(pool.map(fetch, names[1:]), f"Downloading {folder.name}", len(names) - 1):
                    digest.update(content)
            if digest.hexdigest() != sha256:
                shutil.rmtree(partial)
                raise CoparseError(f"{url}: the files that came are not the expected ones (SHA-256 differs). {remedy}")
            folder.mkdir(exist_ok=True)
            merge(partial, folder)
            shutil.rmtree(partial)
    except (OSError, HTTPException) as error:
        raise CoparseError(f"{url}: cannot be downloaded ({getattr(error, 'reason', error)}). {remedy}") from error
