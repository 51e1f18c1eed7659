"""Forecasts with honest uncertainty from a lab's table of experiments."""

from gpengine import kernels
from gpengine.diagnostics.study import Diagnostics
from gpengine.errors import (
    Choice,
    FitError,
    FormatError,
    GPEngineError,
    InputError,
    LimitError,
    Notice,
)
from gpengine.limits import Limits
from gpengine.model import (
    Batch,
    Check,
    Comparison,
    Draws,
    Evaluation,
    Explanation,
    Forecast,
    Model,
    Performance,
    Prior,
    Solution,
    Suggestion,
    evaluate,
    load,
)
from gpengine.training import fit, validate

__all__ = [
    "Batch",
    "Check",
    "Choice",
    "Comparison",
    "Diagnostics",
    "Draws",
    "Evaluation",
    "Explanation",
    "FitError",
    "Forecast",
    "FormatError",
    "GPEngineError",
    "InputError",
    "LimitError",
    "Limits",
    "Model",
    "Notice",
    "Performance",
    "Prior",
    "Solution",
    "Suggestion",
    "evaluate",
    "fit",
    "kernels",
    "load",
    "validate",
]
