"""The whole default search on real tables, beside one plain scikit-learn fit of each split.

    python -m benchmarks.search [--data ../shared/data] [--campaigns] [--rows 400]

Times are for four splits. `crps` is ours over scikit-learn's, and `covered` is the share of
held-out results in our 90% intervals. `diagnostics` is their time over that of our fits.
"""

import argparse
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.special import ndtri

import gpengine
from benchmarks.fitting import scikit_learn
from benchmarks.public_tables import ASSAYS, CAMPAIGNS, Table
from gpengine.diagnostics.cross_validation import LEVELS, LOWER, UPPER
from gpengine.predictive.scores import crps


def by_hand(table: Table, seen: pd.DataFrame, held: pd.DataFrame) -> list[np.ndarray]:
    """As a careful user would encode them: wide ranges logged, all on 0 to 1, labels one-hot."""
    both = pd.concat([seen, held])
    columns = [both[[name]].to_numpy() == seen[name].unique().tolist() for name in table.labels]
    for name in table.numeric(seen):
        values = both[name].to_numpy(float)
        least = values[values > 0].min(initial=np.inf)
        if values.min() >= 0 and values.max() > 50 * least:
            values = np.log(values + least / 2 * (values.min() == 0))
        columns.append((values - values.min()) / (np.ptp(values) or 1))
    return np.split(np.column_stack(columns).astype(float), [len(seen)])


def split(table: Table, seen: pd.DataFrame, held: pd.DataFrame) -> list[float]:
    """Our seconds, the diagnostics' and the peer's; each side's total CRPS; rows covered; rows."""
    peer, (x, new), y = scikit_learn(), by_hand(table, seen, held), table.results(held)
    times = [perf_counter()]
    model = gpengine.fit(seen, table.target, **table.fields(seen))
    times.append(perf_counter())
    model.diagnostics()
    times.append(perf_counter())
    predict = peer(x, table.results(seen))
    times.append(perf_counter())
    asked = held.drop(columns=table.target)
    ours = model.predict(asked, quantiles=LEVELS, allow_new_groups=True).quantiles
    mean, variance = predict(new)
    theirs = mean[:, None] + np.outer(np.sqrt(variance), ndtri(LEVELS))
    covered = (ours[:, LOWER] <= y + 1e-9) & (y <= ours[:, UPPER] + 1e-9)
    return [*np.diff(times), crps(y, ours).sum(), crps(y, theirs).sum(), covered.sum(), len(y)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--campaigns", action="store_true")
    parser.add_argument("--rows", type=int, default=400, help="the most to learn from")
    asked, seconds = parser.parse_args(), np.zeros(2)
    warnings.simplefilter("ignore")
    print(f"{'':26}{'ours':>7}{'sklearn':>9}{'diagnostics':>13}{'crps':>7}{'covered':>9}")
    for table in CAMPAIGNS if asked.campaigns else ASSAYS:
        each = [split(table, *sides) for sides in table.splits(asked.data, asked.rows)]
        own, studied, peer, ours, theirs, covered, rows = np.sum(each, axis=0)
        seconds += own, peer
        figures = f"{studied / own:13.2f}{ours / theirs:7.2f}{covered / rows:9.2f}"
        print(f"{table.name:26}{own:7.1f}{peer:9.1f}{figures}", flush=True)
    own, peer = seconds
    print(f"in all {own:.0f} s against {peer:.0f} s: {own / peer:.2f} of the time")


if __name__ == "__main__":
    main()
