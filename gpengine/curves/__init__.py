"""Hill curves along a dose, pooled across drugs, labs and plates, and sampled by Metropolis."""
