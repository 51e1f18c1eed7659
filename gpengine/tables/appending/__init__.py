"""Rows added to a model's table."""
