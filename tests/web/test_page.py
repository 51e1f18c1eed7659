import io

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from tests.client.assay import ASSAY, QUICK, as_csv
from tests.service.harness import Server, rows_of
from tests.web.browsing import (
    CHOOSE,
    as_file,
    cells,
    downloaded,
    open_tab,
    press,
    settle,
    visiting,
)
from tests.web.journey import whole_journey

TABS = ("Response", "Checks", "Forecast", "Potency", "Find a dose", "Compare", "What next")
TABS += ("Add results", "Track record", "Versions")
MARKUP = "<img src=x onerror=alert(1)>"
LINK = '<a href="/x">A</a>'


def test_the_whole_journey(page, server):
    whole_journey(page, server)


def test_problems_are_marked_on_their_cells_and_can_be_left_out(page, server):
    text = as_csv(ASSAY).replace("B,38", "B,hot")
    page.get_by_label(CHOOSE).set_input_files(as_file("my assay.csv", text))
    expect(page.locator("td.error")).to_have_text("hot")
    expect(page.get_by_role("alert")).to_contain_text("Row 12, temp")
    expect(page.get_by_role("button", name="Fit the model")).to_be_disabled()
    press(page, "Leave out the marked rows")
    expect(page.get_by_text("11 rows are ready to fit")).to_be_visible()

    page.get_by_label("Role of lab").select_option("categorical")
    press(page, "Fit the model")
    expect(page.get_by_role("heading", name="Summary")).to_be_visible()
    assert server.get("/models/my_assay").json()["features"][0]["role"] == "categorical"


def test_a_dropped_workbook_asks_which_sheet(page):
    book, content = Workbook(), io.BytesIO()
    for sheet in (book.active, book.create_sheet("Tuesday")):
        for row in (ASSAY[0], *(row.values() for row in ASSAY)):
            sheet.append(list(row))
    book.save(content)
    carry = """bytes => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], "week.xlsx"));
        return transfer;
    }"""
    transfer = page.evaluate_handle(carry, list(content.getvalue()))
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": transfer})
    expect(page.get_by_role("alert")).to_contain_text("Tuesday")
    press(page, "Read 'Tuesday'")
    assert cells(page, "Preview")[0] == ["2", "2.1", "001", "A", "30"]


def test_a_fit_can_be_cancelled(page, server):
    page.get_by_label(CHOOSE).set_input_files(as_file("stopped.csv", as_csv(ASSAY)))
    with server.fits_held():
        press(page, "Fit the model")
        press(page, "Cancel the fit")
        expect(page.get_by_role("heading", name="The fit was cancelled")).to_be_visible()
    assert server.get("/models/stopped").json()["status"] == "cancelled"


def test_names_and_labels_stay_text_in_the_page_and_the_report(browser, server, tmp_path):
    table = rows_of(
        **{"__proto__": [LINK] * 6 + ["</script><b>"] * 6, MARKUP: [row["temp"] for row in ASSAY]},
        **{"<i>y</i>": [row["signal"] for row in ASSAY]},
    )
    model = server.fit(table, "<i>y</i>", groups=["__proto__"], **QUICK)
    made_by_markup = "main img, main i, svg a, svg [style*=italic], body > b"

    def assert_plain_plots(page):
        expect(page.locator(".annotation-text", has_text=LINK)).to_be_visible()
        expect(page.locator(".xtitle").first).to_have_text(MARKUP)
        expect(page.locator(made_by_markup)).to_have_count(0)

    with visiting(browser, server.url) as page:
        page.goto(f"{server.url}/#/models/{model['id']}")
        assert_plain_plots(page)
        actions = ("Forecast", "Work out the potency", "Find the dose", "Compare")
        for tab, button in zip(TABS[2:7], (*actions, "Suggest experiments"), strict=True):
            open_tab(page, tab)
            if tab == "Compare":
                page.get_by_label("__proto__").first.select_option(LINK)
            press(page, button)
            expect(page.get_by_text("Ask this from curl or Python")).to_be_visible()
            expect(page.locator(made_by_markup)).to_have_count(0)
        (report := tmp_path / "report.html").write_bytes(downloaded(page, "Download the report"))
    for address in (report.as_uri(), f"{server.url}/models/{model['id']}/report"):
        with visiting(browser, address) as page:
            assert_plain_plots(page)
            expect(page.get_by_text(model["data_sha256"])).to_be_visible()


def test_a_drug_tested_at_one_dose_is_not_called_inactive(page, server):
    table = rows_of(drug=list("aaaaabb"), dose=[0, 1, 2, 3, 4, 4, 4], y=[9, 7, 5, 3, 1, 0.1, 0.2])
    model = server.fit(table, "y", **QUICK)
    page.goto(f"{server.url}/#/models/{model['id']}/solve")
    press(page, "Find the dose")
    assert cells(page, "Doses")[1] == ["b", "Only one dose tested", "", "", "4"]


def test_no_inline_script_may_run(server):
    policy = server.get("/").headers["Content-Security-Policy"]
    assert "default-src 'self';" in policy
    assert "script-src" not in policy


def test_nothing_overflows_a_phone(browser, server):
    model = server.fit(ASSAY, "signal", name="a_rather_long_name_for_such_a_small_screen", **QUICK)
    with visiting(browser, server.url, viewport={"width": 340, "height": 700}) as page:
        press(page, "Try the example")
        expect(page.get_by_text("rows are ready")).to_be_visible()
        for tab in ("", *TABS):
            if tab:
                page.goto(f"{server.url}/#/models/{model['id']}/checks")
                open_tab(page, tab)
            settle(page)
            page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= 340, tab


def test_the_keyboard_alone_fits_a_model(page):
    def tab_to(words):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == words:
                return page.keyboard.press("Enter")
        return pytest.fail(f"Tab never reached {words}")

    page.get_by_label(CHOOSE).set_input_files(as_file("keys.csv", as_csv(ASSAY)))
    expect(page.get_by_text("rows are ready to fit")).to_be_visible()
    tab_to("Fit the model")
    expect(page.get_by_role("heading", name="Summary")).to_be_visible()
    tab_to("What next")
    expect(page.get_by_role("heading", name="What to try next")).to_be_visible()
    tab_to("Suggest experiments")
    assert len(cells(page, "Suggestions")) == 4


def test_it_asks_for_a_key_until_one_works(browser, tmp_path):
    key = "a-key-for-this-test"
    with Server(tmp_path, api_key=key) as server, visiting(browser, server.url, [401]) as page:
        open_tab(page, "Models")
        page.get_by_role("textbox", name="API key").fill("not-the-right-key")
        press(page, "Use this key")
        expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
        page.get_by_role("textbox", name="API key").fill(key)
        press(page, "Use this key")
        expect(page.get_by_text("There are no models yet")).to_be_visible()


def test_an_unknown_model_is_explained(browser, server):
    with visiting(browser, server.url, [404]) as page:
        page.goto(f"{server.url}/#/models/absent")
        expect(page.get_by_role("alert")).to_contain_text("There is no model 'absent'")


def test_the_api_page_loads_from_this_host_alone(page):
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("Fit a model to a table, and look it up.")).to_be_visible()
