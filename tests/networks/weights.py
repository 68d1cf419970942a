import pytest
from huggingface_hub import try_to_load_from_cache

from coparse.networks.hub import REVISIONS


def needs(repo):
    cached = isinstance(try_to_load_from_cache(repo, "model.safetensors", revision=REVISIONS.get(repo)), str)
    return pytest.mark.skipif(not cached, reason=f"{repo} is not in the Hugging Face cache")
