"""From the bundled example to a promoted second version, as a scientist would click it."""

import json
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.service.harness import environment
from tests.web.browsing import as_file, as_rows, card, cells, downloaded, open_tab, press, settle

ROW = {"lab": "A", "temp_c": 37, "dmso_pct": 2}


def whole_journey(page, server):
    for step in (fit, explore, check, forecast, decide, make_a_version):
        step(page, server)


def fit(page, server):
    press(page, "Try the example")
    expect(page.get_by_text("240 rows are ready to fit")).to_be_visible()
    expect(page.get_by_label("Column to forecast")).to_have_value("viability")
    expect(page.get_by_label("Role of lab")).to_have_value("groups")
    expect(page.get_by_label("Role of sample_id")).to_have_value("ignore")
    with server.fits_held():
        press(page, "Fit the model")
        expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_text("The forecast depends most on")).to_be_visible()


def explore(page, _server):
    settle(page)
    expect(page.locator("model-plot .main-svg .subplot")).to_have_count(3 + 2)
    page.get_by_label("Along").select_option("temp_c")
    page.get_by_label("Show plausible curves").check()
    expect(page.locator(".legendtext", has_text="Plausible curves")).to_be_visible()
    with page.expect_request(lambda request: request.url.endswith("/plot")) as asked:
        page.get_by_role("slider", name="dmso_pct").press("End")
    assert asked.value.post_data_json["fixed"] == {"dmso_pct": 10}
    page.get_by_label("Heat map with").select_option("dmso_pct")
    expect(page.locator(".heatmaplayer image")).to_be_visible()

    page.get_by_label("Heat map with").select_option("")
    page.get_by_label("Along").select_option("dmso_pct")
    page.get_by_role("slider", name="temp_c").press("Home")
    open_tab(page, "Compare")
    open_tab(page, "Response")
    expect(page.get_by_role("slider", name="temp_c")).to_have_attribute("aria-valuetext", "30")


def check(page, _server):
    open_tab(page, "Checks")
    scores = {name: crps for name, crps, *_ in cells(page, "Scores")}
    assert float(scores["This model"]) < float(scores["Guessing the average"]) / 2
    page.get_by_text("more, with no weight").click()
    assert len(cells(page, "Candidates")) > 5
    expect(page.locator("model-plot .scatterlayer")).to_have_count(2)
    assert b"Model of viability (example@1)" in downloaded(page, "Download the report")


def forecast(page, server):
    open_tab(page, "Forecast")
    page.get_by_role("combobox", name="lab").select_option("A")
    page.get_by_label("temp_c").fill("37")
    page.get_by_label("dmso_pct").fill("2")
    page.get_by_label("dmso_pct").press("Enter")
    (wanted,) = server.predict({"id": "example"}, [ROW])
    assert float(page.locator(".lead b").inner_text()) == pytest.approx(wanted["mean"], abs=1e-3)

    page.get_by_text("Ask this from curl or Python").click()
    curl, python = page.locator("pre").all_inner_texts()
    assert json.loads(output("sh", "-c", curl))["predictions"] == [wanted]
    assert str(wanted["mean"]) in output(sys.executable, "-c", python)

    plate = as_file("plate.csv", "id,lab,temp_c,dmso_pct\n007,A,37,2\n008,A,hot,2\n")
    page.get_by_label("Table to forecast").set_input_files(plate)
    settle(page)
    press(page, "Forecast the table")
    expect(page.get_by_text("1 of the 2 rows couldn't be forecast")).to_be_visible()
    good, bad = as_rows(downloaded(page, "Download as CSV", card(page, "Forecast a table")))
    assert (good["id"], float(good["pred_mean"])) == ("007", pytest.approx(wanted["mean"]))
    assert "not_a_number" in bad["pred_errors"]


def decide(page, _server):
    open_tab(page, "Find a dose")
    expect(page.get_by_label("Dose column")).to_have_value("dmso_pct")
    page.get_by_label("temp_c", exact=True).fill("37")
    page.get_by_label("Response to reach").fill("0.8")
    press(page, "Find the dose")
    doses = cells(page, "Doses")
    assert [row[0] for row in doses] == ["A", "B", "C"]
    assert all(0 < float(row[1]) < 10 for row in doses)

    open_tab(page, "Compare")
    press(page, "Compare")
    expect(page.get_by_text("The two conditions are the same.")).to_be_visible()
    for side, dmso in (("A", "0"), ("B", "10")):
        page.get_by_role("group", name=f"Condition {side}").get_by_label("dmso_pct").fill(dmso)
    press(page, "Compare")
    expect(page.get_by_text("Condition A is higher.", exact=True)).to_be_visible()

    open_tab(page, "What next")
    page.get_by_label("Lowest dmso_pct").fill("3")
    press(page, "Suggest experiments")
    runs = cells(page, "Suggestions")
    assert len(runs) == 4
    assert all(float(run[2]) >= 3 for run in runs)


def make_a_version(page, server):
    open_tab(page, "Add results")
    results = as_file("more.csv", "lab,temp_c,dmso_pct,viability\nD,37,1,0.85\nD,37,5,0.6\n")
    page.get_by_label("New results").set_input_files(results)
    press(page, "Add and fit")
    expect(page.get_by_text(re.compile("^242 rows of viability"))).to_be_visible()
    open_tab(page, "Versions")
    press(page, "Promote version 2")
    expect(page.get_by_text("example@production is now version 2.")).to_be_visible()
    assert server.get("/models/example@production").json()["version"] == 2
    press(page, "Compare the versions")
    assert cells(page, "Two versions")[0] == ["Rows", "240", "242"]
    expect(page.get_by_text(re.compile("^242 rows of viability.*production$"))).to_be_visible()

    open_tab(page, "Models")
    assert [row[:2] for row in cells(page, "Models")[:2]] == [
        ["example@2", "production"],
        ["example@1", ""],
    ]


def output(*command):
    return subprocess.check_output(command, env=environment(), text=True, stderr=subprocess.DEVNULL)
