"""Which kind of inference a table gets, and the tables that are too large for what was asked."""

from collections.abc import Iterator

from gpengine.errors import LimitError, Notice
from gpengine.gp.training_data import TrainingData
from gpengine.limits import Limits
from gpengine.options import FitOptions

EXACT_BYTES = 48  # for each pair of conditions: three matrices, in half the memory allowed
FEW = 50  # conditions, up to which θ is drawn unasked; with more, its doubt is nearly linear
MOST_SPARSE_LEVELS = 2_000  # in all label columns, since each level is an inducing point


def most_exact(limits: Limits) -> int:
    return min(limits.max_conditions, int((limits.fit_memory_bytes / EXACT_BYTES) ** 0.5))


def is_sparse(data: TrainingData, options: FitOptions, limits: Limits) -> bool:
    if options.inference == "auto":
        return len(data.replicates) > most_exact(limits)
    return options.inference == "sparse"


def why_sparse(data: TrainingData, options: FitOptions, limits: Limits) -> Iterator[Notice]:
    """A warning, if a limit made the fit sparse."""
    if options.inference == "auto" and is_sparse(data, options, limits):
        most, size = most_exact(limits), len(data.replicates)
        cause = "max_conditions" if most == limits.max_conditions else "fit_memory_bytes"
        message = (
            f"The table has {size:,} distinct conditions, and {cause} allows exact inference on "
            f"{most:,}, so the model is a sparse approximation. It still learns from every row."
        )
        yield Notice("sparse_inference", message, value=float(size))


def check_request(data: TrainingData, options: FitOptions, limits: Limits) -> None:
    """Raise a LimitError if the table is too large for the inference that was asked for."""
    check_size(data, is_sparse(data, options, limits), limits)
    if options.fit_method == "mcmc":
        check_sampled_size(data, limits)


def allows(data: TrainingData, options: FitOptions, limits: Limits) -> bool:
    try:
        check_request(data, options, limits)
    except LimitError:
        return False
    return True


def check_size(data: TrainingData, sparse: bool, limits: Limits) -> None:
    size, levels = len(data.replicates), sum(len(data.levels(name)) for name in data.labelled)
    if not sparse and size > limits.max_conditions:
        raise LimitError.of(
            "too_many_conditions",
            f"The table has {size:,} distinct conditions, and the limit for exact inference is "
            f"{limits.max_conditions:,}. Replicates don't count. Fit with inference=auto, or "
            "raise max_conditions.",
        )
    if sparse and levels > MOST_SPARSE_LEVELS:
        raise LimitError.of(
            "too_many_levels",
            f"The label columns have {levels:,} levels in all, and sparse inference takes "
            f"{MOST_SPARSE_LEVELS:,}. Ignore the finest column, such as a plate or a well.",
        )


def check_sampled_size(data: TrainingData, limits: Limits) -> None:
    if len(data.replicates) > limits.max_mcmc_conditions:
        raise LimitError.of(
            "too_many_conditions",
            f"The table has {len(data.replicates):,} distinct conditions, and the limit for "
            f"fit_method=mcmc is {limits.max_mcmc_conditions:,}. So many leave little doubt about "
            "the hyperparameters: fit with fit_method=auto, or raise max_mcmc_conditions.",
        )
