"""Files with too many frames to hold at once: videos, and TIFF stacks."""
