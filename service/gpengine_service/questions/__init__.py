"""Answering questions in processes of their own, which can be stopped."""
