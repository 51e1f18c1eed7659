"""LAPACK on the lower triangle of Fortran-ordered matrices, in place wherever they are large."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

from gpengine.errors import FitError
from gpengine.numerics import Array

JITTERS = (1e-12, 1e-10, 1e-8, 1e-6, 1e-4)  # shares of the mean diagonal


def cholesky(fill: Callable[[], Array], noise: Array, jitter: float = 0.0) -> tuple[Array, float]:
    """L with L Lᵀ = fill() + diag(noise + jitter), and the jitter, raised if it had to be.

    The factor overwrites the matrix, so a failed attempt calls `fill` again.
    """
    for next_share in (*JITTERS, 0.0):
        matrix = fill()
        diagonal = np.einsum("ii->i", matrix)
        size = float(diagonal.sum()) / len(diagonal)
        diagonal += noise + jitter
        factor, failed = lapack.dpotrf(matrix, lower=1, clean=0, overwrite_a=1)
        if not failed and np.isfinite(factor.diagonal()).all():
            return factor, jitter
        jitter = max(jitter, next_share * size)
    raise FitError("The kernel's matrix is not positive definite, even with jitter added.")


def small_cholesky(matrix: Array) -> Array:
    if not matrix.size:
        return matrix
    return cholesky(lambda: np.array(matrix, order="F"), np.zeros(len(matrix)))[0]


def forward_solve(factor: Array, right: Array, overwrite: bool = False) -> Array:
    """L⁻¹ right."""
    if not right.size:
        return right
    if right.shape[1] == 1:  # several times faster than the matrix routine
        return blas.dtrsv(factor, right[:, 0], lower=1)[:, None]
    return blas.dtrsm(1.0, factor, right, lower=1, overwrite_b=overwrite)


def backward_solve(factor: Array, right: Array) -> Array:
    """L⁻ᵀ right."""
    if not right.size:
        return right
    if right.shape[1] == 1:
        return blas.dtrsv(factor, right[:, 0], lower=1, trans=1)[:, None]
    return blas.dtrsm(1.0, factor, right, lower=1, trans_a=1)


def invert_in_place(factor: Array) -> Array:
    """The lower triangle of (L Lᵀ)⁻¹, written over L."""
    return lapack.dpotri(factor, lower=1, overwrite_c=1)[0]


def symmetric_product(lower: Array, right: Array) -> Array:
    return blas.dsymm(1.0, lower, right, lower=1)


def log_determinant(factor: Array) -> float:
    return 2 * float(np.log(factor.diagonal()).sum())


def normal_draws(mean: Array, covariance: Array, count: int, rng: np.random.Generator) -> Array:
    """Draws as rows. Pivoting takes a singular covariance as it is, so no jitter blurs them."""
    factor, pivots, rank, _ = lapack.dpstrf(covariance, lower=1)
    root = np.empty((len(mean), rank))
    root[pivots - 1] = np.tril(factor)[:, :rank]
    return mean + rng.standard_normal((count, len(mean)))[:, :rank] @ root.T
