"""The public tables that the benchmarks fit, each with its columns' roles and fixed splits.

docs/benchmarks.md says where each comes from. A table is `<name>.csv` in the folder given.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

FOLDS, MOST_TESTED = 4, 600


@dataclass(frozen=True)
class Table:
    """Every column that has no other role is numeric."""

    name: str
    target: str
    kind: str = "real"
    groups: str = ""
    categorical: str = ""
    ignored: str = ""
    whole_levels: str | None = None
    """A column whose levels are held out whole."""

    @property
    def labels(self) -> list[str]:
        return [*self.groups.split(), *self.categorical.split()]

    def numeric(self, rows: pd.DataFrame) -> list[str]:
        return [name for name in rows if name not in (self.target, "total", *self.labels)]

    def fields(self, rows: pd.DataFrame) -> dict[str, Any]:
        """Each column's role, as the fields of a fit."""
        roles = {"groups": self.groups.split(), "categorical": self.categorical.split()}
        roles["numeric"] = self.numeric(rows)
        trials = {"trials": "total"} if self.kind == "successes" else {}
        return {
            "kind": self.kind,
            **trials,
            **{role: names for role, names in roles.items() if names},
        }

    def results(self, rows: pd.DataFrame) -> np.ndarray:
        return (rows[self.target] / (rows["total"] if self.kind == "successes" else 1)).to_numpy()

    def splits(self, folder: Path, most: int) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Up to `most` rows to learn from, and each quarter in turn, less its untried factors."""
        rows = pd.read_csv(folder / f"{self.name}.csv", dtype=dict.fromkeys(self.labels, str))
        rows, rng = rows.drop(columns=self.ignored.split()), np.random.RandomState(0)
        units = pd.factorize(rows[self.whole_levels] if self.whole_levels else rows.index)[0]
        folds = rng.permutation(units.max() + 1)[units] % FOLDS
        for fold in range(FOLDS):
            seen = rows.iloc[rng.permutation(np.flatnonzero(folds != fold))[:most]]
            held = rows.iloc[rng.permutation(np.flatnonzero(folds == fold))[:MOST_TESTED]]
            tried = held[self.categorical.split()].apply(lambda c, s=seen: c.isin(s[c.name]))
            yield seen, held[tried.all(axis=1)]


ASSAYS = (
    Table("valproate_six_labs", "viability", groups="lab experiment", whole_levels="experiment"),
    Table("acrylamide_plates", "viability", groups="plate", ignored="day well fluorescence"),
    Table("bt20_live_dead", "live", "successes", "plate", "drug"),
    Table("msc_cryo_viability", "viability", "fraction", "batch"),
    Table("alfalfa_salt_germination", "germination", "fraction", "genotype"),
    Table("direct_arylation", "yield_fraction", "fraction", categorical="ligand base solvent"),
    Table("daphnia_mixture", "immobile", "successes"),
    Table("snails", "alive", "successes", "species"),
    Table("codling_moth", "alive", "successes", "cultivar run", ignored="year conc_time_sum"),
    Table(
        "gasoline_yield", "yield_fraction", "fraction", "batch", ignored="gravity pressure temp10_f"
    ),
    Table("mcycle", "accel_g"),
    Table("dnase", "optical_density", groups="run"),
)
CAMPAIGNS = (
    Table("silver_nanoparticles", "spectrum_score", "fraction"),
    Table("enzyme_oxidation", "conversion"),
    Table("snar_flow", "impurity"),
    Table("buchwald_amination", "yield", "percent", categorical="aryl_halide additive base ligand"),
    Table("printed_barrels", "toughness"),
    Table("polymer_blends", "conductivity"),
    Table("oxide_catalysts", "overpotential"),
    Table("suzuki_flow", "yield", "percent", categorical="ligand", ignored="turnover"),
    Table(
        "lipid_nanoparticles",
        "encap_efficiency",
        "fraction",
        categorical="solid_lipid",
        ignored="drug_loading particle_diameter",
    ),
    Table("perovskite_gaps", "hse_gap", categorical="organic cation anion"),
    Table("hplc_injection", "peak_area"),
    Table(
        "redox_molecules",
        "ered",
        categorical="r1_label r3_label r4_label r5_label",
        ignored="abs_lam_diff gsol",
    ),
)
