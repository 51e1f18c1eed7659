"""From the user's units to the scale on which the process is Gaussian, and back."""
