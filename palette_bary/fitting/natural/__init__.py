"""`--natural`: palettes that differ only in their colors, and no longer in the amounts.

Transport evens out how much there is of each color, so a close-up and a wide shot repaint each
other. The clouds made here have had that difference taken out, and are then fitted like any others.
"""
