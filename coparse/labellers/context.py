"""What the objects that have labels say of the patches: in one, beside one, elsewhere on its frame, or on another."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

HALO = 2  # patches over which a backbone spreads an object's features


def context_terms(
    cover: Tensor,
    columns: Sequence[int],
    confidences: Sequence[float],
    width: int,
    hollow: Sequence[bool] | None = None,
) -> dict[str, Tensor]:
    """Each term is (patches, width). cover is (objects, keyframes, h, w) in 0..1, and columns holds their labels'.

    The inside of a hollow object counts as beside it: its own mask will be laid there.
    """
    inside, near, shown = torch.zeros(3, width, *cover.shape[1:])
    for at, (own, column, confidence) in enumerate(zip(cover, columns, confidences, strict=True)):
        reach = F.max_pool2d((own > 0).float(), 2 * HALO + 1, stride=1, padding=HALO)
        near[column] = near[column].maximum(confidence * reach)
        shown[column] = shown[column].maximum(confidence * reach.amax(dim=(1, 2), keepdim=True))
        if not (hollow and hollow[at]):
            inside[column] = inside[column].maximum(confidence * own)
    ever = shown.amax(dim=1, keepdim=True)
    terms = {"inside": inside, "beside": near - inside, "elsewhere": shown - near, "other_frame": ever - shown}
    return {name: term.flatten(1).T for name, term in terms.items()}
