"""A campaign over HTTP, from a design to a filled sheet."""

import io
import uuid

import pandas as pd
import pytest

from gpengine.client import Client
from gpengine_service.api.schemas.questions import SHAPES
from tests.campaigns.simulated import PLAIN, product, reactions, waste
from tests.service.harness import codes, errors_of

BOTH = ["product", "waste"]
TRADE = {"product": "maximize", "waste": "minimize"}
CSV = {"Accept": "text/csv"}


def at_the_bench(reply):
    sheet = pd.read_csv(io.BytesIO(reply.raise_for_status().content))
    results = {f.__name__: f(sheet.temp, sheet.hours).round(2) for f in (product, waste)}
    return sheet.assign(**results)


def upload(sheet):
    return {"file": ("sheet.csv", sheet.to_csv(index=False))}


@pytest.fixture
def name():
    return f"loop-{uuid.uuid4().hex[:8]}"


def test_the_loop_closes_with_no_editing(server, name):
    design = {"bounds": {"temp": [0, 1], "hours": [0, 1]}, "n": 12}
    first = at_the_bench(server.post("/designs", json=design, headers=CSV)).assign(run=range(12))
    fields = {"name": name, "targets": ["product", '{"column": "waste", "kind": "real"}']}
    server.post(
        "/models", files=upload(first), data=fields | {"id_column": "run"}
    ).raise_for_status()
    for rows in (15, 18):
        asked = {"model": name, "n": 3, "objectives": TRADE}
        sheet = server.post("/suggest", json=asked, headers=CSV)
        assert sheet.text.lstrip("\ufeff").startswith("run,temp,hours,product,waste,pred_")
        made = server.post(f"/models/{name}/observations", files=upload(at_the_bench(sheet))).json()
        assert [target["n_rows"] for target in made["targets"]] == [rows] * 2
        assert "column_ignored" not in codes(made["warnings"])
    assert list(server.table(name)[0]) == ["run", "temp", "hours", "product", "waste"]
    with Client(server.url) as client:
        each = [client.performance(name, target).batches for target in BOTH]
    assert [[batch["n"] for batch in own] for own in each] == [[3, 3]] * 2
    assert each[0][0]["scores"][0]["crps"] != each[1][0]["scores"][0]["crps"]


def test_every_route_answers_for_the_second_target(server, name):
    table, at = reactions(20), [{"temp": 0.5, "hours": 0.5}]
    with Client(server.url) as client:
        client.fit(table, targets=BOTH, name=name, **PLAIN)
        alone = client.fit(table.drop(columns="product"), "waste", **PLAIN)
        assert client.diagnostics(name, target="Waste") == client.diagnostics(alone)
        frame = client.predict(name, pd.DataFrame(at), targets=BOTH, require={"waste": [None, 2]})
        assert frame.pred_waste_mean[0] == client.predict(alone, at)[0]["mean"]
        assert client.sample(name, at, 2, targets=BOTH).by_target["waste"].samples.shape == (2, 1)
        assert client.best(name, 3, objectives=TRADE).conditions[0].by_target["waste"].mean > 2
        both, one = (client.evaluate([m], reactions(9, 1), target="waste") for m in (name, alone))
        assert both.scores[0].crps == one.scores[0].crps
    for question in ("suggest", "best"):
        asked = {"model": name, "target": "waste", "require": {"product": [2, None]}}
        reply = SHAPES[question].reply(**server.post(f"/{question}", json=asked).json())
        assert reply.target.column == "waste"
    for fields in ({"kind": "held_out"}, {"kind": "design_space", "require": {"waste": [1, 2]}}):
        assert server.post("/plot", json={"model": name, "target": "waste"} | fields).is_success
    assert f"<h1>Model of waste ({name}@1)" in server.get(f"/models/{name}/report").text
    for route in ("diagnostics", "performance"):
        found = errors_of(server.get(f"/models/{name}/{route}?target=cost"), 422)
        assert codes(found) == ["unknown_column"]


def test_a_name_may_gain_a_target_but_not_lose_one(server, name):
    rows = reactions(12).to_dict("records")
    server.fit(rows, "product", name=name, ignore=["waste"], **PLAIN)
    server.fit(rows, "product", name=name, targets=BOTH, **PLAIN)
    (error,) = errors_of(server.upload(rows, "product", name=name, ignore=["waste"]), 409)
    assert "'waste' would no longer be a target" in error["message"]


def test_a_design_that_cannot_be_met_or_is_too_large_is_refused(server):
    asked = {"bounds": {"a": [0, 1], "b": [0, 1]}, "n": 4}
    sums = {"sums": [{"columns": ["a", "b"], "equals": 3}]}
    assert codes(errors_of(server.post("/designs", json=asked | sums), 422)) == ["infeasible"]
    assert server.post("/designs", json=asked | {"n": 1001}).status_code == 413


def test_a_sheet_in_other_units_comes_back_in_the_models(server, name):
    rows = [{"time (min)": t, "heat (°C)": 20 + t % 23, "y": t**0.5} for t in range(10, 200, 17)]
    server.fit(rows, name=name, **PLAIN)
    asked = {"model": name, "fixed": {"time (min)": 2.5}, "steps": {"heat (°C)": [95]}}
    asked["units"] = {"time (min)": "h", "heat (°C)": "°F"}
    sheet = pd.read_csv(io.BytesIO(server.post("/suggest", json=asked, headers=CSV).content))
    assert sheet["heat (°C)"][0] in ("95 °F", "95.0 °F")
    server.post(f"/models/{name}/observations", files=upload(sheet.assign(y=12))).raise_for_status()
    assert list(server.table(name)[-1].values()) == pytest.approx([150, 35, 12])
