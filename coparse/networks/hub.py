"""Pretrained weights from the Hugging Face hub. Nothing here imports torch."""

import errno
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from coparse.errors import CoparseError

WEIGHTS = "model.safetensors"
# The shipped heads and embeddings fit these commits' weights alone. Any other repo is taken at its main branch.
REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "timm/vit_small_patch14_reg4_dinov2.lvd142m": "c04b5193082a8d5b0c4856c7937384a48136c5de",
}
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS, errno.ENOTDIR)


def local_file(repo: str, filename: str = WEIGHTS) -> Path:
    """Return one of a repo's files. The network is used only if the hub's cache lacks it."""
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    revision = REVISIONS.get(repo)
    try:
        cached = try_to_load_from_cache(repo, filename, revision=revision)
        return Path(cached if isinstance(cached, str) else hf_hub_download(repo, filename, revision=revision))
    except Exception as error:  # the hub's errors and those of its HTTP client share no other base
        for code in DISK_ERRORS:  # the hub's Xet client is in Rust, and gives the code only in its text
            if getattr(error, "errno", None) == code or f"(os error {code})" in str(error):
                raise CoparseError(
                    f"{constants.HF_HUB_CACHE}: cannot hold the weights of {repo} ({os.strerror(code)}). "
                    "Mend that, or set HF_HUB_CACHE to another folder."
                ) from error
        raise CoparseError(
            f"{repo}: {filename} is not on this machine and could not be downloaded ({type(error).__name__}). "
            "Run `coparse fetch` where there is a network, and copy the Hugging Face cache ($HF_HOME) here."
        ) from error


def local_files(repo: str, filenames: Iterable[str]) -> Path:
    """Return a folder that holds these files of the repo."""
    return [local_file(repo, filename) for filename in filenames][-1].parent


def weights_id(repo: str, filename: str = WEIGHTS) -> str:
    """Return a hash that changes when the repo's weights do, without reading them.

    It is their SHA-256, by which the cache names them, or the repo's commit where the cache cannot use links.
    """
    path = local_file(repo, filename)
    # The blob that the link names may itself be a link, into a store that goes by another hash.
    return path.readlink().name if path.is_symlink() else path.parent.name


def are_weights_of(repo: str, stored_id: str) -> bool:
    """Whether an id that a cache of any layout gave, on any machine, stands for the weights that are here."""
    path = local_file(repo)
    if stored_id in (path.parent.name, path.resolve().name):
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == stored_id
