"""Palettes in, color maps out. Knows nothing of paths, workers or commands.

torch is imported only inside the functions that need it, so that images can be read meanwhile.
"""
