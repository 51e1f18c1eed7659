"""The saved forms of a model and of a fit still to be run. docs/python.md describes the format."""
