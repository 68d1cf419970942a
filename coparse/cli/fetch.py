"""`coparse fetch`."""

from omegaconf import DictConfig

from coparse.networks import detector, sam, siglip
from coparse.networks.backbones import DINOV2_REPO
from coparse.networks.detector import DETR
from coparse.networks.hub import WEIGHTS, local_files
from coparse.networks.sam import SAM
from coparse.networks.siglip import SIGLIP
from coparse.networks.vgg import VGG16


def main(cfg: DictConfig) -> None:
    wanted = {DINOV2_REPO: (WEIGHTS,), SIGLIP: siglip.FILES, SAM: sam.FILES, DETR: detector.FILES}
    wanted |= {VGG16: (WEIGHTS,)} if cfg.vgg else {}
    for repo, files in wanted.items():
        folder = local_files(repo, files)
        print(f"{repo}: {folder}")
    print(f"For a machine with no network, copy {folder.parents[2]} to it, and set HF_HUB_CACHE there to the copy.")
