"""The page on PostgreSQL, with a key of each scope."""

import pytest
from playwright.sync_api import expect

from tests.client.assay import ASSAY, QUICK, as_csv
from tests.service.harness import Server
from tests.service.keyed import ADMIN_KEY, bearer, new_key
from tests.web.browsing import (
    as_file,
    cells,
    choose_table,
    downloaded,
    fit_it,
    open_tab,
    press,
    settle,
    visiting,
)

MORE = "sample_id,lab,temp,signal\n013,C,33,4.4\n014,C,37,5.5\n"


@pytest.fixture(scope="module")
def keyed(postgres, tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("keyed"), postgres.new_database()
    with Server(folder, with_worker=True, database_url=url, api_key=ADMIN_KEY) as running:
        running.headers.update(bearer(ADMIN_KEY))
        yield running
    assert "Traceback" not in running.log, running.log


def give_key(page, key, project=""):
    page.get_by_role("textbox", name="API key").fill(key)
    page.get_by_label("Project").fill(project)
    press(page, "Use this key")


def test_a_predict_key_gets_every_answer_but_sees_no_row(browser, keyed):
    model = keyed.fit(ASSAY, "signal", **QUICK)
    with visiting(browser, keyed.url, [401, 403]) as page:
        page.goto(f"{keyed.url}/#/models/{model['id']}")
        give_key(page, new_key(keyed.store, "reader", "predict"))
        expect(page.get_by_role("button", name="Use another key")).to_have_count(1)
        expect(page.get_by_role("alert")).not_to_contain_text("`")
        for tab, action in (
            ("Potency", "Work out the potency"),
            ("Find a dose", "Find the dose"),
            ("What next", "Suggest experiments"),
            ("Forecast", "Forecast"),
        ):
            open_tab(page, tab)
            press(page, action)
            assert downloaded(page, page.get_by_role("button", name="as CSV").inner_text())
        page.get_by_label("Table to forecast").set_input_files(as_file("more.csv", as_csv(ASSAY)))
        settle(page)
        press(page, "Forecast the table")
        assert len(cells(page, "Forecasts")) == 12


def test_a_train_key_fits_and_takes_back_and_an_admin_key_promotes(browser, keyed):
    with visiting(browser, keyed.url, [401, 403]) as page:
        open_tab(page, "Models")
        give_key(page, new_key(keyed.store, "scientist", "train", "--project", "oncology"))
        expect(page.get_by_text("There are no models yet")).to_be_visible()
        open_tab(page, "New model")
        choose_table(page, "growth.csv", as_csv(ASSAY))
        fit_it(page)
        open_tab(page, "Add results")
        page.get_by_label("New results").set_input_files(as_file("more.csv", MORE))
        press(page, "Add and fit")
        expect(page.get_by_text("14 rows of signal")).to_be_visible()
        open_tab(page, "Versions")
        press(page, "Take back version 2")
        press(page, "Take them back")
        expect(page.get_by_text("Version 3 has the rows of version 1.")).to_be_visible()

        press(page, "Promote version 3")
        press(page, "Use another key")
        give_key(page, ADMIN_KEY, "oncology")
        expect(page.get_by_text("growth@production is now version 3.")).to_be_visible()
    found = keyed.get("/models/growth@production", headers={"X-Project": "oncology"}).json()
    assert (found["version"], found["n_rows"]) == (3, 12)
