"""Kernels for building a model by hand. They add with `+` and multiply with `*`."""

from gpengine.kernels.base import Hyperparameter, Kernel
from gpengine.kernels.elementary import Constant, Linear, White
from gpengine.kernels.periodic import Periodic
from gpengine.kernels.stationary import RBF, Matern12, Matern32, Matern52, RationalQuadratic

__all__ = [
    "RBF",
    "Constant",
    "Hyperparameter",
    "Kernel",
    "Linear",
    "Matern12",
    "Matern32",
    "Matern52",
    "Periodic",
    "RationalQuadratic",
    "White",
]
