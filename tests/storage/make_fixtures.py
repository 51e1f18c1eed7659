"""Writes the fixtures of the current format version, from simulated tables.

    python -m tests.storage.make_fixtures

Run it once for each new version. A released version's fixtures never change.
"""

import json
from pathlib import Path

import numpy as np

import gpengine
from gpengine.storage.archive import FORMAT_VERSION
from tests.simulated import assay, counted_assay, curve

ROWS = [
    {"lab": "A", "drug": "x", "dose": 3, "temp": 35, "total": 20, "a": 2, "b": 0},
    {"lab": "new", "drug": "z", "dose": 300, "temp": 29, "a": 12, "b": 100},
]
FITS = {
    "mixture": (assay(90), {}),
    "binomial": (counted_assay(), {"likelihood": "binomial", "noise": "varying"}),
    "rounded": (counted_assay(), {"likelihood": "gaussian", "mean": "smooth"}),
    "hurdle": (assay() | {"y": np.clip(2 * assay()["y"] - 0.8, 0, 1)}, {"likelihood": "hurdle"}),
    "student_t": (assay(), {"likelihood": "student_t", "input_transforms": {"temp": "log"}}),
    "bernoulli": (assay() | {"y": (assay()["y"] > 0.8) * 1}, {}),
    "poisson": (counted_assay(), {"kind": "count", "likelihood": "poisson", "ignore": "total"}),
    "by_hand": (curve(), {"kernel": "rq(b) + linear * periodic(a, period=6.3)", "noise": "none"}),
    "sparse": (counted_assay(), {"likelihood": "binomial", "inference": "sparse"}),
    "neighbourhoods": (curve(1100), {"kernel": "matern12", "inference": "sparse"}),
    "amount": (
        assay() | {"y": np.exp(6 * assay()["y"]), "sample": [f"s{k}" for k in range(60)]},
        {"kind": "amount", "id_column": "sample", "rename": {"Dose (mM)": "dose"}},
    ),
    "censored": (
        assay(40)
        | {"y": [None, *(f"{y} ± 0.03" if y > 0.6 else "<0.6" for y in assay(40)["y"][1:])]},
        {},
    ),
    "drifting": (
        assay() | {"week": np.arange(60) // 6, "y": assay()["y"] + 0.5 * (np.arange(60) > 30)},
        {"time": "week", "kind": "real"},
    ),
    "curves": (assay(), {"mean": "hill", "ignore": "temp"}),
    "counted_curves": (counted_assay(), {"mean": "hill", "ignore": "temp"}),
    "monotone": (assay(), {"mean": "hill", "monotone": {"dose": "decreasing"}}),
    "described": (
        assay(),
        {"descriptors": {"drug": {name: {"size": k} for k, name in enumerate("xywz")}}},
    ),
    "helped": (
        curve(80)
        | {"quick": curve(80)["y"], "y": [*(3 * curve(80, noise=0)["y"][:12]), *[None] * 68]},
        {"targets": ["y", "quick"]},
    ),
    "averaged": (counted_assay(24), {}),
    "oblique": (curve(80) | {"y": np.sin(curve(80)["a"] / 2 + curve(80)["b"] / 40)}, {}),
    "cv": (assay(), {"fit_method": "cv"}),
    "mcmc": (curve(), {"kernel": "rbf", "fit_method": "mcmc"}),
}

if __name__ == "__main__":
    folder = Path(__file__).parent / "fixtures" / f"v{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    for name, (table, fields) in FITS.items():
        model = gpengine.fit(table, "y", **fields)
        model.save(folder / f"{name}.zip")
        forecast = model.predict(ROWS, allow_new_groups=True)
        figures = {k: getattr(forecast, k).tolist() for k in ("mean", "variance", "lower", "upper")}
        (folder / f"{name}.json").write_text(json.dumps({"rows": ROWS, "figures": figures}) + "\n")
