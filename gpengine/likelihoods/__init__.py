"""How a measurement arises from the latent function."""
