"""A small table, and fields that make its fit quick."""

from tests.service.harness import rows_of

QUICK = {"kernel": "rbf", "mean": "constant", "noise": "constant", "likelihood": "gaussian"}
QUICK |= {"output_transform": "identity"}

ASSAY = rows_of(
    sample_id=[f"{n:03}" for n in range(1, 13)],
    lab=["A"] * 6 + ["B"] * 6,
    temp=[30, 32, 34, 36, 38, 40] * 2,
    signal=[2.1, 3.9, 5.2, 5.8, 5.1, 4.2, 3.0, 5.0, 6.1, 6.9, 6.0, 5.3],
)


def as_csv(rows, delimiter=","):
    lines = [rows[0], *(row.values() for row in rows)]
    return "".join(delimiter.join(map(str, line)) + "\n" for line in lines)
