"""Turns what an earlier release saved into the current format, so nothing else knows of two."""

from typing import Any

import numpy as np

from gpengine.numerics import Array


def from_format_1(header: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Format 1 lists draws of θ one by one, for its first member alone. The rest is unchanged."""
    fit = header.get("fit", {})
    draws = fit.pop("draws", [])
    for part, peak in fit["members"][0].items() if draws else ():
        each, key = [draw[part] for draw in draws], f"0.{part}.draws"
        if any(saved["names"] != peak["names"] for saved in each):
            raise ValueError("its draws don't belong to its model")
        arrays[key] = np.array([saved["theta"] for saved in each], dtype=float)
        arrays[f"{key}.jitter"] = np.array([saved["jitter"] for saved in each], dtype=float)
        if f"0.{part}.sites" in arrays:
            sites = [arrays.pop(f"draw{k}.{part}.sites") for k in range(len(draws))]
            arrays[f"{key}.sites"] = np.stack(sites, axis=1)
