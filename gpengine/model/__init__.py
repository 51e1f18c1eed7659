"""The public model: tables in and out, in the user's units."""

from gpengine.model.decisions import Batch, Comparison, Solution, Suggestion
from gpengine.model.model import Model, load
from gpengine.model.prior import Prior
from gpengine.model.results import Check, Draws, Forecast

__all__ = [
    "Batch",
    "Check",
    "Comparison",
    "Draws",
    "Forecast",
    "Model",
    "Prior",
    "Solution",
    "Suggestion",
    "load",
]
