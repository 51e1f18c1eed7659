"""Each field of the API has a control, and the service's advice names those controls."""

import ast
import re

import pytest
from playwright.sync_api import expect

from gpengine.model.designs import DesignFields
from gpengine.model.evaluation import EvaluateFields
from gpengine_service.api.routes.plots import PlotRequest
from gpengine_service.api.schemas.questions import SHAPES
from gpengine_service.api.schemas.requests import FitForm, ObservationsForm
from tests.client.assay import ASSAY, QUICK, as_csv
from tests.service.harness import PROJECT
from tests.web.browsing import choose_table, open_tab, visit

# The page sets these itself: from a file, a button, the window's width or the other controls.
SET_BY_THE_PAGE = {"model", "rows", "source", "dry_run", "on_error", "per_row", "values"}
SET_BY_THE_PAGE |= {"exclude_rows", "include_rows", "features"}
TABS = {
    "response": ([PlotRequest], {"kind"}),
    "forecast": ([SHAPES[name].form for name in ("predict", "sample", "explain")], set()),
    "potency": ([SHAPES["potency"].form], set()),
    "solve": ([SHAPES["solve"].form], set()),
    "compare": ([SHAPES["compare"].form], set()),
    "suggest": ([SHAPES["suggest"].form, SHAPES["best"].form], set()),
    "add": ([ObservationsForm], set()),
    "versions": ([EvaluateFields], set()),
}
REWORD = """async texts => {
    const { inPageWords } = await import("./web/scripts/words.js");
    return texts.map(inPageWords);
}"""


def lacking(page, shapes):
    named = page.locator("[data-fields]").evaluate_all("all => all.map(own => own.dataset.fields)")
    wanted = {name for shape in shapes for name in shape.model_fields}
    return wanted - SET_BY_THE_PAGE - {*" ".join(named).split()}


def test_each_field_of_a_fit_and_a_design_has_a_control(page):
    choose_table(page, "assay.csv", as_csv(ASSAY))
    assert lacking(page, [FitForm]) == set()
    open_tab(page, "First design")
    expect(page.get_by_label("Number of runs")).to_be_visible()
    assert lacking(page, [DesignFields]) == set()


def test_each_field_of_a_question_has_a_control(page, server):
    rows = [row | {"size": row["temp"] % 7} for row in ASSAY]
    server.fit(rows, None, targets=["signal", "size"], id_column="sample_id", name="two", **QUICK)
    model = server.observe("two", [rows[0] | {"sample_id": "099", "temp": 33}]).json()
    for tab, (shapes, chosen_by_the_page) in TABS.items():
        visit(page, server, model, tab)
        assert lacking(page, shapes) == chosen_by_the_page, tab


def is_for_programmers(node):
    """A docstring, or the description of a field."""
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", "") in ("about", "Field")
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def texts_in(node):
    """Each piece of text, with a field's name in place of whatever it quotes."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(own.value if isinstance(own, ast.Constant) else "by" for own in node.values)
    elif isinstance(node, ast.Constant):
        yield str(node.value)
    elif not is_for_programmers(node):
        for child in ast.iter_child_nodes(node):
            yield from texts_in(child)


def messages():
    for path in (PROJECT / "gpengine").rglob("*.py"):
        if not {"client", "storage"} & {*path.relative_to(PROJECT).parts}:
            yield from texts_in(ast.parse(path.read_text("utf-8")))


def test_no_advice_is_left_in_the_apis_words(page):
    texts = [text for text in messages() if " " in text and re.search(r"`\w|\w=\w", text)]
    assert len(texts) > 80
    left = [
        text for text in page.evaluate(REWORD, texts) if re.search(r"`|[a-z]_[a-z]+=|kind=", text)
    ]
    assert left == []


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        (
            "Fill it in, or pass missing=drop.",
            "Fill it in, or choose “Leave those rows out” under “Blank conditions”.",
        ),
        (
            "It needs a target of kind successes or binary, not real. Leave it as auto.",
            "It needs a target that holds “A count out of a total” or “Yes or no”, not "
            "“Any number”. Leave it at “Work it out”.",
        ),
        ("Then name it in `ignore`.", "Then give it the role “Not used”."),
        ("'kind=real `x` line 3' isn't on line 4.", "'kind=real `x` line 3' isn't on row 4."),
        ("There is no model 'a'. GET /models lists them.", "There is no model 'a'."),
    ],
)
def test_advice_names_the_pages_controls_and_leaves_the_users_text(page, message, wanted):
    assert page.evaluate(REWORD, [message]) == [wanted]
