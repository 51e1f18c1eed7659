"""How far a model can be trusted, and what it says about the table."""
