"""Fits maps on what images have in common: spots that show the same thing. It needs no torch."""
