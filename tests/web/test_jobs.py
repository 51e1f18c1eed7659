"""Whole jobs on simulated data, by clicks alone: a screen, a standard curve and a campaign."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.client.assay import as_csv
from tests.service.harness import PROJECT, rows_of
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

PARTS = ("water", "ethanol", "glycerol")


def test_a_screen_gives_a_potency_table(page):
    choose_table(page, "screen.csv", (PROJECT / "examples" / "screen.csv").read_bytes())
    fit_it(page)
    open_tab(page, "Potency")
    shown = cells(page, "Potency")
    assert [float(row[2].split()[0]) for row in shown[:3]] == pytest.approx([40, 350, 2200], 0.3)
    assert shown[3][:3] == ["GP-4", "Inactive", "–"]

    press(fields(page, "reference"), "Add")
    fields(page, "reference").get_by_label("Column").select_option("compound")
    fields(page, "reference").get_by_label("Value").select_option("GP-2")
    press(page, "Work out the potency")
    saved = as_rows(downloaded(page, "Download as CSV"))
    assert float(saved[0]["pred_relative_potency_median"]) == pytest.approx(350 / 40, 0.4)
    assert b"<h2>Potency</h2>" in downloaded(page, "Download the report")


def test_unknowns_are_read_off_a_standard_curve(page, server):
    conc = np.repeat(2.0 ** np.arange(-3, 5), 2)
    od = 0.05 + 2 * conc / (conc + 3) + np.random.default_rng(0).normal(0, 0.01, 16)
    visit(page, server, server.fit(rows_of(conc=conc, od=od), "od"), "solve")
    plate = "sample,dilution,od\nS1,1:10,1.05\nS2,1,2.4\n"
    page.get_by_label("Readings").set_input_files(as_file("plate.csv", plate))
    expect(page.get_by_label("Column of dilutions")).to_have_value("dilution")
    press(page, "Read them")
    first, second = cells(page, "Unknowns")
    assert (first[0], float(first[3])) == ("S1", pytest.approx(30, 0.1))
    assert second[3] == "Above the standards"


def at_the_bench(sheet, rng):
    for row in sheet:
        temp, water = float(row["temp"]), float(row["water"])
        grams = 9 * np.exp(-(((temp - 62) / 25) ** 2) - ((water - 30) / 60) ** 2)
        row["grams"] = round(grams + rng.normal(0, 0.1), 2)
        row["impurity"] = round((temp / 100) ** 2 + rng.normal(0, 0.01), 3)
    return "\n".join(
        ",".join(f'"{cell}"' for cell in row) for row in [sheet[0], *map(dict.values, sheet)]
    )


def plan_a_design(page):
    open_tab(page, "First design")
    ranges = fields(page, "bounds")
    for k, (name, low, high) in enumerate([("temp", 30, 90), *((part, 0, 100) for part in PARTS)]):
        if k:
            press(page, "Add a range")
        for label, value in (("Name", name), ("Lowest", low), ("Highest", high)):
            ranges.get_by_label(label).nth(k).fill(str(value))
    page.get_by_label("Number of runs").fill("14")
    page.get_by_label("Results that you will measure").fill("grams\nimpurity")
    page.get_by_text("Constraints", exact=True).click()
    press(page, "Add a sum")
    for part in PARTS:
        fields(page, "sums").get_by_label(part).check()
    page.get_by_label("Exactly").fill("100")
    press(page, "Plan the runs")
    return as_rows(downloaded(page, "Download the bench sheet as CSV"))


def test_a_campaign_runs_from_nothing_to_the_best_conditions(page, server):
    rng, sheet = np.random.default_rng(0), plan_a_design(page)
    assert [sum(float(row[part]) for part in PARTS) for row in sheet] == pytest.approx([100] * 14)
    open_tab(page, "New model")
    choose_table(page, "campaign.csv", at_the_bench(sheet, rng), "grams")
    page.get_by_label("Role of impurity").select_option("targets")
    expect(page.get_by_text("impurity is read as")).to_be_visible()
    fit_it(page)

    page.get_by_label("Along").select_option("water")
    expect(page.get_by_text("The blend is made up to 100 with ethanol, glycerol")).to_be_visible()
    page.get_by_label("Result in view").select_option("impurity")
    expect(page.get_by_text("The forecast depends most on temp.")).to_be_visible()
    page.get_by_label("Result in view").select_option("grams")

    open_tab(page, "Forecast")
    one = card(page, "Forecast one condition")
    assert sum(float(one.get_by_label(part).input_value()) for part in PARTS) == pytest.approx(100)

    open_tab(page, "What next")
    limits, steps = fields(page, "require"), fields(page, "steps")
    press(limits, "Add")
    limits.get_by_label("Result", exact=True).select_option("impurity")
    limits.get_by_label("Highest").fill("0.3")
    page.get_by_text("Constraints", exact=True).click()
    press(steps, "Add")
    steps.get_by_label("Column").select_option("temp")
    steps.get_by_label("Value").fill("5")
    press(page, "Suggest experiments")
    shown = cells(page, "Suggestions")
    sheet = as_rows(downloaded(page, "Download the bench sheet as CSV"))
    assert [float(row["temp"]) for row in sheet] == [float(row[1]) for row in shown]
    assert all(float(row["temp"]) % 5 == 0 and row["grams"] == "" for row in sheet)

    open_tab(page, "Add results")
    page.get_by_label("New results").set_input_files(as_file("b2.csv", at_the_bench(sheet, rng)))
    press(page, "Add and fit")
    expect(page.get_by_text("18 rows of grams, impurity")).to_be_visible()
    open_tab(page, "What next")
    page.get_by_label("Find").select_option("best")
    press(page, "Suggest experiments")
    ((_, temp, *_, passing),) = cells(page, "Best conditions")
    assert temp in ("45", "50")
    assert passing == "over 99%" or int(passing[:-1]) > 80

    page.get_by_label("Aim for impurity").select_option("minimize")
    press(page, "Suggest experiments")
    assert len(cells(page, "Best conditions")) > 1

    open_tab(page, "Response")
    settle(page)
    page.get_by_label("Heat map with").select_option("water")
    press(limits, "Add")
    limits.get_by_label("Result", exact=True).select_option("impurity")
    limits.get_by_label("Highest").fill("0.3")
    limits.get_by_label("Highest").press("Enter")
    expect(page.locator(".cbtitle")).to_have_text("Chance of passing")
    assert server.get("/models/campaign").json()["version"] == 2


def test_untried_levels_are_described_by_pasted_cells(page, server):
    sizes = {"P1": 1, "P2": 2, "P3": 3, "P4": 4, "P5": 6}
    table = [
        {"ligand": name, "t": t, "y": 3 * sizes[name] + t + t % 2 / 5}
        for name in list(sizes)[:4]
        for t in (1, 2, 3)
    ]
    choose_table(page, "ligands.csv", as_csv(table), "y")
    page.get_by_text("Controls, doses and untried levels").click()
    described = fields(page, "descriptors")
    press(described, "Add")
    described.get_by_label("Column").select_option("ligand")
    pasted = "\n".join(["ligand\tsize", *(f"{name}\t{size}" for name, size in sizes.items())])
    described.get_by_label("Value").fill(pasted)
    described.get_by_label("Value").blur()
    settle(page)
    fit_it(page)
    open_tab(page, "Forecast")
    card(page, "Forecast one condition").get_by_label("ligand").select_option("P5")
    press(page, "Forecast")
    assert float(page.locator(".lead b").inner_text()) > 12
    assert server.get("/models/ligands").json()["settings"]["descriptors"]["ligand"]["P5"] == {
        "size": 6
    }
