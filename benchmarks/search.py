"""The whole search's time on the yardstick's splits, beside one plain scikit-learn fit of each.

    python -m benchmarks.search [--yardstick ../shared/yardstick]

The yardstick's own score.py measures the accuracy.
"""

import argparse
import importlib
import sys
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

import gpengine
from benchmarks.fitting import scikit_learn

ROLES = ("kind", "trials", "groups", "categorical", "numeric")


def by_hand(table: pd.DataFrame, numeric: list[str], labels: list[str]) -> np.ndarray:
    """As the yardstick's peers get it: wide ranges logged, all on 0 to 1, labels one-hot."""
    columns = [pd.get_dummies(table[name]).to_numpy(float) for name in labels]
    for name in numeric:
        values = table[name].to_numpy(float)
        least = values[values > 0].min(initial=np.inf)
        if values.min() >= 0 and values.max() > 50 * least:
            values = np.log(values + least / 2 * (values.min() == 0))
        columns.append((values - values.min()) / (np.ptp(values) or 1))
    return np.column_stack(columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yardstick", type=Path, default=Path("../shared/yardstick"))
    folder = parser.parse_args().yardstick
    sys.path.append(str(folder))
    warnings.simplefilter("ignore")
    peer, total = scikit_learn(), np.zeros(2)
    print(f"{'seconds for four splits':26}{'ours':>8}{'sklearn':>9}")
    for case in importlib.import_module("cases").load(folder / "cases.json"):
        fields = {role: getattr(case, role) for role in ROLES if getattr(case, role)}
        seconds = np.zeros(2)
        for train, _ in case.splits(folder.parent / "data"):
            x, start = by_hand(train, case.numeric, case.labels), perf_counter()
            gpengine.fit(train, case.target, **fields)
            middle = perf_counter()
            peer(x, case.observed(train))
            seconds += middle - start, perf_counter() - middle
        total += seconds
        print(f"{case.name:26}{seconds[0]:8.1f}{seconds[1]:9.1f}", flush=True)
    print(
        f"in all {total[0]:.0f} s against {total[1]:.0f} s: {total[0] / total[1]:.2f} of the time"
    )


if __name__ == "__main__":
    main()
