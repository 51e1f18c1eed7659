"""Cells as numbers, labels and quantities with units."""
