"""The default mode: one look for all, in which subjects still look like themselves.

Transport evens out how much there is of each color, so a close-up and a wide shot would repaint
each other. Here each image's map is made in four steps:

1. `finding` tells what the images have in common.
2. `drafts` are the maps that this calls for, which go by the colors and not by their amounts.
3. `destinations` says where a sample of colors should go: as drafted, but under `restraint`
   if that was a guess, and with `skin` and the `ends` kept.
4. `fits` trains the image's network on those, so that its slope limit holds for all of it.
"""
