"""A model in use: a drifting lab, a fair comparison, and batches that are taken back."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.client.assay import QUICK, as_csv
from tests.web.browsing import as_file, as_rows, cells, downloaded, open_tab, press, settle, visit


def week(number, shift=0.0):
    """Simulated results, in which lab B is off by `shift`."""
    rng = np.random.default_rng(number)
    each = enumerate(zip("AB" * 12, rng.uniform(0, 6, 24).round(2).tolist(), strict=True))
    return [
        {"id": f"{number}-{k}", "lab": lab, "x": x}
        | {"y": round(5 + np.sin(x) + shift * (lab == "B") + rng.normal(0, 0.1), 3)}
        for k, (lab, x) in each
    ]


@pytest.fixture
def drifted(server, request):
    """Version 2, which has a shifted batch that version 1 lacks."""
    name = f"m{abs(hash(request.node.name))}"
    server.fit(week(0), name=name, id_column="id", **QUICK)
    return server.observe(name, week(1, 0.8)).json()


def ids(server, name):
    return {row["id"].partition("-")[0] for row in server.table(name)}


def add(page, rows):
    page.get_by_label("New results").set_input_files(as_file("new.csv", as_csv(rows)))
    press(page, "Add and fit")
    expect(page.get_by_role("heading", name="Summary")).to_be_visible()


def test_a_drifting_lab_is_named_and_versions_are_scored_on_new_results(page, server, drifted):
    visit(page, server, drifted, "record")
    expect(page.get_by_role("note")).to_contain_text("lab B")
    saved = as_rows(downloaded(page, "Download as CSV"))
    (bias,) = (float(row["bias"]) for row in saved if row["group"] == "lab=B")
    assert bias == pytest.approx(0.8, abs=0.15)

    open_tab(page, "Versions")
    page.get_by_label("Results to score").set_input_files(as_file("w.csv", as_csv(week(2, 0.8))))
    press(page, "Score the versions")
    name = drifted["name"]
    expect(page.get_by_text(f"{name}@2 is better than {name}@1.")).to_be_visible()
    press(page, "Compare the versions")
    assert "CRPS" not in [row[0] for row in cells(page, "Two versions")]


def test_a_batch_that_is_rolled_back_stays_out(page, server, drifted):
    name = drifted["name"]
    server.point(name, "production", 2)
    visit(page, server, drifted, "versions")
    heading = page.locator(".heading")
    expect(heading).to_contain_text("production")
    press(page, "Roll back to version 1")
    press(page, "Roll back, and take the later rows back")
    expect(page.get_by_text("That is a copy of version 1")).to_be_visible()
    expect(heading).not_to_contain_text("production")
    assert ids(server, f"{name}@production") == {"0"}
    open_tab(page, "Add results")
    add(page, week(2))
    assert ids(server, name) == {"0", "2"}

    open_tab(page, "Versions")
    assert ["Taken back" in row[0] for row in cells(page, "Versions")] == [0, 0, 1, 0]
    expect(page.get_by_role("button", name="Take back version 2")).to_have_count(0)
    open_tab(page, "Track record")
    assert {row[0] for row in cells(page, "Batches")} == {"4", "2, taken back"}


def test_a_rollback_made_elsewhere_shows_before_rows_are_added(page, server, drifted):
    server.point(drifted["name"], "production", 1)
    visit(page, server, drifted, "add")
    press(page, "Build on version 1 instead")
    press(page, "Take them back")
    expect(page.get_by_text("New rows join the 24 of version 3")).to_be_visible()
    add(page, week(2))
    assert ids(server, drifted["name"]) == {"0", "2"}


def test_single_results_are_retracted(page, server, drifted):
    visit(page, server, drifted, "add")
    page.get_by_label("Ids to retract").fill("1-1\n1-3\n")
    page.get_by_label("Reason").fill("The incubator failed")
    press(page, "Make the next version")
    expect(page.get_by_text("46 rows of y")).to_be_visible()
    entry = server.get("/audit", params={"action": "add_rows"}).json()["items"][0]["details"]
    assert (entry["retracted"], entry["reason"]) == (["1-1", "1-3"], "The incubator failed")


def test_the_list_and_the_heading_follow_other_peoples_changes(page, server, drifted):
    open_tab(page, "Models")
    settle(page)
    server.fit(week(0), name="from_elsewhere", ignore=["id"], **QUICK)
    expect(page.get_by_role("link", name="from_elsewhere@1")).to_be_visible()
    visit(page, server, drifted, "compare")
    server.point(drifted["name"], "production", 2)
    expect(page.locator(".heading")).to_contain_text("production")


def test_a_saved_model_goes_out_and_comes_back(page, server, drifted):
    visit(page, server, drifted, "versions")
    saved = downloaded(page, "The saved model")
    press(page, "Delete version 2")
    press(page, "Delete it")
    page.get_by_text("Add a saved model").click()
    page.get_by_label("Saved model").set_input_files(as_file("a copy.zip", saved))
    expect(page.locator("h1")).to_have_text("a_copy@1")
    assert server.get(f"/models/{drifted['id']}").status_code == 404
    assert server.get("/models/a_copy").json()["data_sha256"] == drifted["data_sha256"]
