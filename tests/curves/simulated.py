"""Simulated dose-response tables, with known curves."""

import numpy as np
import pandas as pd

DOSES = 30_000 / 3.0 ** np.arange(10)
IC50S = {"K-101": 40, "K-207": 350, "K-330": 2_200}
SLOPE = 1.2


def left(dose, ic50, slope=SLOPE):
    return 1 / (1 + (np.asarray(dose, float) / ic50) ** slope)


def series(curve, doses=(0, *DOSES), replicates=3, noise=0.03, seed=0):
    dose = np.repeat(doses, replicates).astype(float)
    scatter = noise * np.random.default_rng(seed).standard_normal(len(dose))
    return pd.DataFrame({"dose": dose, "y": curve(dose) + scatter})


def plates(gains=(1.0, 1.8), background=4_000, seed=0):
    """Raw signals. Each plate has its own DMSO and blanks, and each drug is on one plate."""
    rng, rows = np.random.default_rng(seed), []
    drugs = IC50S | {"inert": np.inf}
    for k, gain in enumerate(gains):
        wells = [("DMSO", 0, 1.0)] * 8 + [("blank", 0, 0.0)] * 6
        for drug, ic50 in list(drugs.items())[k :: len(gains)]:
            wells += [(drug, dose, left(dose, ic50)) for dose in DOSES] * 2
        for drug, dose, share in wells:
            signal = background + gain * 20_000 * share + rng.normal(0, 450)
            rows.append({"plate": f"P{k}", "drug": drug, "dose": dose, "signal": signal})
    return pd.DataFrame(rows)


def holds(estimate, truth):
    return estimate.lower < truth < estimate.upper


def codes(answer):
    return [warning.code for warning in answer.warnings]
