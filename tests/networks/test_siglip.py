"""Our towers against transformers', on the real weights."""

import pytest
import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import load_file

from coparse.networks.hub import REVISIONS
from coparse.networks.languages import PROMPTS
from coparse.networks.siglip import SIGLIP, PictureTower, TextTower
from coparse.networks.vocabulary import EMBEDDINGS, WORDS

PINNED = {"revision": REVISIONS[SIGLIP]}


@pytest.fixture(scope="module")
def text_tower():
    return TextTower().requires_grad_(False)


@torch.no_grad()
def test_the_picture_tower_gives_the_published_models_tokens_and_embedding():
    theirs, ours = transformers.SiglipVisionModel.from_pretrained(SIGLIP, **PINNED), PictureTower()
    crop = F.interpolate(torch.rand(1, 3, 9, 9, generator=torch.Generator().manual_seed(0)), 224, mode="bilinear")
    tokens = ours(crop)
    torch.testing.assert_close(tokens, theirs(2 * crop - 1).last_hidden_state, atol=1e-2, rtol=1e-3)
    torch.testing.assert_close(ours.whole(crop), F.normalize(theirs(2 * crop - 1).pooler_output), atol=1e-4, rtol=0)
    one = tokens[:, 50:51]  # attention over one token can only return that token
    torch.testing.assert_close(ours.embed(one[:, 0]), F.normalize(theirs.head(one)), atol=1e-4, rtol=0)


@torch.no_grad()
def test_the_text_tower_gives_the_published_models_embedding(text_tower):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SIGLIP, **PINNED)

    def ids(texts):
        texts = [text.lower() for text in texts]
        return tokenizer(texts, padding="max_length", max_length=64, truncation=True, return_tensors="pt").input_ids

    for text in ("A photo of a  red-kayak.", "éléphant 7", "海", "word " * 100):
        assert text_tower.tokenise(text) == ids([text])[0].tolist()
    pooled = transformers.SiglipTextModel.from_pretrained(SIGLIP, **PINNED)(
        ids([p.format("red kayak") for p in PROMPTS["en"]])
    )
    expected = F.normalize(F.normalize(pooled.pooler_output).mean(dim=0), dim=0)
    torch.testing.assert_close(text_tower("red kayak"), expected, atol=1e-4, rtol=0)


def test_the_shipped_embeddings_are_those_of_the_common_words(text_tower):
    shipped = load_file(EMBEDDINGS)["words"].float()
    assert len(shipped) == len(WORDS) == len(set(WORDS))
    assert shipped[-1] @ text_tower(WORDS[-1]) > 0.999
