"""A long video's few telling subshots, chosen with or without gaze (Xu et al., 2015)."""
