"""Palettes, color spaces and LUTs, on arrays only.

Colors are fitted in the *working space*: sRGB from 0 to 1, mirrored about 0 and continued past 1,
so that it holds every wide-gamut color too.
"""
