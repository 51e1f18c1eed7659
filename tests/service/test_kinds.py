"""Which changes of kind a name takes without being told."""

import pytest

from gpengine import Limits, training
from gpengine.options import FitOptions
from gpengine_service.operations.kind_changes import kind_change
from tests.service.harness import PLAIN, codes, errors_of, rows_of

SHARES = [0.12, 0.31, 0.55, 0.64, 0.52, 0.43]
PERCENTS = [100 * share + 0.5 for share in SHARES]
RELATIVE = [0.12, 0.31, 0.55, 1.08, 0.52, -0.03]
COUNTS = [2, 6, 11, 13, 10, 8]


def table(results):
    return rows_of(x=range(len(results)), y=results)


def space(kind, results, given=False):
    """As a fit of this kind, whatever would be inferred from these results today."""
    rows, fields = table(results), {"kind": kind}
    if kind == "successes":
        rows, fields = [row | {"n": 20} for row in rows], {"trials": "n"}
    made = training.plan(rows, FitOptions(target="y", **fields), Limits()).space
    return made if given else type(made)(made.dataset, FitOptions(target="y"), None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("real", PERCENTS), ("percent", PERCENTS)),
        (("real", PERCENTS), ("amount", [40 * each for each in PERCENTS])),
        (("real", [2.5, 3, 4.5, 3.5, 6, 5]), ("percent", [*PERCENTS[2:], 88, 95])),
        (("real", COUNTS), ("count", COUNTS)),
        (("fraction", SHARES), ("amount", SHARES)),
        (("fraction", SHARES), ("amount", [*SHARES, 1.4, 12.5])),
        (("fraction", SHARES), ("real", RELATIVE)),
        (("percent", PERCENTS), ("amount", [*PERCENTS, 104])),
        (("binary", [0, 0, 1, 1, 0, 1]), ("fraction", SHARES)),
        (("successes", COUNTS), ("fraction", SHARES)),
    ],
    ids=lambda side: side[0],
)
def test_an_inferred_kind_may_change_if_its_figures_keep_their_scale(old, new):
    assert kind_change(space(*old), space(*new)) is None
    assert kind_change(space(*new), space(*old)) is None
    assert "was given as" in kind_change(space(*old, given=True), space(*new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("fraction", SHARES), ("percent", PERCENTS)),
        (("fraction", SHARES), ("percent", SHARES)),
        (("fraction", SHARES), ("real", PERCENTS)),
        (("fraction", [0, 0, 0, 0, 0.4, 0.6]), ("amount", [0, 0, 0, 0, 40, 60])),
        (("amount", SHARES), ("amount", PERCENTS)),
        (("amount", SHARES), ("percent", PERCENTS)),
        (("real", RELATIVE), ("percent", PERCENTS)),
        (("binary", [0, 0, 1, 1, 0, 1]), ("percent", [0, 0, 100, 100, 0, 100])),
        (("successes", COUNTS), ("count", COUNTS)),
        (("successes", COUNTS), ("percent", PERCENTS)),
    ],
    ids=lambda side: side[0],
)
def test_figures_on_another_scale_are_a_change(old, new):
    assert kind_change(space(*old), space(*new))
    assert kind_change(space(*new), space(*old))


def test_a_name_takes_the_one_and_refuses_the_other(server):
    name = server.fit(table(SHARES), **PLAIN)["name"]
    refused = {"rows": table(PERCENTS), "target": "y", "name": name, "kind": "real"}
    (error,) = errors_of(server.post("/models", json=refused), 409)
    assert "0.12 to 0.64" in error["message"]
    report = server.post("/models/validate", json=refused).json()
    assert codes(report["errors"]) == ["schema_changed"]
    assert server.fit(table(RELATIVE), name=name, kind="real", **PLAIN)["version"] == 2
    (error,) = errors_of(server.upload(table(SHARES), name=name), 409)
    assert "given as real" in error["message"]
