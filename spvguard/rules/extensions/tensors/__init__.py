"""Tensor layouts and views (NV), and tensors and graphs (ARM)."""
