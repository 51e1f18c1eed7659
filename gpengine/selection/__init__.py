"""Choosing what the request left as `auto`."""
