"""The public model: tables in and out, in the user's units."""

from gpengine.model.designs import design
from gpengine.model.evaluation import Evaluation
from gpengine.model.model import Model, evaluate, load
from gpengine.model.performance import Performance
from gpengine.model.prior import Prior
from gpengine.model.questions.aims import Outcome
from gpengine.model.questions.best import Best, Optimum
from gpengine.model.questions.compare import Comparison
from gpengine.model.questions.explain import Explanation
from gpengine.model.questions.potency import Estimate, Potency
from gpengine.model.questions.solve import Solution
from gpengine.model.questions.suggest import Batch, Suggestion
from gpengine.model.results import Check, Draws, Forecast

__all__ = [
    "Batch",
    "Best",
    "Check",
    "Comparison",
    "Draws",
    "Estimate",
    "Evaluation",
    "Explanation",
    "Forecast",
    "Model",
    "Optimum",
    "Outcome",
    "Performance",
    "Potency",
    "Prior",
    "Solution",
    "Suggestion",
    "design",
    "evaluate",
    "load",
]
