"""The fit stage: from samples to a correction for each image or frame."""
