"""The sample stage: from images to their palettes, or to views for finding what they share."""
