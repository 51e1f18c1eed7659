"""Finding the hyperparameters."""
