import pytest

import gpengine
from gpengine.errors import Choice
from tests.client.ambiguous import (
    AMBIGUOUS,
    ANSWERS,
    ARE_HEADINGS,
    DRUG,
    PRODUCT,
    UNDER_HEADINGS,
    WITH_ITS_SD,
)
from tests.client.assay import QUICK, as_csv


@pytest.mark.parametrize("table", [AMBIGUOUS, as_csv(AMBIGUOUS).encode()], ids=["rows", "file"])
def test_the_choices_are_the_librarys_and_settle_the_table(client, table):
    with pytest.raises(gpengine.InputError) as here:
        gpengine.fit(table, PRODUCT)
    with pytest.raises(gpengine.InputError) as there:
        client.fit(table, PRODUCT)
    assert there.value.errors == here.value.errors

    offered = {choice.label: choice for error in there.value.errors for choice in error.choices}
    fields = QUICK
    for label in ANSWERS:
        fields = offered[label].added_to(fields)
    model = client.fit(table, PRODUCT, **fields)
    assert (model.n_rows, model.features[0]["column"]) == (16, DRUG)
    assert client.predict(model, {DRUG: "taxol", "temp": 20})[0]["mean"] < 1


@pytest.mark.parametrize(
    "table", [UNDER_HEADINGS, as_csv(UNDER_HEADINGS).encode()], ids=["json", "form"]
)
def test_headings_become_a_column(client, table):
    with pytest.raises(gpengine.InputError) as asking:
        client.fit(table, "signal")
    (choice,) = (
        c for error in asking.value.errors for c in error.choices if c.label == ARE_HEADINGS
    )
    model = client.fit(table, "signal", **choice.added_to(QUICK))
    assert (model.n_rows, model.features[1]["levels"]) == (10, ["cisplatin", "taxol"])


def test_a_warning_offers_what_was_left_out(client):
    model = client.fit(WITH_ITS_SD, "signal", **QUICK)
    (left_out,) = (warning for warning in model.warnings if warning.column == "SD")
    (choice,) = left_out.choices
    assert isinstance(choice, Choice)
    features = client.validate(WITH_ITS_SD, "signal", **choice.fields)["features"]
    assert "SD" in [feature["column"] for feature in features]


def test_a_dry_run_of_added_rows_stores_nothing(client, assay):
    rows = b"lab,T,signal\nA,35,5.6\nA,31,none\nB,35,6.4\n"
    fields = {"rename": {"T": "temp"}, "read_as": {"signal": {"none": 0}}, "exclude_lines": [4]}
    assert not client.add_observations(assay, rows, dry_run=True)["valid"]
    report = client.add_observations(assay, rows, dry_run=True, **fields)
    assert (report["valid"], report["n_rows"]) == (True, 14)
    assert len(client.list_models(assay)) == 1
