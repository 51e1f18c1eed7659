"""Simulate viability.csv: cell viability against temperature and DMSO in three labs.

Run `python examples/simulate_viability.py` to write the file again.
"""

import itertools
import math
import random
from pathlib import Path
from statistics import NormalDist

TEMPERATURES_C = (30, 32, 34, 36, 37, 38, 39, 41)
DMSO_PERCENTS = (0, 0.5, 2, 5, 10)
REPLICATES = 2
NOISE_SD = 0.18

# Each lab's offset in logits, its incubator's error in degrees, and its cells' DMSO sensitivity.
LABS = {"A": (0.0, 0.0, 1.0), "B": (-0.3, 0.4, 1.15), "C": (0.2, -0.3, 0.85)}


def logit_viability(lab: str, temp_c: float, dmso_pct: float) -> float:
    """The true response: best near 37 degrees, with heat doing more harm than cold."""
    offset, incubator_error, sensitivity = LABS[lab]
    excess = temp_c + incubator_error - 36.8
    thermal_stress = (0.14 if excess > 0 else 0.035) * excess**2
    toxicity = 1.6 * sensitivity * math.log1p(dmso_pct / 2.5)
    return 2.6 + offset - thermal_stress - toxicity


def simulate(seed: int = 0) -> str:
    """The table, as CSV text."""
    # Only Random.random() is promised to repeat across Python versions, hence the inverse CDF.
    uniform, noise = random.Random(seed).random, NormalDist(0, NOISE_SD).inv_cdf
    design = itertools.product(LABS, TEMPERATURES_C, DMSO_PERCENTS, range(REPLICATES))
    lines = ["sample_id,lab,temp_c,dmso_pct,viability"]
    for number, (lab, temp_c, dmso_pct, _) in enumerate(design, start=1):
        logit = logit_viability(lab, temp_c, dmso_pct) + noise(uniform())
        lines.append(f"S-{number:03},{lab},{temp_c},{dmso_pct},{1 / (1 + math.exp(-logit)):.3f}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("viability.csv").write_text(simulate(), newline="\n")
