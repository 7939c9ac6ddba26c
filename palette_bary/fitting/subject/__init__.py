"""Finds one subject in photos of different places, and evens out the light that it is seen in."""
