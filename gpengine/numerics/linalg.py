"""LAPACK on the lower triangle of Fortran-ordered matrices, in place wherever they are large.

Factors, solves and inverses also take a batch of matrices, along a leading axis.
"""

from collections.abc import Callable
from functools import partial
from itertools import repeat

import numpy as np
from scipy.linalg import blas, lapack

from gpengine.errors import FitError
from gpengine.numerics import Array, Batched, Indices

JITTERS = (1e-12, 1e-10, 1e-8, 1e-6, 1e-4)  # shares of the mean diagonal


def for_each(function: Callable[[Array, Array], Array], left: Array, right: Array) -> Array:
    """Apply a function of two matrices to them, or to each pair of a batch."""
    if left.ndim == 2:
        return function(left, right)
    return np.array([*map(function, left, right if right.ndim == 3 else repeat(right))])


def cholesky(
    fill: Callable[[], Array], noise: Array, jitter: Batched = 0.0
) -> tuple[Array, Batched]:
    """L with L Lᵀ = fill() + diag(noise + jitter), and the jitter, raised if it had to be.

    The factor overwrites the matrix, so a failed attempt calls `fill` again.
    """
    for next_share in (*JITTERS, 0.0):
        matrix = np.ascontiguousarray(fill().mT).mT
        diagonal = np.einsum("...ii->...i", matrix)
        size = diagonal.sum(axis=-1) / diagonal.shape[-1]
        diagonal += noise + np.asarray(jitter)[..., None]
        codes = [lapack.dpotrf(each, lower=1, clean=0, overwrite_a=1)[1] for each in _all(matrix)]
        failed = np.array(codes).reshape(size.shape) + ~np.isfinite(diagonal.sum(axis=-1))
        if not failed.any():
            return matrix, jitter
        jitter = np.maximum(jitter, next_share * size * (failed != 0))
    raise FitError("The kernel's matrix is not positive definite, even with jitter added.")


def small_cholesky(matrix: Array) -> Array:
    if matrix.shape[-1] <= 1:
        return np.sqrt(matrix)
    return cholesky(lambda: matrix.mT.copy().mT, np.zeros(1))[0]


def forward_solve(factor: Array, right: Array, overwrite: bool = False) -> Array:
    """L⁻¹ right."""
    return _triangular_solve(factor, right, False, overwrite)


def backward_solve(factor: Array, right: Array, overwrite: bool = False) -> Array:
    """L⁻ᵀ right."""
    return _triangular_solve(factor, right, True, overwrite)


def _triangular_solve(factor: Array, right: Array, transposed: bool, overwrite: bool) -> Array:
    if factor.shape[-1] == 1:
        return right / factor
    if not right.size:
        return np.empty((*factor.shape[:-1], right.shape[-1]))

    def solved(lower: Array, columns: Array) -> Array:
        if columns.shape[1] == 1:  # several times faster than the matrix routine
            return blas.dtrsv(lower, columns[:, 0], lower=1, trans=transposed)[:, None]
        return blas.dtrsm(1.0, lower, columns, lower=1, trans_a=transposed, overwrite_b=overwrite)

    return for_each(solved, factor, right)


def _all(matrices: Array) -> Array:
    return matrices if matrices.ndim == 3 else matrices[None]


def solve(factor: Array, right: Array) -> Array:
    """(L Lᵀ)⁻¹ right. A product with the inverse loses far more to rounding."""
    return backward_solve(factor, forward_solve(factor, right))


def invert_in_place(factor: Array) -> Array:
    """The lower triangle of (L Lᵀ)⁻¹, written over L."""
    for each in _all(factor):
        lapack.dpotri(each, lower=1, overwrite_c=1)
    return factor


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
    return np.einsum("...ij,...ij->...j", matrix, matrix)


def symmetric_product(lower: Array, right: Array) -> Array:
    return for_each(partial(blas.dsymm, 1.0, lower=1), lower, right)


def log_determinant(factor: Array) -> Batched:
    return 2 * np.log(factor.diagonal(0, -2, -1)).sum(axis=-1)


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
