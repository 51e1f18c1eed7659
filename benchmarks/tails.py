"""How far forecasts and suggestions stray from the data, inside the tested ranges of real tables.

    python -m benchmarks.tails [--data ../shared/data] [--only NAME ...] [--seed 0]

Each table is fitted as `real` and, if it is never negative, as `amount` (and as `count`, if it is
one), on 24 of its rows and on up to 150. Figures are in ranges of the training targets. The exit
status is 1 if a mean lies more than two ranges outside them, or a suggestion wins by a tail alone.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import gpengine

SIZES, POINTS = (24, 150), 2_000
FARTHEST, REAL_GAIN = 2.0, 0.05


class Source(NamedTuple):
    """Every column but the results and those in `ignore` is an input."""

    results: tuple[str, ...]
    groups: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


SOURCES = {
    "acrylamide_plates": Source(("viability", "fluorescence"), ("plate",), ("day", "well")),
    "alfalfa_salt_germination": Source(("germination",), ("genotype",)),
    "bt20_live_dead": Source(("live",), ("plate",), ("total",)),
    "buchwald_amination": Source(("yield",)),
    "codling_moth": Source(("alive",), ("cultivar", "run"), ("year", "conc_time_sum", "total")),
    "daphnia_mixture": Source(("immobile",), (), ("total",)),
    "direct_arylation": Source(("yield_fraction",)),
    "dnase": Source(("optical_density",), ("run",)),
    "enzyme_oxidation": Source(("conversion",)),
    "gasoline_yield": Source(("yield_fraction",), (), ("batch",)),
    "hplc_injection": Source(("peak_area",)),
    "lipid_nanoparticles": Source(("drug_loading", "encap_efficiency", "particle_diameter")),
    "mauna_loa_co2": Source(("co2_ppm",)),
    "mcycle": Source(("accel_g",)),
    "msc_cryo_viability": Source(("viability",), ("batch",)),
    "nitrofen": Source(("offspring",)),
    "olympic_100m_men": Source(("time_s",)),
    "oxide_catalysts": Source(("overpotential",)),
    "perovskite_gaps": Source(("hse_gap",)),
    "polymer_blends": Source(("conductivity",)),
    "printed_barrels": Source(("toughness",)),
    "redox_molecules": Source(("abs_lam_diff", "ered", "gsol")),
    "silver_nanoparticles": Source(("spectrum_score",)),
    "snails": Source(("alive",), ("species",), ("total",)),
    "snar_flow": Source(("impurity",)),
    "suzuki_flow": Source(("yield", "turnover")),
    "uci_concrete": Source(("strength_mpa",)),
    "uci_power_plant": Source(("power_mw",)),
    "urine_crystals": Source(("crystals",)),
    "valproate_six_labs": Source(("viability",), ("lab", "experiment")),
}


class Strays(NamedTuple):
    mean: float
    """The farthest that a mean lies outside the targets."""
    median: float
    by_tail: bool
    """Whether a suggestion promises a real gain, though its upper quartile is below the data's."""

    @property
    def is_wild(self) -> bool:
        return self.mean > FARTHEST or self.by_tail


def inside(model: gpengine.Model, table: pd.DataFrame) -> pd.DataFrame:
    """Corners and random points of the tested ranges, with every level and only tested groups."""
    rng, features = np.random.default_rng(0), model.schema.features
    groups = [feature.column for feature in features if feature.role == "group"]
    rows = table[groups].iloc[rng.integers(len(table), size=POINTS)].reset_index(drop=True)
    for feature in features:
        if feature.role == "categorical":
            rows[feature.column] = rng.choice(feature.levels or (), POINTS)
        elif feature.min is not None and feature.max is not None:
            values = rng.uniform(feature.min, feature.max, POINTS)
            values[::2] = rng.choice([feature.min, feature.max], POINTS // 2)
            rows[feature.column] = values
    return rows


def strays(model: gpengine.Model, table: pd.DataFrame) -> Strays:
    y = table[model.schema.target.column].to_numpy(float)
    forecast, width = model.predict(inside(model, table)), np.ptp(y)
    mean, median = (
        max(values.max() - y.max(), y.min() - values.min(), 0) / width
        for values in (forecast.mean, forecast.median)
    )
    (best,) = model.suggest(1)
    groups = [feature.column for feature in model.schema.features if feature.role == "group"]
    likely = model.predict(best.row, coverage=0.5, average_over=groups).upper[0]
    promises = (best.expected_improvement or 0) > REAL_GAIN * width
    return Strays(mean, median, promises and likely < np.quantile(y, 0.75))


def fit(table: pd.DataFrame, target: str, kind: str, source: Source) -> gpengine.Model:
    others = {*source.results, *source.groups, *source.ignore}
    inputs = [name for name in table.columns if name not in others]
    numeric = list(table[inputs].select_dtypes("number").columns)
    labels = [name for name in inputs if name not in numeric]
    return gpengine.fit(
        table[[*source.groups, *inputs, target]],
        target,
        kind=kind,
        groups=source.groups,
        numeric=numeric,
        categorical=labels,
    )


def cases(data: Path, name: str, seed: int) -> Iterator[tuple[pd.DataFrame, str, str]]:
    """Some rows, a target and its kind."""
    whole = pd.read_csv(data / f"{name}.csv")
    for size in SIZES:
        table = whole.sample(min(size, len(whole)), random_state=seed)
        for target in SOURCES[name].results:
            y = whole[target]
            yield table, target, "real"
            if y.min() >= 0:
                yield table, target, "amount"
            if y.min() >= 0 and not (y % 1).any():
                yield table, target, "count"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=SOURCES, default=SOURCES, metavar="NAME")
    parser.add_argument("--seed", type=int, default=0, help="of the rows chosen")
    asked, found = parser.parse_args(), []
    print(f"{'':26}{'target':18}{'kind':8}{'rows':>5}{'mean':>8}{'median':>8}")
    for name in asked.only:
        for table, target, kind in cases(asked.data, name, asked.seed):
            found.append(stray := strays(fit(table, target, kind, SOURCES[name]), table))
            figures = f"{len(table):5}{stray.mean:8.2f}{stray.median:8.2f}"
            remark = "  suggested by its tail" if stray.by_tail else ""
            print(f"{name:26}{target:18}{kind:8}{figures}{remark}", flush=True)
    wild = sum(stray.is_wild for stray in found)
    farthest = max(stray.mean for stray in found)
    print(f"{wild} of {len(found)} fits stray. The farthest mean is {farthest:.2f} ranges outside.")
    sys.exit(bool(wild))


if __name__ == "__main__":
    main()
