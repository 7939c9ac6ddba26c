"""The plan stage: what will be read and written, checked before any work."""
