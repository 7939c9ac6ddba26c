"""The default method up to 8 dimensions: one-layer ICNNs, under damped Gauss-Newton steps."""
