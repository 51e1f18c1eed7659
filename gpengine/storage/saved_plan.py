"""The saved form of a fit still to be run."""

from gpengine.fitted import WarmStart
from gpengine.limits import Limits
from gpengine.options import FitOptions
from gpengine.storage import saved_model
from gpengine.storage.archive import pack, reading, unpack
from gpengine.storage.training_set import read_saved_table, write_table
from gpengine.tables import Dataset

KIND = "gpengine plan"


def write_plan(dataset: Dataset, options: FitOptions, start: WarmStart | None) -> bytes:
    table, arrays = write_table(dataset, options)
    return pack(KIND, {"table": table, "start": start and start.model_dump(mode="json")}, arrays)


def read_plan(content: bytes, limits: Limits) -> tuple[Dataset, FitOptions, WarmStart | None]:
    """Open a stored plan, or a saved model as a plan that starts from its heaviest candidate."""
    with reading():
        header, arrays = unpack(content, (KIND, saved_model.KIND), limits)
        start = None
        if "fit" in header:
            fit = saved_model.SavedFit.model_validate(header["fit"])
            values = [
                {name: dict(zip(p.names, p.theta, strict=True)) for name, p in member.items()}
                for member in fit.members
            ]
            start = WarmStart.of(fit.standings, values, len(arrays["y"]), fit.searched_at)
        elif header["start"] is not None:
            start = WarmStart.model_validate(header["start"])
        return *read_saved_table(header["table"], arrays, limits), start
