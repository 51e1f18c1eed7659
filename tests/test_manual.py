"""The manual's examples run, and its links lead somewhere."""

import re
import subprocess
import sys

import pytest

from tests.service.harness import PROJECT, environment

PAGES = sorted((PROJECT / "docs").glob("*.md"))
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    )
    if page.stem in ("python", "decisions", "potency")
]
LINK = re.compile(r"\]\(([\w./]*)#?([\w-]*)\)")


def test_examples_and_links_are_found():
    assert {example.id.partition("-")[0] for example in EXAMPLES} == {
        "python",
        "decisions",
        "potency",
    }
    assert any(anchor for page in PAGES for _, anchor in LINK.findall(page.read_text("utf-8")))


@pytest.mark.slow
@pytest.mark.parametrize("code", EXAMPLES)
def test_a_python_example_runs(code):
    command = [sys.executable, "-W", "error", "-c", code]
    assert subprocess.check_output(command, cwd=PROJECT, env=environment())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_heading(page):
    for name, anchor in LINK.findall(page.read_text("utf-8")):
        text = (page.parent / (name or page.name)).read_text("utf-8")
        headings = [
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-")
            for h in re.findall(r"(?m)^#+ (.*)", text)
        ]
        assert anchor in ("", *headings), f"{name}#{anchor}"
