"""The render stage: applies corrections, writes the results, and measures the change."""
