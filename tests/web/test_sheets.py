"""A sheet of two tables, with dates, from the upload to each question."""

import numpy as np
from playwright.sync_api import expect

from tests.web.browsing import CHOOSE, as_file, open_tab, press

DAYS = np.arange(0, 720, 60)
ASSAY = 100 - 0.01 * DAYS + np.random.default_rng(0).normal(0, 0.1, len(DAYS))


def test_a_table_is_picked_and_its_dates_are_a_time_axis(page):
    dates = np.datetime64("2024-01-15") + DAYS
    rows = (f"{day},{y:.2f},,{day},{y - 5:.2f}" for day, y in zip(dates, ASSAY, strict=True))
    text = "\n".join(["tested,assay,,tested,assay", *rows])
    page.get_by_label(CHOOSE).set_input_files(as_file("stability.csv", text))
    press(page, "Columns A:B: tested, assay")
    press(page, "Use 'tested' as a time axis")
    press(page, "Fit the model")
    expect(page.get_by_role("heading", name="Summary")).to_be_visible()

    open_tab(page, "Forecast")
    page.get_by_label("tested").fill("2025-01-15")
    press(page, "Forecast")
    expect(page.get_by_text("assay: 96.")).to_be_visible()
    open_tab(page, "What next")
    press(page, "Suggest experiments")
    expect(page.get_by_role("cell", name="2024-01").first).to_be_visible()
