"""Everything that a fit decided. The search makes one, storage keeps it, and a Model wraps it."""

from dataclasses import dataclass

from gpengine.errors import LimitError, Notice
from gpengine.limits import Limits
from gpengine.numerics import Array
from gpengine.options import FitOptions
from gpengine.recipe.candidate import Candidate
from gpengine.recipe.training_data import TrainingData
from gpengine.tables import Dataset


@dataclass(frozen=True)
class Fitted:
    dataset: Dataset
    options: FitOptions
    data: TrainingData
    members: tuple[Candidate, ...]
    """Heaviest first."""
    weights: Array
    warnings: tuple[Notice, ...]
    seconds: float


def check_size(data: TrainingData, limits: Limits) -> None:
    if len(data.replicates) > limits.max_conditions:
        raise LimitError.of(
            "too_many_conditions",
            f"The table has {len(data.replicates):,} distinct conditions, and the limit is "
            f"{limits.max_conditions:,}. Replicates don't count. Use fewer rows, round the "
            "inputs, or raise max_conditions.",
        )
