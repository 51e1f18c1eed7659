"""Writes screen.csv: simulated luminescence of four compounds on two plates, with controls."""

import csv
from pathlib import Path

import numpy as np

IC50_NM = {"GP-1": 40.0, "GP-2": 350.0, "GP-3": 2_200.0, "GP-4": np.inf}
SLOPE, BACKGROUND, NOISE = 1.2, 1_500, 1_200
BRIGHTNESS = {"P1": 52_000, "P2": 38_000}
DOSES = [30_000, 10_000, 3_330, 1_110, 370, 123, 41, 13.7, 4.6, 1.5]


def wells() -> list[tuple[str, float, float]]:
    """One plate's compounds and doses, with the true share of the cells that is left."""
    dosed = [
        (name, dose, 1 / (1 + (dose / ic50) ** SLOPE))
        for name, ic50 in IC50_NM.items()
        for dose in DOSES
    ]
    return [("DMSO", 0, 1.0)] * 8 + [("blank", 0, 0.0)] * 8 + dosed * 2


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    with Path(__file__).with_name("screen.csv").open("w", newline="") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(["plate", "compound", "dose_nM", "luminescence"])
        for plate, brightness in BRIGHTNESS.items():
            for name, dose, left in wells():
                signal = BACKGROUND + brightness * left + rng.normal(0, NOISE * (0.3 + 0.7 * left))
                out.writerow([plate, name, dose, round(signal)])
