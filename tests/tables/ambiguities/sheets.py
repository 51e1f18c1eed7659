"""Simulated sheets, and short ways to answer what is asked about them."""

import numpy as np

from tests.tables.shorthand import dataset, refusal

DOSES = [0, 0.1, 0.3, 1, 3, 10, 30, 100]


def doses(seed=0, replicates=3, drugs=("A",), top=1000, digits=1):
    """Rows of a dilution series, drug by drug. Each drug is four times as potent as the next."""
    rng = np.random.default_rng(seed)
    return [
        {
            **({"drug": drug} if len(drugs) > 1 else {}),
            "dose": dose,
            "y": round(top * (0.08 + 0.9 / (1 + dose / 4**k) + rng.normal(0, 0.015)), digits),
        }
        for k, drug in enumerate(drugs)
        for dose in DOSES
        for _ in range(replicates)
    ]


def screen(seed=0, rows=24):
    """Columns of a random design."""
    rng = np.random.default_rng(seed)
    temp, ph = rng.uniform(20, 80, rows).round(1), rng.uniform(5, 9, rows).round(2)
    return {"temp": temp, "pH": ph, "y": (temp + 3 * ph + rng.normal(0, 2, rows)).round(1)}


def columns(rows):
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def question(source, read=dataset, **fields):
    [asked] = refusal(read, source, **fields).errors
    assert asked.choices
    return asked


def readings(source, read=dataset, **fields):
    """The dataset that each choice of the table's one question gives."""
    return [read(source, **c.added_to(fields)) for c in question(source, read, **fields).choices]


def brought_back(source, code, read=dataset, **fields):
    """The dataset after taking the first choice of each warning with this code."""
    for warning in read(source, **fields).warnings:
        fields = warning.choices[0].added_to(fields) if warning.code == code else fields
    return read(source, **fields)
