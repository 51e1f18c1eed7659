"""Weekly batches of a simulated assay in three labs, of which B may go off."""

import numpy as np

NOISE = 0.2
PLAIN = {"kind": "real", "kernel": "matern52", "mean": "constant", "noise": "constant"}
FIELDS = PLAIN | {"id_column": "sample", "time": "week"}


def truth(lab, x):
    return 5 + np.sin(x) + {"A": 0, "B": -0.3, "C": 0.4}[lab]


def week(number, shift=0.0, each=3, seed=0, noise=NOISE):
    """`shift` is lab B's."""
    rng = np.random.default_rng([seed, number])
    return [
        {
            "sample": f"{lab}-{number}-{k}",
            "week": number,
            "lab": lab,
            "x": (x := round(rng.uniform(0, 5), 2)),
            "y": round(rng.normal(truth(lab, x) + shift * (lab == "B"), noise), 4),
        }
        for lab in "ABC"
        for k in range(each)
    ]


def weeks(numbers, shift=lambda number: 0.0, **more):
    return [row for number in numbers for row in week(number, shift(number), **more)]
