"""LAPACK on the lower triangle of Fortran-ordered matrices, in place wherever they are large."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

from gpengine.errors import FitError
from gpengine.numerics import Array, Indices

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


def backward_solve(factor: Array, right: Array, overwrite: bool = False) -> Array:
    """L⁻ᵀ right."""
    if not right.size:
        return right
    if right.shape[1] == 1:
        return blas.dtrsv(factor, right[:, 0], lower=1, trans=1)[:, None]
    return blas.dtrsm(1.0, factor, right, lower=1, trans_a=1, overwrite_b=overwrite)


def solve(factor: Array, right: Array) -> Array:
    """(L Lᵀ)⁻¹ right. A product with the inverse loses far more to rounding."""
    return backward_solve(factor, forward_solve(factor, right))


def invert_in_place(factor: Array) -> Array:
    """The lower triangle of (L Lᵀ)⁻¹, written over L."""
    return lapack.dpotri(factor, lower=1, overwrite_c=1)[0]


def whole_inverse(factor: Array) -> Array:
    """(L Lᵀ)⁻¹, both triangles."""
    return symmetric(invert_in_place(np.array(factor, order="F")))


def symmetric(lower: Array) -> Array:
    return np.asfortranarray(np.tril(lower) + np.tril(lower, -1).T)


def inner(left: Array, right: Array) -> Array:
    """leftᵀ right, by the BLAS that has the threads."""
    if not left.size or not right.size:
        return np.zeros((left.shape[1], right.shape[1]))
    return blas.dgemm(1.0, left, right, trans_a=1)


def column_norms(matrix: Array) -> Array:
    """The squared norm of each column."""
    return np.einsum("ij,ij->j", matrix, matrix)


def symmetric_product(lower: Array, right: Array) -> Array:
    return blas.dsymm(1.0, lower, right, lower=1)


def log_determinant(factor: Array) -> float:
    return 2 * float(np.log(factor.diagonal()).sum())


def pivoted_cholesky(matrix: Array, least: float = -1.0) -> tuple[Array, Indices]:
    """R with R Rᵀ ≈ matrix, and its pivots: the rows of R that form a lower triangle.

    It stops when no variance above `least` is left or, by default, none above rounding.
    """
    factor, order, rank, _ = lapack.dpstrf(matrix, tol=least, lower=1)
    rank = rank if matrix.diagonal().max() > least else 0  # LAPACK always takes the first pivot
    root = np.empty((len(matrix), rank))
    root[order - 1] = np.tril(factor)[:, :rank]
    return root, order[:rank].astype(np.intp) - 1


def sound_root(covariance: Array, least: float = -1.0) -> tuple[Array, Indices]:
    """A pivoted Cholesky that ends where its pivots are only rounding.

    A posterior carries the rounding of a far larger prior, and a pivot below that inflates other
    rows. The sign is a row that gets more than its variance, by more than the pivot's own.
    """
    root, pivots = pivoted_cholesky(covariance, least)
    excess = (np.cumsum(root**2, axis=1) - covariance.diagonal()[:, None]).max(axis=0)
    is_sound = excess <= root[pivots].diagonal() ** 2
    rank = int(np.logical_and.accumulate(is_sound).sum())
    return root[:, :rank], pivots[:rank]


def normal_draws(mean: Array, covariance: Array, count: int, rng: np.random.Generator) -> Array:
    """Draws from a normal, as rows. Pivoting takes a singular covariance without any jitter."""
    root, pivots = sound_root(covariance)
    return mean + rng.standard_normal((count, len(mean)))[:, : len(pivots)] @ root.T
