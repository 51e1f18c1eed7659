"""Plotly figures as plain JSON. The web page, the report and Python all draw these."""
