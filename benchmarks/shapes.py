"""How the time to read and check a sheet grows with its size, for each shape that labs keep.

    python -m benchmarks.shapes

Each simulated sheet is validated at two sizes, ten times apart, and the best of three runs counts.
"""

import io
from collections.abc import Callable
from datetime import datetime, timedelta
from timeit import repeat
from typing import Any

import numpy as np
from openpyxl import Workbook

import gpengine
from gpengine.tables.files.grids import LETTERS

ROWS, WELLS = 3_000, 384
Rows = list[list[Any]]


def plates(rows: int) -> Rows:
    rng, sheet = np.random.default_rng(0), list[list[Any]]()
    for plate in range(rows // WELLS):
        doses = np.tile(np.arange(24), (16, 1))
        sheet.append([f"Plate {plate + 1}"])
        for name, grid in (("dose", doses), ("y", rng.normal(900 - 30 * doses, 20).round())):
            sheet.append([name, *range(1, 25)])
            sheet += ([letter, *row] for letter, row in zip(LETTERS, grid.tolist(), strict=False))
    return sheet


def replicates(rows: int) -> Rows:
    doses = np.arange(rows) % 50
    each = np.random.default_rng(0).normal(100 - doses[:, None], 3, (rows, 3)).round(1)
    body = np.column_stack([doses, each, each.mean(axis=1).round(2)]).tolist()
    return [["dose", "rep 1", "rep 2", "rep 3", "y"], *body]


def written(rows: int) -> Rows:
    """Units, durations, dates, errors and limits, all in the cells."""
    rng, sheet = np.random.default_rng(0), [["dose", "elapsed", "day", "y"]]
    for k, y in enumerate(rng.lognormal(0, 1, rows).tolist()):
        dose = f"{rng.integers(1, 999)} {'nM' if k % 2 else 'uM'}"
        day = datetime(2024, 1, 1) + timedelta(minutes=int(rng.integers(10**6)))
        result = "<0.5" if y < 0.5 else f"{y:.4f} ± {y / 9:.4f}"
        sheet.append([dose, str(timedelta(seconds=int(rng.integers(80_000)))), str(day), result])
    return sheet


def as_csv(rows: Rows) -> bytes:
    return "\n".join(",".join(map(str, row)) for row in rows).encode()


def as_xlsx(rows: Rows) -> bytes:
    book, out = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(out)
    return out.getvalue()


def seconds(content: bytes, **fields: Any) -> float:
    def read() -> None:
        report = gpengine.validate(content, "y", **fields)
        assert report["valid"], report["errors"]

    return min(repeat(read, number=1, repeat=3))


def main() -> None:
    shapes: list[tuple[Callable[[int], Rows], Callable[[Rows], bytes], dict[str, Any]]] = [
        (plates, as_csv, {}),
        (plates, as_xlsx, {}),
        (replicates, as_csv, {}),
        (written, as_csv, {"numeric": ["day"]}),
    ]
    for shape, save, fields in shapes:
        size = ROWS // WELLS * WELLS
        small, large = (seconds(save(shape(rows)), **fields) for rows in (size, 10 * size))
        name = f"{shape.__name__} {save.__name__.replace('_', ' ')}"
        print(f"{name:20}{small:6.2f} s{large:6.2f} s{large / small:6.1f} times (target: 12)")


if __name__ == "__main__":
    main()
