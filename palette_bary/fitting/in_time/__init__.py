"""Gives what each frame shows the colors that it has in the frames around it."""
