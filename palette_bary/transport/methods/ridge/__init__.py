"""The default method above 8 dimensions: ridge networks, under Gauss-Newton steps by blocks."""
