"""The public model: tables in and out, in the user's units."""

from gpengine.model.model import Model, load
from gpengine.model.prior import Prior
from gpengine.model.questions.compare import Comparison
from gpengine.model.questions.solve import Solution
from gpengine.model.questions.suggest import Batch, Suggestion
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
