"""What moves before a fixed camera: GOSUS (Xu et al., 2013)."""
