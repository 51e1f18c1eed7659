"""The manual's examples run, its links lead somewhere, and its reference is the code's."""

import re
import subprocess
import sys

import pytest

from docs.generate import reference
from tests.service.harness import PROJECT, environment

GUIDES = sorted((PROJECT / "docs").glob("*.md"))
PAGES = [*GUIDES, *reference.PAGES, *PROJECT.glob("*.md"), PROJECT / "examples" / "README.md"]
# tests/cli/test_manuals.py runs those that need a service.
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in GUIDES
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    )
    if "gpengine.client" not in code
]
LINK = re.compile(r"\]\(([\w./]*)#?([\w-]*)\)")
MOST_WORDS = 16_000


def test_examples_and_links_are_found():
    pages = {example.id.partition("-")[0] for example in EXAMPLES}
    assert pages == {"campaigns", "labs", "potency", "python", "tables"}
    assert any(anchor for page in GUIDES for _, anchor in LINK.findall(page.read_text("utf-8")))


@pytest.mark.slow
@pytest.mark.parametrize("code", EXAMPLES)
def test_a_python_example_runs(code):
    command = [sys.executable, "-W", "error", "-c", code]
    assert subprocess.check_output(command, cwd=PROJECT, env=environment())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_links_lead_to_a_heading(page):
    for name, anchor in set(LINK.findall(page.read_text("utf-8"))):
        target = page.parent / (name or page.name)
        assert anchor in anchors(target) if anchor else target.exists(), f"{name}#{anchor}"


def test_the_guides_stay_short():
    assert sum(len(page.read_text("utf-8").split()) for page in GUIDES) <= MOST_WORDS


@pytest.mark.slow
@pytest.mark.parametrize("page", reference.PAGES, ids=lambda page: page.stem)
def test_the_reference_is_up_to_date(page):
    assert page.read_text("utf-8") == reference.PAGES[page](), "Run `make docs`."
