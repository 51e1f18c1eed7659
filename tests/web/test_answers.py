"""An answer on the page is right, current, and can be saved."""

import io
import re

import numpy as np
import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from tests.client.assay import ASSAY, QUICK, as_csv
from tests.service.harness import rows_of
from tests.web.browsing import (
    as_file,
    as_rows,
    card,
    cells,
    choose_table,
    downloaded,
    fields,
    fit_it,
    open_tab,
    press,
    settle,
    visit,
)


@pytest.fixture(scope="module")
def model(server):
    return server.fit(ASSAY, "signal", name="assay", **QUICK)


@pytest.mark.parametrize(("least", "total"), [(10, 20), (7, 25)])
def test_a_threshold_on_counts_is_a_count(page, server, least, total):
    table = rows_of(temp=[1, 2, 3, 4, 5, 6], total=[20] * 6, alive=[19, 16, 13, 8, 5, 2])
    counts = server.fit(table, "alive", trials="total")
    visit(page, server, counts, "forecast")
    one = card(page, "Forecast one condition")
    one.get_by_label("temp").fill("4")
    one.get_by_label("Chance of at least").fill(str(least))
    expect(one.get_by_text("A fraction, 0 to 1")).to_be_visible()
    expect(one.locator("input:invalid")).to_have_count(1)
    one.get_by_label("total").fill(str(total))
    press(page, "Forecast")
    row = [{"temp": 4, "total": total}]
    draws = server.sample(counts, row, n_samples=10_000, include_noise=True, seed=0)["samples"]
    said = one.get_by_text(f"The chance of {least} or more out of {total} is").inner_text()
    wanted = np.mean(np.rint(np.array(draws) * total) >= least)
    assert int(re.search(r"(\d+)%", said)[1]) == pytest.approx(100 * wanted, abs=2)


def test_an_old_answer_is_marked_and_a_second_press_counts(page, server, model):
    visit(page, server, model, "forecast")
    one = card(page, "Forecast one condition")
    temp, old = one.get_by_label("temp"), one.get_by_text("The inputs have changed")
    temp.fill("30")
    press(page, "Forecast")
    expect(one.locator(".lead")).to_be_visible()
    expect(old).to_be_hidden()
    temp.fill("33")
    expect(old).to_be_visible()
    expect(one.get_by_role("button", name="Download as CSV")).to_be_hidden()

    page.route("**/predict", lambda route: None, times=1)  # which never answers
    press(page, "Forecast")
    temp.fill("36")
    press(page, "Forecast")
    (wanted,) = server.predict(model, [{"temp": 36}], average_over=["lab"])
    assert float(one.locator(".lead b").inner_text()) == pytest.approx(wanted["mean"], abs=0.01)
    expect(old).to_be_hidden()


@pytest.mark.provokes(422)
def test_a_file_is_forecast_from_a_picked_sheet_for_the_average_lab(page, server, model):
    book, content = Workbook(), io.BytesIO()
    for sheet, temps in ((book.active, ["hot", "cold"]), (book.create_sheet("Next"), [31, 35])):
        for row in (["id", "temp"], *enumerate(temps)):
            sheet.append(row)
    book.save(content)
    visit(page, server, model, "forecast")
    table = card(page, "Forecast a table")
    fields(table, "average_over").get_by_label("lab").check()
    for sheet in ("Sheet", "Next"):
        table.get_by_label("Table to forecast").set_input_files(
            as_file("a.xlsx", content.getvalue())
        )
        settle(page)
        press(page, "Forecast the table")
        press(page, f"Read '{sheet}'")
        if sheet == "Sheet":
            expect(table.get_by_text("No row could be forecast")).to_be_visible()
            expect(table.get_by_role("button", name="Download")).to_have_count(0)
    saved = as_rows(downloaded(page, "Download as CSV", table))
    wanted = server.predict(model, rows_of(temp=[31, 35]), average_over=["lab"])
    assert [float(row["pred_mean"]) for row in saved] == pytest.approx([w["mean"] for w in wanted])


def test_a_low_forecast_is_explained(page, server, model):
    visit(page, server, model, "forecast")
    card(page, "Forecast one condition").get_by_label("lab", exact=True).select_option("A")
    card(page, "Forecast one condition").get_by_label("temp").fill("30")
    press(page, "Explain")
    assert cells(page, "Contributions")[0][::3] == ["temp", "Lowers it"]
    page.get_by_text("The runs that this forecast leans on most").click()
    assert as_rows(downloaded(page, "Download the runs"))[0]["Conditions"] == "lab A, temp 30"


def test_an_outlier_can_be_found_in_its_own_file(page):
    x, noise = np.arange(30), np.random.default_rng(0).normal(0, 0.05, 30)
    rows = rows_of(
        id=[f"=S{k}" for k in x], x=x.tolist(), y=(x / 5 + noise + 9 * (x == 21)).round(2)
    )
    choose_table(page, "january.csv", as_csv(rows[::2]), "y")
    page.get_by_label("Role of id").select_option("id_column")
    page.get_by_label("Role of x").select_option("numeric")
    fit_it(page)
    open_tab(page, "Add results")
    page.get_by_label("New results").set_input_files(as_file("february.csv", as_csv(rows[1::2])))
    press(page, "Add and fit")
    expect(page.get_by_text("row 12 of february.csv (=S21)")).to_be_visible()
    open_tab(page, "Checks")
    assert cells(page, "Outliers")[0][:4] == ["february.csv", "12", "=S21", "x 21"]
    assert as_rows(downloaded(page, "Download the outliers"))[0]["Id"] == "'=S21"


def test_figures_are_rounded_as_in_the_report(page):
    values = [0.825, 0.125, 0.375, 0.875, 0.3125, 0.1235, 2.675, 12.25]
    script = """async values => {
        const { figure, percent } = await import("./web/scripts/format.js");
        return values.map((value) => [percent(value), figure(value)]);
    }"""
    assert page.evaluate(script, values) == [[f"{v:.0%}", f"{v:.3g}"] for v in values]


def test_the_view_outlives_a_reload_and_a_dose_slides_on_a_log_scale(page, server):
    doses = [0, 0.001, 0.01, 0.1, 1, 10]
    table = [
        {"dose": dose, "temp": temp, "y": temp / 40 / (1 + dose / 0.05) + k % 3 / 100}
        for k, dose in enumerate(doses)
        for temp in (30, 34, 38, 42)
    ]
    visit(page, server, server.fit(table, "y", **QUICK), "response")
    page.get_by_label("Along").select_option("temp")
    slider = page.get_by_role("slider", name="dose")
    slider.press("Home")
    expect(slider).to_have_attribute("aria-valuetext", "0")
    slider.fill("105")
    expect(page.get_by_text("Held: dose = 0.1.")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Along")).to_have_value("temp")
    expect(page.get_by_text("Held: dose = 0.1.")).to_be_visible()

    plot = page.locator("model-plot .js-plotly-plot").first
    before = plot.evaluate("own => own.layout.xaxis.range[1]")
    plot.hover()
    plot.locator("[data-title='Zoom in']").click()
    assert plot.evaluate("own => own.layout.xaxis.range[1]") < before


def test_levels_past_the_sixtieth_are_on_the_next_page(page, server):
    table = [{"drug": f"d{k}", "x": x, "y": k % 7 + x} for k in range(65) for x in (1, 2)]
    visit(page, server, server.fit(table, "y", **QUICK), "response")
    expect(page.get_by_text("levels 1 to 60 of the 65 of drug")).to_be_visible()
    page.get_by_label("Page of panels").select_option("2")
    expect(page.locator(".annotation-text")).to_have_text([f"drug d{k}" for k in range(60, 65)])


def test_conditions_and_answers_outlive_another_tab_and_a_reload(page, server, model):
    visit(page, server, model, "forecast")
    typed = card(page, "Forecast one condition").get_by_role("spinbutton").first
    typed.fill("1.25")
    press(page, "Forecast")
    answer = page.locator(".lead b").inner_text()
    open_tab(page, "Compare")
    page.go_back()
    expect(page.locator(".lead b")).to_have_text(answer)
    page.reload()
    expect(typed).to_have_value("1.25")
