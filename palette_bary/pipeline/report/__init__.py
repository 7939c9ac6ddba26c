"""The report stage: from the images' outcomes to what the user is told."""
