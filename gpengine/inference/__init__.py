"""Conditioning a process on a table. docs/model.md has the notation."""
