import hashlib, inspect
from pathlib import Path
import torch
from coparse.networks.backbones import *
from coparse.networks.hub import weights_id
def with_texture(self, images):
    if getattr(self,"stage",0) is not None: return self(images)
    depth = len(self.model.blocks)
    early, last = self.model.forward_intermediates(self.normalise(images), indices=[max(depth // 4 - 1,0), depth-1], norm=True, intermediates_only=True)
    return torch.cat([last, early], dim=1)
TimmBackbone.with_texture = with_texture
def backbone_id(spec):
    if spec == DINOV2: return weights_id(f"timm/{spec['name']}")
    return "x"
