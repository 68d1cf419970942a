name: wandb  # Weights & Biases, beside the files in the run folder
project: coparse
entity: null  # your default team
mode: online  # offline writes a folder for `wandb sync`
