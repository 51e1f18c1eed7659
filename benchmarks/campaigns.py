"""What a campaign's model knows: untried levels, a slow result, and the chance of passing.

    python -m benchmarks.campaigns [--only descriptors,slow,passing,large] [--data ../shared/data]

`large` prints a time alone. To compare it with a release, run that function on the release too.
"""

import argparse
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

import gpengine
from benchmarks.friedman import COLUMNS, friedman
from gpengine.predictive.scores import crps, even_levels

LEVELS = even_levels(50)
DESCRIBED = {"perovskite_gaps": ["hse_gap"], "redox_molecules": ["abs_lam_diff", "ered", "gsol"]}
SEVERAL = {
    "suzuki_flow": ["yield", "turnover"],
    "lipid_nanoparticles": ["drug_loading", "encap_efficiency", "particle_diameter"],
    "redox_molecules": DESCRIBED["redox_molecules"],
}
ROWS, FOLDS, TABLES = 80, 4, 12


def score(model: gpengine.Model, rows: pd.DataFrame) -> float:
    quantiles = model.predict(rows, quantiles=LEVELS).quantiles
    return float(crps(rows[model.targets[0]].to_numpy(), quantiles).mean())


def levels_of(table: pd.DataFrame) -> dict[str, list[str]]:
    return {name: sorted(set(own)) for name, own in table.select_dtypes(exclude="number").items()}


def descriptors(folder: Path) -> None:
    """Each quarter of the levels of each factor with at least eight is held out of 80 runs."""
    ratios = []
    for name, targets in DESCRIBED.items():
        table, given = pd.read_csv(folder / f"{name}.csv"), {}
        for column, level, word, value in pd.read_csv(folder / f"{name}_descriptors.csv").values:
            given.setdefault(column, {}).setdefault(level, {})[word] = value
        levels, found = levels_of(table), []
        for column in (column for column, own in levels.items() if len(own) >= 2 * FOLDS):
            for fold, target in np.ndindex(FOLDS, len(targets)):
                rows = table[[*levels, targets[target]]]
                is_held = rows[column].isin(levels[column][fold::FOLDS])
                seen = rows[~is_held].sample(ROWS, random_state=fold)
                ways = {"descriptors": given}, {"levels": levels}
                models = (gpengine.fit(seen, targets[target], **way) for way in ways)
                found.append(
                    [score(own, rows[is_held]) / rows[targets[target]].std() for own in models]
                )
        ratios.append(np.divide(*np.mean(found, axis=0)))
        print(f"{name}: CRPS with descriptors, over that without: {ratios[-1]:.2f}", flush=True)
    print(f"together: {np.mean(ratios):.2f} (target: at most 0.8)")


def slow(_: Path) -> None:
    """Simulated: 100 runs of three settings, of which 15 have the slow result."""
    for alike, target in ((0.9, 0.8), (0.0, 1.03)):
        found = []
        for seed in range(TABLES):
            rng = np.random.default_rng(seed)
            table = pd.DataFrame(x := rng.random((400, 3)), columns=["a", "b", "c"])
            waves = np.cos(x @ rng.normal(0, 2.5, (2, 3, 50)) + rng.uniform(0, 7, (2, 1, 50)))
            quick, apart = waves.sum(axis=2) / waves.sum(axis=2).std(axis=1, keepdims=True)
            table["quick"] = quick + rng.normal(0, 0.15, 400)
            table["slow"] = alike * quick + (1 - alike**2) ** 0.5 * apart + rng.normal(0, 0.15, 400)
            seen = table[:100].assign(slow=table.slow[:15])
            both = gpengine.fit(seen, targets=["slow", "quick"])
            alone = gpengine.fit(seen[:15].drop(columns="quick"), "slow")
            found.append([score(own, table[100:]) for own in (both, alone)])
        ratio = np.divide(*np.mean(found, axis=0))
        print(
            f"correlation {alike}: CRPS over its own fit's {ratio:.2f} (target: at most {target})"
        )


def passing(folder: Path) -> None:
    """50 runs are fitted. Each result must lie above or below one of its own quantiles."""
    found = []
    for name, targets in SEVERAL.items():
        table = pd.read_csv(folder / f"{name}.csv")
        for seed in range(FOLDS):
            rng, rows = np.random.default_rng(seed), table.sample(frac=1, random_state=seed)
            model, held = (
                gpengine.fit(rows[:50], targets=targets, levels=levels_of(table)),
                rows[50:150],
            )
            for _ in range(20):
                ends = held[targets].quantile(rng.uniform(0.2, 0.8))
                is_least = rng.random(len(targets)) < 0.5
                each = zip(ends.items(), is_least, strict=True)
                limits = {n: [end, None] if least else [None, end] for (n, end), least in each}
                met = np.where(is_least, held[targets] >= ends, held[targets] <= ends).all(axis=1)
                found += zip(model.predict(held, require=limits).p_pass, met, strict=True)
    found = pd.DataFrame(found, columns=["p_pass", "observed"])
    fifths = found.groupby(np.minimum(found.p_pass * 5, 4).astype(int))
    print(fifths.mean().assign(n=fifths.size()).round(3), "\n(target: within 0.05 in each fifth)")


def large(_: Path) -> None:
    x, y = friedman(2_000, seed=0)
    model = gpengine.fit(pd.DataFrame(x, columns=COLUMNS).assign(y=y), "y", kernel="matern52")
    start = process_time()
    model.suggest(100)
    print(f"100 suggestions from 2,000 rows: {process_time() - start:.1f} CPU seconds")


def main() -> None:
    parts = {part.__name__: part for part in (descriptors, slow, passing, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    asked = parser.parse_args()
    for name in asked.only.split(","):
        parts[name](asked.data)


if __name__ == "__main__":
    main()
