"""Wasserstein-2 barycenters of point clouds. Knows nothing of color or files.

`settings`, `ordering` and `pairs` need only NumPy. Every other module here imports torch.
"""
