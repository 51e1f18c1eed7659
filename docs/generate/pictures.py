"""Takes the manual's pictures of the page, in Chromium: `python -m docs.generate.pictures`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, expect

from tests.service.harness import PROJECT, Server
from tests.web.browsing import (
    cells,
    choose_table,
    chromium,
    fit_it,
    open_tab,
    press,
    settle,
    visiting,
)

FOLDER = PROJECT / "docs" / "pictures"
WINDOW = {"width": 1100, "height": 800}


def take_pictures(page: Page, folder: Path) -> None:
    """Follow the guides on the simulated examples, with a picture at each step that has one."""

    def picture(name: str, height: int) -> None:
        settle(page)
        page.mouse.move(0, 0)
        clip = {"x": 0, "y": 0, "width": WINDOW["width"], "height": height}
        page.screenshot(path=folder / f"{name}.png", full_page=True, clip=clip)

    page.set_viewport_size(WINDOW)
    press(page, "Try the example")
    expect(page.get_by_text("240 rows are ready to fit")).to_be_visible()
    picture("table", 870)
    fit_it(page)
    expect(page.locator("model-plot .main-svg").first).to_be_visible()
    picture("response", 1260)
    open_tab(page, "Checks")
    cells(page, "Scores")
    picture("checks", 1220)
    open_tab(page, "What next")
    page.get_by_label("Lowest dmso_pct").fill("3")
    press(page, "Suggest experiments")
    cells(page, "Suggestions")
    picture("suggestions", 1230)

    open_tab(page, "New model")
    choose_table(page, "screen.csv", (PROJECT / "examples" / "screen.csv").read_bytes())
    fit_it(page)
    open_tab(page, "Potency")
    cells(page, "Potency")
    picture("potency", 1118)


if __name__ == "__main__":
    with (
        TemporaryDirectory() as name,
        Server(Path(name)) as server,
        chromium() as browser,
        visiting(browser, server.url) as page,
    ):
        take_pictures(page, FOLDER)
