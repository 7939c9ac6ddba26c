"""TIFF and GeoTIFF. tifffile does the pixels; descriptive tags and EXIF are carried as they are."""

from palette_bary.files.images.tiff.reading import pixel_count, read
from palette_bary.files.images.tiff.writing import write

__all__ = ["pixel_count", "read", "write"]
