"""`coparse fetch`."""

from omegaconf import DictConfig

from coparse.networks.backbones import DINOV2, VGG16
from coparse.networks.hub import WEIGHTS, local_files
from coparse.networks.siglip import FILES, SIGLIP


def main(cfg: DictConfig) -> None:
    wanted = {f"timm/{DINOV2['name']}": (WEIGHTS,), SIGLIP: FILES} | ({VGG16: (WEIGHTS,)} if cfg.vgg else {})
    for repo, files in wanted.items():
        folder = local_files(repo, files)
        print(f"{repo}: {folder}")
    print(f"For a machine with no network, copy {folder.parents[2]} to it, and set HF_HUB_CACHE there to the copy.")
