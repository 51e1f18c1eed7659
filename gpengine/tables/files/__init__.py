"""Files, frames and rows to cells, and back."""
