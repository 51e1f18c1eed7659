"""Rows to forecast, checked and encoded for one model."""
