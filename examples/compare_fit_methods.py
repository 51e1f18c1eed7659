"""Fits the Olympic 100 m times by map, cv and mcmc, and draws the three forecasts."""

import csv
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import gpengine

TABLE = Path(__file__).with_name("olympic_100m.csv")
TITLES = {"map": "Most probable", "cv": "Cross-validated", "mcmc": "Full Bayes"}
MODEL = {
    "kernel": "matern52",
    "mean": "constant",
    "noise": "constant",
    "input_transforms": {"year": "identity"},
    "output_transform": "identity",
    "likelihood": "gaussian",
}

with TABLE.open(encoding="utf-8") as file:
    races = [(float(row["year"]), float(row["time_s"])) for row in csv.DictReader(file)]
years = np.arange(1892, 2041, 2)

figure, panels = plt.subplots(1, 3, figsize=(10, 3.2), sharey=True, layout="constrained")
for (method, title), panel in zip(TITLES.items(), panels, strict=True):
    model = gpengine.fit(TABLE, "time_s", fit_method=method, **MODEL)
    later = model.predict({"year": 2032})
    print(f"{method}: {later.mean[0]:.2f} s in 2032 ({later.lower[0]:.2f} to {later.upper[0]:.2f})")
    forecast = model.predict({"year": years})
    panel.fill_between(years, forecast.lower, forecast.upper, alpha=0.25, label="95% interval")
    panel.plot(years, forecast.mean, label="Forecast")
    panel.plot(*zip(*races, strict=True), "k.", label="Winning time")
    panel.set(title=f"{title} ({method})", xlabel="Year")
panels[0].set_ylabel("Seconds")
panels[0].legend()
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "fit_methods.png")
