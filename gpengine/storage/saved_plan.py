"""The saved form of a fit still to be run."""

from collections.abc import Iterable
from typing import Any

from gpengine.fitted import WarmStart
from gpengine.limits import Limits
from gpengine.options import FitOptions
from gpengine.storage import saved_model
from gpengine.storage.archive import pack, reading, unpack
from gpengine.storage.training_set import read_saved_table, write_table
from gpengine.tables import Dataset

KIND = "gpengine plan"


Planned = tuple[Dataset, FitOptions, WarmStart | None]


def write_plan(each: Iterable[Planned]) -> bytes:
    parts = []
    for dataset, options, start in each:
        table, arrays = write_table(dataset, options)
        parts.append(({"table": table, "start": start and start.model_dump(mode="json")}, arrays))
    return pack(KIND, parts)


def read_plan(content: bytes, limits: Limits) -> list[Planned]:
    """Open a stored plan, or a saved model as a plan that starts from its heaviest candidates."""
    with reading():
        return [
            (*read_saved_table(header["table"], arrays, limits), _start(header, len(arrays["y"])))
            for header, arrays in unpack(content, (KIND, saved_model.KIND), limits)
        ]


def _start(header: dict[str, Any], rows: int) -> WarmStart | None:
    if "fit" not in header:
        return None if header["start"] is None else WarmStart.model_validate(header["start"])
    fit = saved_model.SavedFit.model_validate(header["fit"])
    values = [
        {name: dict(zip(p.names, p.theta, strict=True)) for name, p in member.items()}
        for member in fit.members
    ]
    return WarmStart.of(fit.standings, values, rows, fit.searched_at)
