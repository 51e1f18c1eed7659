"""Experiments within labs: choosing an experiment settles its lab."""

import pytest
from playwright.sync_api import expect

from tests.client.assay import QUICK
from tests.web.browsing import cells, press, settle

LABS = {"e1": "A", "e2": "A", "e3": "B", "e4": "B", "e5": "C", "e6": "C"}
ROWS = [  # simulated
    {"lab": lab, "experiment": name, "dose": dose, "y": 9 + k - (1 + k / 5) * dose + (dose % 2) / 7}
    for k, (name, lab) in enumerate(LABS.items())
    for dose in range(6)
]


@pytest.fixture(scope="module")
def model(server):
    return server.fit(ROWS, "y", groups=["lab", "experiment"], **QUICK)


@pytest.fixture
def visit(page, server, model):
    def go(tab):
        page.goto(f"{server.url}/#/models/{model['id']}/{tab}")
        settle(page)

    return go


def select(within, name):
    return within.get_by_role("combobox", name=name, exact=True)


def asked(page, route, action):
    """The request that the action makes, which must be answered."""
    with page.expect_response(lambda reply: reply.url.endswith(route)) as answered:
        action()
    assert answered.value.ok, answered.value.text()
    settle(page)
    return answered.value.request.post_data_json


def test_a_forecast_for_an_experiment_is_for_its_lab(page, visit, server, model):
    visit("forecast")
    select(page, "lab").select_option("A")
    select(page, "experiment").select_option("e5")
    expect(page.get_by_text("Follows from experiment")).to_be_visible()
    expect(select(page, "lab")).to_be_hidden()
    page.get_by_label("dose").fill("2")
    asked(page, "/predict", lambda: press(page, "Forecast"))
    (wanted,) = server.predict(model, [{"lab": "C", "experiment": "e5", "dose": 2}])
    assert float(page.locator(".lead b").inner_text()) == pytest.approx(wanted["mean"], abs=0.01)

    select(page, "experiment").select_option("")
    expect(select(page, "lab")).to_have_value("A")
    request = asked(page, "/predict", lambda: press(page, "Forecast"))
    assert (request["rows"], request["average_over"]) == ([{"lab": "A", "dose": 2}], ["experiment"])


def test_no_plot_sets_an_experiment_in_another_lab(page, visit):
    visit("response")
    panels = select(page, "A panel for each")
    asked(page, "/plot", lambda: panels.select_option(""))
    request = asked(page, "/plot", lambda: select(page, "experiment").select_option("e5"))
    assert (request["fixed"], request["average_over"]) == ({"experiment": "e5"}, [])
    request = asked(page, "/plot", lambda: panels.select_option("lab"))
    assert (request["fixed"], request["average_over"]) == ({}, ["experiment"])
    request = asked(page, "/plot", lambda: panels.select_option("experiment"))
    assert (request["fixed"], request["average_over"]) == ({}, [])


def test_the_questions_name_the_experiment_alone(page, visit):
    visit("solve")
    page.get_by_role("group", name="For each").get_by_label("lab").uncheck()
    page.get_by_role("group", name="For each").get_by_label("experiment").check()
    assert "average_over" not in asked(page, "/solve", lambda: press(page, "Find the dose"))
    assert [row[0] for row in cells(page, "Doses")] == list(LABS)

    visit("compare")
    select(page.get_by_role("group", name="Condition A"), "experiment").select_option("e6")
    asked(page, "/compare", lambda: press(page, "Compare"))
    expect(page.get_by_text("A minus B is")).to_be_visible()

    visit("suggest")
    select(page, "lab").select_option("A")
    select(page, "experiment").select_option("e5")
    request = asked(page, "/suggest", lambda: press(page, "Suggest experiments"))
    assert (request["fixed"], "average_over" in request) == ({"experiment": "e5"}, False)
