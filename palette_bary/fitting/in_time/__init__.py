"""Gives what each frame shows the colors that it has in the frames around it."""

from palette_bary.fitting.in_time.frames import register

__all__ = ["register"]
