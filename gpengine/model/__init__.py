"""The public model: tables in and out, in the user's units."""

from gpengine.model.model import Model, load
from gpengine.model.prior import Prior
from gpengine.model.results import Draws, Forecast

__all__ = ["Draws", "Forecast", "Model", "Prior", "load"]
