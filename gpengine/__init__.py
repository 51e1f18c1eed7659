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
    Forecast,
    Model,
    Prior,
    Solution,
    Suggestion,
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
    "FitError",
    "Forecast",
    "FormatError",
    "GPEngineError",
    "InputError",
    "LimitError",
    "Limits",
    "Model",
    "Notice",
    "Prior",
    "Solution",
    "Suggestion",
    "fit",
    "kernels",
    "load",
    "validate",
]
