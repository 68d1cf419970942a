# @package _global_
# The values in settings.yaml.
