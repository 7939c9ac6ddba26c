"""The stages that every job is made of: options, plan, sample, fit, render and report."""
