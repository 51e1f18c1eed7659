"""One candidate model: its choices, the parts built from them, and what fitting decided."""
