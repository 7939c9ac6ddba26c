"""Where the work on each image runs."""
