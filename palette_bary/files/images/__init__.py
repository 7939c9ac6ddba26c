"""One module per image format, and the picture in memory that they all read and write."""
