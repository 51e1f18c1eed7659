"""Makes the manual's reference pages and pictures from the code. `make docs` runs it."""
