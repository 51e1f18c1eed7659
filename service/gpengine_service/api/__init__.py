"""Routes, and the shapes of their requests and replies."""
