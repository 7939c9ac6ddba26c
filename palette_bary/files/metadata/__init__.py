"""EXIF, XMP, previews and the other things that an image file carries beside its pixels."""
