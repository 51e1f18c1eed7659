"""Plate grids, however they are laid out and saved."""

import io

import numpy as np
import pytest
from openpyxl import load_workbook
from openpyxl.styles import Font

import gpengine
from gpengine.tables import Sought, read_table
from gpengine.tables.files.grids import LETTERS, ROWS_OF_PLATE
from tests.tables.files.test_workbook import workbook
from tests.tables.shorthand import LIMITS, added, dataset, located, refusal, roles, warned


def plate(columns=12, seed=0):
    shape = ROWS_OF_PLATE[columns], columns
    drug = np.where(np.arange(shape[0]) % 2, "K1", "K2")[:, None].repeat(columns, 1)
    dose = np.tile(np.arange(columns) * 1.5, (shape[0], 1))
    y = np.random.default_rng(seed).normal(900 / (1 + dose), 9).round(2)
    return {"drug": drug, "dose": dose, "y": y}


def grid(corner, values):
    rows = zip(LETTERS, values.tolist(), strict=False)
    return [[corner, *range(1, values.shape[1] + 1)], *([letter, *row] for letter, row in rows)]


def stacked(grids, gap=1):
    return [row for name, values in grids.items() for row in [*grid(name, values), *[[]] * gap]]


def titled(grids, title="{}"):
    return [row for name, v in grids.items() for row in [[title.format(name)], *grid(None, v), []]]


def beside(*blocks, gap=1):
    width = max(len(row) for block in blocks for row in block) + gap
    lines = zip(*blocks, strict=True)
    return [[c for row in rows for c in [*row, *[None] * width][:width]] for rows in lines]


def text(rows, delimiter=",", mark="."):
    def shown(cell):
        return str(cell).replace(".", mark) if isinstance(cell, float) else str(cell or "")

    return "\r\n".join(delimiter.join(map(shown, row)) for row in rows).encode()


def long(*plates, labels="12"):
    columns = {name: np.concatenate([p[name].ravel() for p in plates]) for name in plates[0]}
    each = {"plate": np.repeat(list(labels), plates[0]["y"].size)} if plates[1:] else {}
    return dataset(each | columns).sha256


ONE, TWO = plate(), plate(seed=1)
MAPS = {"drug": ONE["drug"], "dose": ONE["dose"]}
SAVES = {
    "csv": text,
    "semicolons": lambda rows: text(rows, ";", ","),
    "tabs": lambda rows: text(rows, "\t"),
    "xlsx": lambda rows: workbook(Sheet1=rows),
}


@pytest.fixture(params=SAVES)
def save(request):
    return SAVES[request.param]


@pytest.mark.parametrize("columns", ROWS_OF_PLATE)
def test_every_size_of_plate_is_read(save, columns):
    assert dataset(save(stacked(plate(columns)))).sha256 == long(plate(columns))


LAYOUTS = {
    "touching": stacked(ONE, gap=0),
    "titled": [["Viability screen"], ["Operator:", "AB"], [], *titled(ONE, "{}:")],
    "indented": [[None, None, *row] for row in titled(ONE)],
    "beside": beside(*(grid(*each) for each in ONE.items())),
    "beside and touching": beside(*(grid(*each) for each in ONE.items()), gap=0),
    "beside under titles": beside(*(titled({name: ONE[name]}) for name in ONE)),
    "spaced out": [line for row in stacked(ONE) for line in (row, [])],
    "small letters": [[str(row[0]).lower(), *row[1:]] for row in stacked(ONE, gap=0)],
    "reader's report": [
        *([f"Setting {k}:", k] for k in range(70)),
        *(["Label: y"], ["Start Time:", "10:31"], ["Temperature: 25.1 °C"]),
        *grid("<>", ONE["y"]),
        ["End Time:", "10:33"],
        *stacked(MAPS),
    ],
    "named after each row": [
        *stacked(MAPS),
        grid(None, ONE["y"])[0],
        *([*row, "y"] for row in grid(None, ONE["y"])[1:]),
    ],
    "no letters": [
        *stacked(MAPS),
        ["y"],
        ["Temperature", *range(1, 13)],
        *([None if k else 25.1, *row] for k, row in enumerate(ONE["y"].tolist())),
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_long_table(save, layout):
    made = dataset(save(LAYOUTS[layout]))
    assert (made.sha256, warned(made)) == (long(ONE), [("column_ignored", "well")])


PLATES = {
    "whole blocks": [["Plate 1"], *stacked(ONE), ["Plate 2"], *stacked(TWO)],
    "no labels": [*stacked(ONE), *stacked(TWO)],
    "one map": [
        *stacked(MAPS),
        ["Plate 1"],
        *grid("y", ONE["y"]),
        ["Plate 2"],
        *grid("y", TWO["y"]),
    ],
    "labels in titles": [
        *titled(ONE, "Plate 1 - {}"),
        *titled({"y": TWO["y"]} | MAPS, "{} (plate 2)"),
    ],
    "out of order": [
        *titled(MAPS, "Plate 2 {}"),
        *titled(ONE, "Plate 1 {}"),
        *titled({"y": TWO["y"]}, "Plate 2 {}"),
    ],
    "beside": beside([["Plate 1"], *stacked(ONE)], [["Plate 2"], *stacked(TWO)]),
}


@pytest.mark.parametrize("layout", PLATES)
def test_several_plates_are_a_group(save, layout):
    made = dataset(save(PLATES[layout]))
    assert (made.sha256, roles(made)["plate"]) == (long(ONE, TWO), "group")


def test_grids_may_lie_on_separate_sheets():
    notes = [["Operator", "AB"], ["Date", "May"]]
    by_kind = workbook(Notes=notes, **{n: [["Run 7"], *grid(None, v)] for n, v in ONE.items()})
    assert dataset(by_kind).sha256 == long(ONE)
    by_plate = workbook(Map=stacked(MAPS), Mon=grid("y", ONE["y"]), Tue=grid("y", TWO["y"]))
    assert dataset(by_plate).sha256 == long(ONE, TWO, labels=["Mon", "Tue"])


def test_reads_over_time_are_not_taken_for_plates(save):
    reads = [[[f"Time {k}:30:00"], *grid("y", ONE["y"] * (k + 1))] for k in range(3)]
    made = dataset(save([*stacked(MAPS), *(row for read in reads for row in read)]))
    assert (made.schema.features[0].column, set(made.x[:, 0])) == ("Time", {0.5, 1.5, 2.5})


def test_two_reads_of_each_row_are_two_columns(save):
    header, *rows = grid(None, ONE["y"])
    both = [line for row in rows for line in ([*row, 450], [None, *[0.04] * 12, 620])]
    table = read_table(save([*stacked(MAPS), header, *both]), LIMITS)
    assert list(table.columns) == ["well", "drug", "dose", "450", "620"]
    assert list(map(str, table.columns["well"][11:13])) == ["A12", "B1"]


def test_wells_that_no_map_has_are_left_out_by_name(save):
    inner = [[row[0], *row[2:-1]] for k, row in enumerate(grid("dose", ONE["dose"])) if k != 1]
    report = gpengine.validate(save([*inner, [], *grid("y", ONE["y"])]), "y")
    assert (report["valid"], report["n_rows"]) == (True, 70)
    assert "A1, A2" in report["warnings"][0]["message"]


def test_a_bad_cell_is_blamed_on_the_line_of_its_own_grid(save):
    rows = stacked(ONE)
    rows[12][3], rows[24][5] = "x", "oops"
    error = refusal(dataset, save(rows))
    assert [(e.column, e.line) for e in error.errors] == [("dose", 13), ("y", 25)]


def changed(line, column, cell):
    rows = stacked(ONE)
    rows[line - 1][column : column + 1] = [cell] if cell is not None else []
    return rows


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (changed(11, 6, 66), 12),
        (changed(15, 0, "?"), 16),
        (changed(25, 0, "B"), 25),
        (changed(23, 13, 5), 23),
        ([*stacked(MAPS), *grid("y", plate(24)["y"])], 21),
        ([*stacked(ONE), *stacked(MAPS)], 21),
        ([*stacked(ONE), *stacked(TWO), *grid("y", ONE["y"])], 1),
    ],
)
def test_a_layout_that_is_not_understood_names_its_line(save, rows, line):
    (problem,) = refusal(gpengine.fit, save(rows), "y").errors
    assert (problem.code, problem.line) == ("plate_layout", line)


def test_a_table_that_resembles_a_plate_stays_a_table():
    counted = b"lab,a,b,c,y\nX1,1,2,3,0.5\nA,4,4,1,0.2\nB,2,5,1,0.4\n"
    assert len(dataset(counted, numeric=list("abc")).y) == 3
    assert list(read_table(b"lab,1,2,3\nA,4,5,6\nB,6,7,9\n", LIMITS).columns) == ["lab", *"123"]
    content = workbook(Map=stacked(MAPS), Data=[["x", "z", "y"], [1, 2, 3], [2, 1, 5]])
    assert located(refusal(gpengine.fit, content, "y")) == [("sheet_required", None, None)]
    assert len(read_table(content, LIMITS, Sought("Data"))) == 2


def test_merged_maps_and_struck_wells_count():
    book = load_workbook(io.BytesIO(workbook(Sheet1=stacked(ONE))))
    book.active.merge_cells("B2:M2")
    book.active["C23"].font = Font(strike=True)
    book.save(out := io.BytesIO())
    made = dataset(out.getvalue())
    assert made.y.tolist() == np.delete(ONE["y"].ravel(), 13).tolist()


def test_plates_can_be_added_and_forecast(save):
    assert added(dataset(save(stacked(ONE))), save(stacked(TWO))).y[96:] == pytest.approx(
        TWO["y"].ravel()
    )
    model = gpengine.fit(save(stacked(ONE)), "y", kernel="matern52", fit_method="map")
    forecast = model.predict(save(stacked(MAPS)), keep=["well"])
    assert (len(forecast), forecast.keep[-1]) == (96, {"well": "H12"})


def under(titles, name, values):
    return [row for t, v in zip(titles, values, strict=True) for row in [[t], *grid(name, v), []]]


DRUGS = [np.full((8, 12), name) for name in ("K1", "K2")]
DOSE_MAP = stacked({"dose": ONE["dose"]})


@pytest.mark.parametrize(
    ("maps", "readings"),
    [
        (["Plate a", "Plate b"], ["Plate B", "Plate A"]),
        (["Plate 01", "Plate 02"], ["plate 2", "plate 1"]),
        (["Plate HeLa", "Plate Vero"], ["Plate Vero", "Plate HeLa"]),
        (["HeLa", "Vero"], ["Vero", "HeLa"]),
    ],
)
def test_maps_and_readings_are_paired_by_their_labels(save, maps, readings):
    rows = [*DOSE_MAP, *under(maps, "drug", DRUGS), *under(readings, "y", [TWO["y"], ONE["y"]])]
    table = read_table(save(rows), LIMITS, Sought(target="y"))
    pairs = zip(table.columns["drug"], table.columns["y"], strict=True)
    of_k1 = [float(str(y).replace(",", ".")) for drug, y in pairs if drug == "K1"]
    assert of_k1 == ONE["y"].ravel().tolist()


@pytest.mark.parametrize(
    ("titles", "column", "role", "values"),
    [
        (["HeLa", "A549"], "condition", "categorical", [1, 0]),
        (["pH 6", "pH 7.5"], "pH", "numeric", [6, 7.5]),
        (["25 °C", "37 °C"], "condition", "numeric", [25, 37]),
        (["24 h", "48 h"], "time", "numeric", [24, 48]),
        (["Cycle 1 (0 h 30 min)", "Cycle 2 (2 h 0 min)"], "time", "numeric", [0.5, 2]),
        (["Replicate 1", "Replicate 2"], "plate", "group", [0, 1]),
    ],
)
def test_titles_that_differ_are_a_column(save, titles, column, role, values):
    made = dataset(save([*DOSE_MAP, *under(titles, "y", [ONE["y"], TWO["y"]])]))
    assert (roles(made), made.x[::96, 0].tolist()) == ({column: role, "dose": "numeric"}, values)


def test_plates_that_are_read_twice_keep_their_labels_and_times(save):
    titles = [f"Plate {k}, {hours} h" for hours in (24, 48) for k in (1, 2)]
    made = dataset(save([*DOSE_MAP, *under(titles, "y", [plate(seed=k)["y"] for k in range(4)])]))
    assert made.x[::96, :2].tolist() == [[0, 24], [1, 24], [0, 48], [1, 48]]
    more = added(made, save([*DOSE_MAP, ["Plate 3, 72 h"], *grid("y", ONE["y"])]))
    assert more.x[-1, :2].tolist() == [2, 72]


def test_plates_that_join_others_need_their_labels(save):
    made, third = dataset(save(PLATES["no labels"])), stacked(plate(seed=2))
    assert added(made, save([["Plate 3"], *third])).schema.features[0].levels == ("1", "2", "3")
    for rows in (third, [*third, *stacked(plate(seed=3))]):
        assert located(refusal(added, made, save(rows))) == [("plate_layout", None, "plate")]


def test_a_readers_markers_name_no_grid(save):
    def block(label, y):
        rows = ([None, None if k else 25.1, *row] for k, row in enumerate(y.tolist()))
        return [["Plate:", label, 1.3, 450, 12, 96], [None, "°C", *range(1, 13)], *rows, ["~End"]]

    rows = [*stacked(MAPS), ["##BLOCKS= 2"], *block("Plate1", ONE["y"]), *block("Plate2", TWO["y"])]
    assert dataset(save(rows), rename={"grid 1": "y"}).sha256 == long(ONE, TWO)


def test_a_wavelength_may_name_a_grid(save):
    assert len(dataset(save([*stacked(MAPS), *grid(450, ONE["y"])]), "450").y) == 96


READINGS = grid("y", ONE["y"])
SIDE = ["drug", *ONE["drug"][:, 0].tolist()]


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (
            [["Plate 1"], *DOSE_MAP, *READINGS, ["Plate 2"], *grid("drug", ONE["drug"]), *READINGS],
            2,
        ),
        (
            [
                *under(["Plate 1", "Plate 2"], "drug", DRUGS),
                *under(["Plate 3", "Plate 4"], "y", DRUGS),
            ],
            2,
        ),
        ([*DOSE_MAP, *under(["Plate 1", "Plate 2", "Plate 1"], "y", [ONE["y"]] * 3)], 34),
        ([*grid("drug", ONE["drug"]), [], ["dose", *ONE["dose"][0].tolist()], *READINGS], 11),
        ([*DOSE_MAP, *([*row, drug] for row, drug in zip(READINGS, SIDE, strict=True))], 11),
        ([*DOSE_MAP, *([drug, *row] for row, drug in zip(READINGS, SIDE, strict=True))], 11),
        ([*DOSE_MAP, *READINGS[:-1], [None, *READINGS[-1][1:]]], 19),
        ([*DOSE_MAP, *READINGS, [], ["Plate 2"], *TWO["y"].tolist()], 22),
    ],
)
def test_data_that_belongs_to_no_plate_is_never_passed_over(save, rows, line):
    (problem,) = refusal(dataset, save(rows)).errors
    assert (problem.code, problem.line) == ("plate_layout", line)


def test_summaries_along_a_grid_are_passed_over_but_a_list_of_wells_is_not(save):
    means = ["Mean", *ONE["y"].mean(axis=0).tolist()]
    assert dataset(save([*stacked(MAPS), *READINGS, means])).sha256 == long(ONE)
    content = workbook(
        Map=[["Well", "dose"], ["A1", 0]], Read=[*grid("drug", ONE["drug"]), *READINGS]
    )
    assert located(refusal(dataset, content)) == [("plate_layout", None, None)]
