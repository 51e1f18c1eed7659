"""Large screens, standard curves and real plates, beside a four-parameter logistic (4PL) fit.

    python -m benchmarks.screens [--only sizes,standards,halves] [--data FOLDER]

sizes      The fit and `potency` on simulated screens of 10 doses and a control in duplicate, each
           in a fresh process. The 4PL has three starts, and is timed on 300 compounds.
standards  A simulated ELISA with 8 single-well standards, and 10 unknowns read off it by `solve`.
halves     Each real table is split into two halves of its replicates, which are fitted apart. The
           figure is the root mean square of log10(one half's IC50 / the other's), over the curves
           to which both methods give an IC50 in both halves.
"""

import argparse
import resource
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import gpengine
from benchmarks.dose_response import hill, logistic, logistic_fit, simulated

PEER_COMPOUNDS, SPLITS = 300, 3
REAL = {  # the dose, the curve, what is averaged over, and the fields of the fit
    "valproate_six_labs": ("conc", "experiment", [], {"target": "viability"}),
    "acrylamide_plates": (
        "conc_mm",
        "plate",
        [],
        {"target": "viability", "features": ["plate", "conc_mm"]},
    ),
    "bt20_live_dead": ("conc", "drug", ["plate"], {"target": "live", "trials": "total"}),
}


def timed(compounds: int) -> tuple[float, float, float, float]:
    """Seconds for the fit, `potency` and `solve`, and the peak memory in MB before the last."""
    rows = simulated(np.random.default_rng(0), [logistic] * compounds, 10, 2).rows
    times = [perf_counter()]
    model = gpengine.fit(rows, "response", kind="real")
    times.append(perf_counter())
    model.potency()
    times.append(perf_counter())
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    model.solve("dose", 0.5, by=["compound"])
    return *np.diff([*times, perf_counter()]), memory


def sizes(_: Path) -> None:
    rows = simulated(np.random.default_rng(0), [logistic] * PEER_COMPOUNDS, 10, 2).rows
    started = perf_counter()
    for _, own in rows.groupby("compound"):
        logistic_fit(own.dose.to_numpy(), own.response.to_numpy())
    peer = perf_counter() - started
    for compounds in (PEER_COMPOUNDS, 500, 3_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            fit, potency, solve, memory = fresh.submit(timed, compounds).result()
        print(
            f"{compounds:5} compounds: fit {fit:.1f} s, potency {potency:.1f} s, together "
            f"{(fit + potency) / peer:.1f} times {PEER_COMPOUNDS} 4PL fits; {memory:.0f} MB; "
            f"solve {solve:.1f} s"
        )


def read_off(seed: int) -> list[bool]:
    warnings.simplefilter("ignore")
    rng, standards = np.random.default_rng(seed), 12.5 / 2.0 ** np.arange(8)
    middle, slope, noise = rng.uniform(1.5, 5), rng.uniform(0.8, 1.3), rng.uniform(0.01, 0.04)

    def measured(amounts: np.ndarray) -> np.ndarray:
        return 0.15 + 2.2 * hill(amounts, middle, slope) + rng.normal(0, noise, len(amounts))

    model = gpengine.fit({"conc": standards, "od": measured(standards)}, "od")
    unknowns = np.exp(rng.uniform(np.log(0.3), np.log(8), 10))
    found = model.solve("conc", rows={"od": measured(unknowns)})
    return [
        (s.lower or 0) <= x <= (s.upper or np.inf) for s, x in zip(found, unknowns, strict=True)
    ]


def standards(_: Path) -> None:
    covered = np.mean(Parallel(-1)(delayed(read_off)(seed) for seed in range(200)))
    print(f"single-well standards: 95% intervals cover {covered:.1%} of the unknowns")


def ic50s(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    warnings.simplefilter("ignore")
    (dose, curve, averaged, fields), found = REAL[name], {}
    ours = gpengine.fit(rows, **fields).potency(by=[curve], average_over=averaged)
    y = rows[fields["target"]] / (rows[fields["trials"]] if "trials" in fields else 1)
    for each in ours:
        own = rows[curve] == (label := each.row[curve])
        doses = rows[dose][own].to_numpy()
        if each.ic and len(np.unique(doses)) > 4:
            fitted = logistic_fit(doses, y[own].to_numpy())
            grid = np.geomspace(doses[doses > 0].min(), doses.max(), 4_000)
            if (past := fitted(grid) <= fitted(np.zeros(1)) / 2).any():
                found[label] = {"ours": each.ic.median, "4PL": grid[past.argmax()]}
    return np.log10(pd.DataFrame.from_dict(found, orient="index"))


def halves(data: Path) -> None:
    for name, (dose, curve, averaged, _) in REAL.items():
        table, parts = pd.read_csv(data / f"{name}.csv"), []
        for seed in range(SPLITS):
            rows = table.sample(frac=1, random_state=seed)
            # Where the replicates are plates, whole plates go to one half.
            turns = rows.groupby([curve, dose]).cumcount()
            if averaged:
                turns = rows.groupby(curve)[averaged[0]].transform(lambda own: own.factorize()[0])
            parts += [rows[turns % 2 == half] for half in (0, 1)]
        found = Parallel(-1)(delayed(ic50s)(rows, name) for rows in parts)
        gaps = pd.concat([a - b for a, b in zip(found[::2], found[1::2], strict=True)]).dropna()
        ours, peer = np.sqrt((gaps**2).mean())
        print(f"{name}: {len(gaps)} pairs, {ours:.4f} against {peer:.4f}, ratio {ours / peer:.2f}")


def main() -> None:
    parts = {part.__name__: part for part in (sizes, standards, halves)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    asked = parser.parse_args()
    for name in asked.only.split(","):
        parts[name](asked.data)


if __name__ == "__main__":
    main()
