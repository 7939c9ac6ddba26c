"""The server behind `tune`, and its static files."""
