"""The sizes past which input is refused at once."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Pass one as `limits=` to `fit` or `load` to change a limit."""

    max_rows: int = 100_000
    """Rows in a training table or a prediction."""
    max_file_rows: int = 1_000_000
    """Rows in a prediction that is answered as a file, which is done a block at a time."""
    max_columns: int = 200
    """Columns in a table, used or not."""
    max_levels: int = 5_000
    """Distinct labels in one group or factor column."""
    max_conditions: int = 5_000
    """Distinct conditions for exact inference, whose time grows with their cube."""
    max_mcmc_conditions: int = 1_000
    """Distinct conditions for `fit_method="mcmc"`."""
    fit_memory_bytes: int = 8 * 2**30
    """The memory of one fit. `inference="auto"` turns sparse where an exact fit might need more,
    and the service stops a fit that passes it."""
    max_sample_rows: int = 100_000
    """Rows in one joint draw."""
    max_samples: int = 10_000
    """Draws in one request."""
    max_values: int = 2_000_000
    """Rows times draws, or rows times quantiles, in one reply."""
    max_suggestions: int = 100
    """Runs in one suggested batch."""
    max_candidates: int = 20_000
    """Rows to choose a batch from."""
    max_pending: int = 500
    """Runs that a batch has to allow for."""
    max_solutions: int = 5_000
    """Curves, or crossings of them, in one request."""
    max_model_bytes: int = 256 * 2**20
    """A saved model, once unzipped."""
