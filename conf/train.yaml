defaults:
  - common
  - network: dinov2
  - logger: csv
  - _self_

classifier: detailed  # or generalized
data: ${oc.env:COPARSE_DATA,data}/lmsun  # any folder in the layout of LM+SUN or SIFT-Flow
out: runs/train
resume: false  # true continues from last.ckpt in out
seed: 0

device: auto  # or cpu, cuda, mps
devices: 1  # on each machine
num_nodes: 1
precision: auto  # or 32, bf16-mixed, 16-mixed
workers: 2  # processes that read images, for each device

hydra:
  sweep:
    dir: ${out}  # job n trains in out/n
