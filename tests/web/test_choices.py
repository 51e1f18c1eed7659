"""Settling an ambiguous table with the page's buttons."""

from playwright.sync_api import expect

from tests.client.ambiguous import (
    AMBIGUOUS,
    ANSWERS,
    ARE_HEADINGS,
    DRUG,
    PRODUCT,
    UNDER_HEADINGS,
    WITH_ITS_SD,
)
from tests.client.assay import ASSAY, QUICK, as_csv
from tests.web.browsing import as_file, choose_table, fit_it, press, settle


def answers(page):
    return page.get_by_role("group", name="Your answers").locator("li span")


def fitted(page, server, name):
    fit_it(page)
    return server.get(f"/models/{name}").json()


def test_answers_add_up_and_can_be_undone(page, server):
    choose_table(page, "asked.csv", as_csv(AMBIGUOUS), PRODUCT)
    fit = page.get_by_role("button", name="Fit the model")
    for label in ANSWERS:
        expect(fit).to_be_disabled()
        press(page, label)
        settle(page)
    expect(page.get_by_text("16 rows are ready to fit")).to_be_visible()
    expect(answers(page)).to_have_text([f"{DRUG}: {ANSWERS[0]}", f"{PRODUCT}: {ANSWERS[1]}"])

    press(page, f"Undo {PRODUCT}: {ANSWERS[1]}")
    expect(fit).to_be_disabled()
    press(page, ANSWERS[1])
    page.get_by_label(f"Role of {DRUG}").select_option("groups")
    page.get_by_label("What it holds").select_option("amount")
    expect(page.get_by_text("is read as an amount")).to_be_visible()
    assert fitted(page, server, "asked")["settings"] == {
        "source": "asked.csv",
        "target": PRODUCT,
        "kind": "amount",
        "groups": [DRUG],
        "fill_down": [DRUG],
        "read_as": {PRODUCT: {"ND": 0}},
    }


def test_headings_become_a_column_with_a_role(page, server):
    choose_table(page, "headed.csv", as_csv(UNDER_HEADINGS), "signal")
    press(page, ARE_HEADINGS)
    expect(page.get_by_text("10 rows are ready to fit")).to_be_visible()
    expect(page.get_by_label("Role of temp heading")).to_have_value("categorical")
    assert fitted(page, server, "headed")["settings"]["headings_in"] == ["temp"]


def test_nothing_inferred_is_sent_back_as_named(page, server):
    choose_table(page, "plain.csv", as_csv(WITH_ITS_SD), "signal")
    assert fitted(page, server, "plain")["settings"] == {"source": "plain.csv", "target": "signal"}


def test_of_an_answer_and_a_role_control_the_later_holds(page):
    choose_table(page, "spread.csv", as_csv(WITH_ITS_SD), "signal")
    role, bring_back = (
        page.get_by_label("Role of SD"),
        page.get_by_role("note").get_by_role("button"),
    )
    expect(role).to_have_value("standard_error")
    bring_back.filter(has_text="SD").click()
    expect(role).to_have_value("numeric")
    page.get_by_label("Role of lab").select_option("categorical")
    settle(page)
    expect(answers(page)).to_have_count(1)
    expect(role).to_have_value("numeric")

    role.select_option("ignore")
    settle(page)
    expect(answers(page)).to_have_count(0)
    expect(page.get_by_text("12 rows are ready to fit")).to_be_visible()


def test_added_rows_are_asked_about(page, server):
    model = server.fit(ASSAY, "signal", name="growing", **QUICK)
    page.goto(f"{server.url}/#/models/{model['id']}/add")
    results = page.get_by_label("New results")
    table = "lab,temp,signal\nA,35,5.6\nA,3100,3.0\nB,31,ND\nB,35,-999\n"
    results.set_input_files(as_file("first.csv", table))
    press(page, "Nothing was detected")
    expect(answers(page)).to_have_count(1)
    results.set_input_files(as_file("second.csv", table))
    expect(answers(page)).to_have_count(0)

    for label in ("Nothing was detected", "It stands for no value", "Leave these rows out"):
        settle(page)
        expect(page.get_by_role("button", name="Add and fit")).to_be_disabled()
        press(page, label)
    expect(page.get_by_text("The next version will have 14 rows.")).to_be_visible()
    assert server.get("/models/growing").json()["version"] == 1
    press(page, "Add and fit")
    expect(page.get_by_text("14 rows of signal")).to_be_visible()
