"""The jobs of the Python API. All share one pipeline: find, sample, fit, bake, recolor, write."""
