"""Networks that turn pictures into grids of features.

A backbone is an nn.Module with the int attributes `channels` and `stride`. Its forward takes (B, 3, H, W) RGB in 0..1,
with H and W multiples of the stride, normalises that for itself, and returns (B, channels, H / stride, W / stride).
It also works after `.to(torch.bfloat16)`. It may have a method `with_texture`, which returns those channels followed by
an early layer's: edges are then tighter.
"""

import hashlib
import inspect
import pkgutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import torch
import torch.nn.functional as F
from safetensors import safe_open
from torch import Tensor, nn

from coparse.errors import CoparseError, did_you_mean
from coparse.networks.hub import local_file, weights_id

DINOV2 = {"_target_": "coparse.networks.backbones.TimmBackbone", "name": "vit_small_patch14_reg4_dinov2.lvd142m"}
VGG16 = "timm/vgg16.tv_in1k"
VGG16_BLOCKS = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))


class Backbone(nn.Module):
    """The contract, as a type. A user's class need not derive from it."""

    channels: int
    stride: int


def build_backbone(spec: Mapping[str, Any]) -> Backbone:
    """Call the class named by spec["_target_"] with the spec's other items. One spec always gives the same weights."""
    arguments = {key: value for key, value in spec.items() if key != "_target_" and value is not None}
    target = str(spec.get("_target_"))
    try:
        build = pkgutil.resolve_name(target)
        inspect.signature(build).bind(**arguments)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise CoparseError(
            f"Cannot build the backbone {target}: {error}. Name an importable class, and only its own arguments."
        ) from error
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        backbone = build(**arguments)
    if not all(isinstance(getattr(backbone, name, None), int) for name in ("channels", "stride")):
        raise CoparseError(f"{target} is not a backbone: it needs the int attributes `channels` and `stride`.")
    return backbone.eval()


def backbone_id(spec: Mapping[str, Any]) -> str:
    """A hash that changes when a backbone's weights do.

    The default backbone is not built for this, as a run from the cache has no other use for it.
    """
    if spec == DINOV2:
        return weights_id(f"timm/{DINOV2['name']}")
    backbone, digest = build_backbone(spec), hashlib.sha256()
    for tensor in backbone.state_dict().values():
        digest.update(tensor.detach().cpu().float().contiguous().numpy().data)
    return digest.hexdigest()


class Normalise(nn.Module):
    """Standardise RGB, by default with ImageNet's statistics."""

    def __init__(
        self, mean: Sequence[float] = (0.485, 0.456, 0.406), std: Sequence[float] = (0.229, 0.224, 0.225)
    ) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.std = nn.Buffer(torch.tensor(std).view(3, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return ((images - self.mean) / self.std).to(self.mean.dtype)


class TimmBackbone(Backbone):
    """Any timm model: a plain ViT's last patch tokens, or another model's deepest stage of stride 16 or less."""

    def __init__(self, name: str, pretrained: bool = True) -> None:
        super().__init__()
        self.model = model = _create_timm(str(name), pretrained)
        config = model.pretrained_cfg
        self.normalise = Normalise(config["mean"], config["std"])
        self.stage: int | None = None
        self.only_size = None
        if _is_plain_vit(model):
            self.channels, self.stride = model.embed_dim, model.patch_embed.patch_size[0]
        else:
            strides = model.feature_info.reduction()
            self.stage = max((index for index, stride in enumerate(strides) if stride <= 16), default=-1)
            self.channels, self.stride = model.feature_info.channels()[self.stage], strides[self.stage]
            self.only_size = config["input_size"][1:] if config.get("fixed_input_size") else None

    def forward(self, images: Tensor) -> Tensor:
        grid = (images.shape[2] // self.stride, images.shape[3] // self.stride)
        images = self.normalise(images)
        if self.stage is None:
            return self.model.forward_intermediates(images, indices=1, norm=True, intermediates_only=True)[0]
        if self.only_size:
            images = F.interpolate(images, self.only_size, mode="bilinear")
        features = self.model(images)[self.stage]
        if getattr(self.model, "output_fmt", "NCHW") == "NHWC":
            features = features.permute(0, 3, 1, 2)
        return features if features.shape[2:] == grid else F.interpolate(features, grid, mode="bilinear")

    def with_texture(self, images: Tensor) -> Tensor:
        """The features, followed in a plain ViT by the channels that it has a quarter of the way up."""
        if self.stage is not None:
            return self(images)
        last = len(self.model.blocks) - 1
        layers = self.model.forward_intermediates(
            self.normalise(images), indices=[last // 4, last], norm=True, intermediates_only=True
        )
        return torch.cat(layers[::-1], dim=1)


def _is_plain_vit(model: nn.Module) -> bool:
    return getattr(model, "dynamic_img_size", False) and hasattr(model, "num_prefix_tokens")


def _create_timm(name: str, pretrained: bool) -> Any:
    import timm

    options: dict[str, Any] = {"pretrained": pretrained}
    if ":" not in name:  # timm itself finds the weights of hf-hub: and local-dir: names
        try:
            config: Any = timm.models.get_pretrained_cfg(name, allow_unregistered=False)
        except RuntimeError as error:
            hint = did_you_mean(name, timm.list_pretrained() if "." in name else timm.list_models())
            raise CoparseError(f'timm has no model named "{name}".{hint}') from error
        if pretrained and config.hf_hub_id:
            file = local_file(config.hf_hub_id, config.hf_hub_filename or "model.safetensors")
            options["pretrained_cfg_overlay"] = {"file": str(file), "custom_load": False}
    # Only plain ViTs take dynamic_img_size, and only some of those can skip their slow random initialisation.
    quick: dict[str, Any] = options | {"weight_init": "skip" if pretrained else ""}
    try:
        for attempt in (quick, options):
            with suppress(TypeError):
                model = timm.create_model(name, num_classes=0, dynamic_img_size=True, **attempt)
                if _is_plain_vit(model):
                    return model
        return timm.create_model(name, features_only=True, **options)
    except (OSError, RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise CoparseError(f'timm cannot make a backbone of "{name}" ({cause}). Choose another model.') from error


def _vgg16_blocks(count: int, pretrained: bool) -> nn.ModuleList:
    """VGG-16's first blocks of convolutions, without the pooling between them."""
    blocks, inputs, index = nn.ModuleList(), 3, 0
    for widths in VGG16_BLOCKS[:count]:
        block = nn.Sequential()
        for width in widths:
            block.extend([_vgg16_layer(f"features.{index}", pretrained, inputs, width, 3), nn.ReLU(inplace=True)])
            inputs, index = width, index + 2
        blocks.append(block)
        index += 1
    return blocks


def _vgg16_layer(name: str, pretrained: bool, inputs: int, outputs: int, kernel: int) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, device="meta" if pretrained else None)
    if pretrained:
        with safe_open(local_file(VGG16), "pt") as file:
            layer.load_state_dict({key: file.get_tensor(f"{name}.{key}") for key in ("weight", "bias")}, assign=True)
    return layer


class VggHypercolumns(Backbone):
    """The 448 values of Zhong et al.: VGG-16's conv1_2, conv2_2 and conv3_3, each averaged over 4x4 pixels."""

    channels, stride = 448, 4
    groups = (64, 128, 256)  # the caller normalises each layer's regional mean apart

    def __init__(self, pretrained: bool = True) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.blocks = _vgg16_blocks(3, pretrained)

    def forward(self, images: Tensor) -> Tensor:
        conv1 = self.blocks[0](self.normalise(images).contiguous(memory_format=torch.channels_last))
        conv2 = self.blocks[1](F.max_pool2d(conv1, 2))
        conv3 = self.blocks[2](F.max_pool2d(conv2, 2))
        return torch.cat([F.avg_pool2d(conv1, 4), F.avg_pool2d(conv2, 2), conv3], dim=1)


class Fcn8sTrunk(Backbone):
    """The FCN-8s of Long et al. without its score layers: VGG-16's pool3, pool4 and fc7, brought to stride 8.

    A 1x1 convolution commutes with bilinear upsampling, so a linear head on this is FCN-8s's sum of three score maps.
    """

    channels, stride = 256 + 512 + 4096, 8

    def __init__(self, pretrained: bool = True) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.blocks = _vgg16_blocks(5, pretrained)
        fc6 = _vgg16_layer("pre_logits.fc1", pretrained, 512, 4096, 7)
        fc7 = _vgg16_layer("pre_logits.fc2", pretrained, 4096, 4096, 1)
        self.fc = nn.Sequential(fc6, nn.ReLU(), nn.Dropout(0.5), fc7, nn.ReLU(), nn.Dropout(0.5))

    def forward(self, images: Tensor) -> Tensor:
        features, pools = self.normalise(images).contiguous(memory_format=torch.channels_last), []
        for block in self.blocks:
            features = F.max_pool2d(block(features), 2, ceil_mode=True)
            pools.append(features)
        fused = self.fc(features)
        for skip in (pools[3], pools[2]):
            doubled = F.interpolate(fused, scale_factor=2, mode="bilinear")[..., : skip.shape[2], : skip.shape[3]]
            fused = torch.cat([skip, doubled], dim=1)
        return fused
