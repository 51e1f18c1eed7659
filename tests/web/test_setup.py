"""Setting a table up: nothing is lost, rows are the spreadsheet's, and there is always a way on."""

import io

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from tests.client.assay import ASSAY, as_csv
from tests.service.harness import rows_of
from tests.web.browsing import (
    as_file,
    cells,
    choose_table,
    fields,
    fit_it,
    open_tab,
    press,
    settle,
)

TITLED = "Growth at 24 h\n\n" + as_csv(ASSAY)  # so the first row of data is row 4


def test_rows_are_left_out_by_the_spreadsheets_numbers_and_look_it(page, server):
    choose_table(page, "titled.csv", TITLED)
    assert cells(page, "Preview")[0][:3] == ["4", "2.1", "001"]
    page.get_by_text("Blanks, units, limits and rows to leave out").click()
    page.get_by_label("Rows to leave out").fill("5 - 7, 15")
    page.get_by_label("Rows to leave out").press("Enter")
    expect(page.get_by_text("8 rows are ready")).to_be_visible()
    expect(page.get_by_role("note")).to_contain_text("4 rows: 5, 6, 7, 15")
    expect(page.locator("tr.left-out td:nth-child(3)")).to_have_text(["002", "003", "004", "012"])
    fit_it(page)
    kept = [row["signal"] for row in server.table("titled")]
    assert kept == [row["signal"] for row in (ASSAY[0], *ASSAY[4:11])]


def test_every_marked_row_goes_at_one_press(page):
    table = rows_of(x=["lost" if k % 4 == 1 else k for k in range(1000)], y=range(1000))
    choose_table(page, "many.csv", as_csv(table), "y")
    press(page, "Leave out the marked rows")
    expect(page.get_by_text("750 rows are ready")).to_be_visible()


def test_the_set_up_outlives_a_corrected_file_a_reload_and_back(page):
    def assert_kept():
        expect(page.get_by_text("12 rows are ready")).to_be_visible()
        expect(page.get_by_label("Column to forecast")).to_have_value("temp")
        expect(page.get_by_label("Role of lab")).to_have_value("categorical")
        expect(page.get_by_label("Model name")).to_have_value("my_own_name")

    choose_table(page, "first.csv", as_csv(ASSAY).replace("B,38", "B,hot"), "temp")
    page.get_by_label("Role of lab").select_option("categorical")
    page.get_by_label("Role of signal").select_option("numeric")
    page.get_by_label("Role of sample_id").select_option("ignore")
    page.get_by_label("Model name").fill("my own name")
    press(page, "Leave out the marked rows")
    expect(page.get_by_text("11 rows are ready")).to_be_visible()
    page.get_by_label("Choose a corrected file").set_input_files(as_file("v2.csv", as_csv(ASSAY)))
    assert_kept()
    page.reload()
    assert_kept()
    fit_it(page)
    page.go_back()
    assert_kept()

    other = as_csv(rows_of(x=range(5), y=[1, 4, 9, 15, 26]))
    page.get_by_label("Choose a corrected file").set_input_files(as_file("other.csv", other))
    expect(page.get_by_text("5 rows are ready")).to_be_visible()
    expect(page.get_by_label("Model name")).to_have_value("other")


def test_a_lost_reply_makes_no_second_model(page, server):
    choose_table(page, "once.csv", as_csv(ASSAY))
    page.evaluate("""() => {
        const real = window.fetch;
        window.fetch = async (...given) => {
            window.fetch = real;
            await real(...given);
            throw new TypeError("lost");
        };
    }""")
    press(page, "Fit the model")
    expect(page.get_by_role("alert")).to_contain_text("can't be reached")
    page.reload()
    fit_it(page)
    assert len(server.get("/models", params={"name": "once"}).json()["items"]) == 1
    page.go_back()
    fit_it(page)
    assert len(server.get("/models", params={"name": "once"}).json()["items"]) == 2


def test_two_columns_of_one_name_can_both_be_used(page, server):
    alive = [19, 17, 12, 6, 3, 1]
    lines = (f"{2**k},20,{own},{40 + k % 2}" for k, own in enumerate(alive))
    choose_table(page, "totals.csv", "\n".join(["dose,Total,alive,Total", *lines]))
    press(page, "They are different columns")
    page.get_by_label("Role of 1st Total").select_option("trials")
    page.get_by_label("Role of 2nd Total").select_option("ignore")
    expect(page.get_by_text("alive is read as a count out of a total")).to_be_visible()
    fit_it(page)
    assert server.get("/models/totals").json()["target"]["trials"] == "1st Total"


@pytest.mark.provokes(422)
def test_an_error_about_the_name_goes_with_that_name(page):
    choose_table(page, "named.csv", as_csv(ASSAY))
    page.get_by_label("Model name").fill("import")
    press(page, "Fit the model")
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_label("Model name").fill("week 12")
    expect(page.get_by_role("alert")).to_have_count(0)
    fit_it(page)
    expect(page.locator("h1")).to_have_text("week_12@1")


def test_the_preview_is_in_view_with_few_digits(page):
    book, content = Workbook(), io.BytesIO()
    book.active.append(["dose", "viability"])
    for dose in range(1, 9):
        book.active.append([dose, 1 / (dose + 2)])
        book.active.cell(dose + 1, 2).number_format = "0.0%"
    book.save(content)
    choose_table(page, "shares.xlsx", content.getvalue())
    assert cells(page, "Preview")[0] == ["2", "33.3333%", "1"]
    expect(page.get_by_role("region", name="Preview")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("instrument_exports/Beckman_Vi-Cell-BLU_example01_utf16.csv", "Viability (%)"),
        ("instrument_exports/Beckman_Vi-Cell-BLU_example02.csv", "Viability (%)"),
        ("snails.csv", "alive"),
    ],
)
def test_the_result_of_a_real_table_is_offered(page, real_tables, name, target):
    choose_table(page, "real.csv", (real_tables / name).read_bytes())
    expect(page.get_by_label("Column to forecast")).to_have_value(target)


@pytest.mark.parametrize("header", ["OD rep 1,OD rep 2", "left,right"])
def test_replicates_side_by_side_are_stacked(page, header):
    lines = (f"{k},{k**1.5 + k % 2 / 5:.2f},{k**1.5 + k % 3 / 7:.2f}" for k in range(8))
    choose_table(page, "wide.csv", "\n".join([f"dose,{header}", *lines]))
    if "left" in header:
        page.get_by_label("Role of left").select_option("replicate_columns")
    expect(page.get_by_text("16 rows are ready")).to_be_visible()
    expect(page.get_by_label(f"Role of {header.split(',')[0]}")).to_have_value("replicate_columns")


def test_plate_grids_are_a_table(page):
    doses, signals = "0,10,100,1000", ["980,800,400,95", "1010,770,430,110", "995,815,380,101"]
    grids = {"dose_nM": [doses] * 3, "signal": signals}
    each = (
        "\n".join([f"{name},1,2,3,4", *map(",".join, zip("ABC", rows, strict=True))])
        for name, rows in grids.items()
    )
    choose_table(page, "plate.csv", "\n\n".join(each))
    expect(page.get_by_text("12 rows are ready")).to_be_visible()
    fit_it(page)
    open_tab(page, "Potency")
    assert 30 < float(cells(page, "Potency")[0][1].split()[0]) < 120


def test_the_folded_choices_reach_the_fit(page, server):
    choose_table(page, "chosen.csv", as_csv(ASSAY))
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    page.get_by_label("Role of sample_id").select_option("id_column")
    press(fields(page, "units"), "Add")
    fields(page, "units").get_by_label("Column").select_option("temp")
    fields(page, "units").get_by_label("Value").fill("degC")
    page.get_by_label("Scale of the result").select_option("identity")
    fields(page, "noise").get_by_label("Choice").select_option("known")
    page.get_by_label("A known SD").fill("0.25")
    page.get_by_label("Seed").fill("0")
    page.get_by_label("Seed").press("Enter")
    settle(page)
    fit_it(page)
    settings = server.get("/models/chosen").json()["settings"]
    wanted = {"id_column": "sample_id", "units": {"temp": "degC"}, "output_transform": "identity"}
    assert settings.items() >= (wanted | {"noise": 0.25}).items()


def test_a_corrected_file_of_another_name_keeps_the_answers(page):
    rows = [{"temp": t, "yield": y} for t, y in enumerate(["ND", "ND", 1.2, 3.1, 4.4, 4.9])]
    choose_table(page, "runs.csv", as_csv(rows), "yield")
    press(page, "Nothing was detected")
    expect(page.get_by_text("6 rows are ready to fit")).to_be_visible()
    fixed = as_file("runs fixed.csv", as_csv([*rows, {"temp": 6, "yield": 5.0}]))
    page.get_by_label("Choose a corrected file").set_input_files(fixed)
    expect(page.get_by_text("7 rows are ready to fit")).to_be_visible()
