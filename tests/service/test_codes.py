"""The list of codes has every code that the source raises, and no other."""

import ast
import re

from gpengine_service.api.schemas.codes import CODES
from tests.service.harness import PROJECT

TREES = [
    ast.parse(path.read_text("utf-8"))
    for folder in ("gpengine", "service")
    for path in (PROJECT / folder).rglob("*.py")
]
LISTED = [code for own in CODES.values() for code in own]
RAISERS = re.compile(r"(Error|Notice|\.of|error|warn|warning|single|_plain|ask|notice|refuse)$")


def first_text(call):
    texts = (each.value for each in call.args if isinstance(each, ast.Constant))
    return next((text for text in texts if isinstance(text, str)), "")


def test_each_code_is_listed_once_and_is_in_the_source():
    texts = {n.value for tree in TREES for n in ast.walk(tree) if isinstance(n, ast.Constant)}
    assert len(set(LISTED)) == len(LISTED)
    assert [code for code in LISTED if code not in texts] == []


def test_each_code_that_is_raised_is_listed():
    calls = (n for tree in TREES for n in ast.walk(tree) if isinstance(n, ast.Call))
    named = {first_text(call) for call in calls if RAISERS.search(ast.unparse(call.func))}
    raised = {text for text in named if re.fullmatch(r"[a-z]+(_[a-z]+)+", text)}
    assert {"model_has_alias", "unknown_route", "not_reached", "rows_dropped"} <= raised
    assert raised - set(LISTED) == {"database_url"}  # a setting's fault, which has no reply
