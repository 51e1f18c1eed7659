"""Running jobs away from the server. A job only names its model, and the store has the rest."""

from typing import Literal, NamedTuple


class Job(NamedTuple):
    kind: Literal["fit", "diagnose"]
    model_id: str
