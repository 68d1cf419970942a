# @package _global_
# Hydra writes no folder or log of its own, and stays in the folder where it was started.
defaults:
  - override /hydra/hydra_logging: none
  - override /hydra/job_logging: none
  - _self_

hydra:
  output_subdir: null
  run:
    dir: .
