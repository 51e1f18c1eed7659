"""The forecast distribution, on arrays."""
