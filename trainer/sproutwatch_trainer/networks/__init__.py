"""Faster R-CNN for seeds, on a choice of backbones."""
