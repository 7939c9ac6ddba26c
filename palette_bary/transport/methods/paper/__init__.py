"""The method of Korotin et al. 2021: dense ICNNs, under Adam."""
