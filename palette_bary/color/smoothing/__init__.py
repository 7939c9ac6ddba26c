"""Runs a frame through a LUT without letting its noise, mottle, blocks and banding grow.

The frame and its mapped self are split into bands of detail. Wherever a band of the frame is too
faint to be content, and the map has made it stronger, the excess is taken off again.
"""
