import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpengine
from gpengine.errors import Choice
from gpengine.options import FitOptions
from gpengine.storage.archive import FORMAT_VERSION
from gpengine.storage.saved_plan import read_plan, write_plan
from gpengine.training import plan
from tests.simulated import assay, counted_assay

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("*/*.zip"))


@pytest.fixture(scope="module")
def saved():
    return gpengine.fit(assay(30), "y").to_bytes()


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rezipped(content, **changed):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members(content).items():
            archive.writestr(name, changed.get(name.partition(".")[0], member))
    return packed.getvalue()


def with_header(content, path, value):
    header = node = json.loads(members(content)["header.json"])
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    return rezipped(content, header=json.dumps(header))


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


@pytest.mark.parametrize("table", [assay(), counted_assay()])
def test_a_saved_model_is_the_same_model(table, tmp_path):
    model = gpengine.fit(table, "y")
    model.save(tmp_path / "model.zip")
    loaded = gpengine.load(tmp_path / "model.zip")
    assert loaded.describe() == model.describe()
    assert loaded.predict(table).to_rows() == model.predict(table).to_rows()
    np.testing.assert_array_equal(loaded.sample(table, 2, seed=1), model.sample(table, 2, seed=1))


def test_lines_and_the_choices_of_warnings_are_kept():
    planned = plan(assay(20), FitOptions(target="y"), gpengine.Limits())
    choices = (Choice("Use them", {"include_rows": [3], "read_as": {"y": {"ND": None}}}),)
    warning = gpengine.Notice("rows_left_out", "Row 3 was left out.", id="s3", choices=choices)
    dataset = replace(planned.space.dataset, lines=np.arange(20) + 5, warnings=(warning,))
    stored = write_plan([(dataset, planned.space.options, None)])
    loaded = read_plan(stored, gpengine.Limits())[0][0]
    assert (loaded.warnings, loaded.locate(2)) == ((warning,), {"row": 3, "line": 7})


def test_every_format_version_has_fixtures():
    assert {path.parent.name for path in FIXTURES} == {f"v{k + 1}" for k in range(FORMAT_VERSION)}


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_format_version_forecasts_as_it_did(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    forecast = gpengine.load(path).predict(expected["rows"], allow_new_groups=True)
    for name, values in expected["figures"].items():
        np.testing.assert_allclose(getattr(forecast, name), values, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["format"], "gpengine plan"),
        (["fit", "standings", 0, "weight"], 0.001),
        (["fit", "members"], []),
        (["fit", "members", 0, "response", "theta"], [1.0]),
        (["fit", "members", 0, "response", "theta", 0], 1e300),
        (["fit", "standings", 0, "recipe", "kernel"], "exec(x)"),
        (["fit", "standings", 0, "recipe", "squeeze"], -1),
        (["fit", "standings", 0, "recipe", "input_transforms"], {}),
        (["fit", "standings", 0, "recipe", "input_transforms", "dose"], "log"),
        (["table", "columns", "features", 0, "levels"], ["A"]),
    ],
)
def test_an_inconsistent_header_is_refused(saved, path, value):
    with pytest.raises(gpengine.FormatError):
        gpengine.load(with_header(saved, path, value))


@pytest.mark.parametrize(
    "array", [np.array([print], dtype=object), np.full(30, np.nan), np.zeros(3), np.full(30, 2.0)]
)
def test_a_bad_array_is_refused_and_never_unpickled(saved, array):
    with pytest.raises(gpengine.FormatError):
        gpengine.load(rezipped(saved, y=npy(array)))


def test_a_later_format_asks_for_an_upgrade(saved):
    with pytest.raises(gpengine.FormatError, match="Upgrade gpengine"):
        gpengine.load(with_header(saved, ["format_version"], 99))


@pytest.mark.parametrize("limit", ["max_model_bytes", "max_rows", "max_conditions", "max_levels"])
def test_limits_hold_for_saved_models(saved, limit):
    with pytest.raises(gpengine.LimitError):
        gpengine.load(saved, limits=gpengine.Limits(**{limit: 2}))


@given(st.data())
def test_a_damaged_file_is_refused_or_unchanged(saved, data):
    damaged = bytearray(saved)
    damaged[data.draw(st.integers(0, len(saved) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        loaded = gpengine.load(bytes(damaged))
    except (gpengine.FormatError, gpengine.LimitError):
        return
    assert loaded.to_bytes() == saved


def test_damage_to_the_contents_is_refused_and_damage_to_a_date_is_not(saved):
    def flipped(at):
        return saved[:at] + bytes([saved[at] ^ 1]) + saved[at + 1 :]

    assert gpengine.load(flipped(10)).to_bytes() == saved  # the first member's time of day
    with pytest.raises(gpengine.FormatError):
        gpengine.load(flipped(100))
