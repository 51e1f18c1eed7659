"""The time of a one-row forecast from an averaged model, over that from the same table's peak.

    python -m benchmarks.forecasting

The table is 24 simulated rows. `search` leaves every choice open, so both models are mixtures.
`one candidate` fixes them all, so the peak is a single one.
"""

from timeit import repeat

import gpengine
from benchmarks.friedman import FIELDS, as_table, friedman


def milliseconds(fields: dict[str, object], method: str) -> float:
    table = as_table(*friedman(24, 0))
    model = gpengine.fit(table, "y", fit_method=method, **fields)
    row = {name: float(cells[0]) for name, cells in table.items() if name != "y"}
    return 10 * min(repeat(lambda: model.predict(row), number=100, repeat=5))


def main() -> None:
    for name, fields in {"search": {}, "one candidate": FIELDS}.items():
        peak, auto, mcmc = (milliseconds(fields, method) for method in ("map", "auto", "mcmc"))
        print(f"{name:15}map {peak:.2f} ms; auto {auto / peak:.2f} times; mcmc {mcmc / peak:.2f}")


if __name__ == "__main__":
    main()
