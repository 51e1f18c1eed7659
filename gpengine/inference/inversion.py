"""The precision that belongs to each kind of posterior."""

from gpengine.inference.exact import ExactPosterior
from gpengine.inference.exact_precision import ExactPrecision
from gpengine.inference.neighbourhood_precision import NeighbourhoodPrecision
from gpengine.inference.neighbourhoods import NeighbourhoodPosterior
from gpengine.inference.posterior import Posterior
from gpengine.inference.precision import Precision
from gpengine.inference.sparse import SparsePosterior
from gpengine.inference.sparse_precision import SparsePrecision


def precision_of(posterior: Posterior, with_moves: bool) -> Precision:
    """Invert a posterior. This overwrites its factor."""
    if isinstance(posterior, SparsePosterior):
        return SparsePrecision(posterior)
    if isinstance(posterior, NeighbourhoodPosterior):
        return NeighbourhoodPrecision(posterior)
    assert isinstance(posterior, ExactPosterior)
    return ExactPrecision(posterior, with_moves)
