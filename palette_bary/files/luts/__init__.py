"""One module per LUT format."""
