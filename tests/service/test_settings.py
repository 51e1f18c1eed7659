import pytest

from tests.service.harness import CURVE, Server, codes, errors_of, run

SMALL = {
    "max_body_bytes": 4000,
    "max_rows": 20,
    "max_columns": 4,
    "max_levels": 3,
    "max_conditions": 10,
    "max_sample_rows": 5,
    "max_samples": 7,
    "max_values": 30,
}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("small"), access_log=True, **SMALL) as server:
        server.fit(CURVE, name="curve")
        yield server


@pytest.mark.parametrize("media_type", ["application/json", "multipart/form-data; boundary=b"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_a_413(small, media_type, chunked):
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    pieces = [start, *[b"1" * 1000] * 50]
    content = iter(pieces) if chunked else b"".join(pieces)
    reply = small.post("/models", content=content, headers={"Content-Type": media_type})
    assert codes(errors_of(reply, 413)) == ["body_too_large"]


@pytest.mark.parametrize(
    ("what", "rows"),
    [
        ("rows", CURVE * 4),
        ("columns", [row | {"a": 1, "b": 2, "c": 3} for row in CURVE]),
        ("levels", [row | {"lab": lab} for row in CURVE[:2] for lab in "ABCD"]),
        ("conditions", [{"x": x, "y": x * 1.5} for x in range(11)]),
    ],
)
def test_a_large_table_is_a_413(small, what, rows):
    assert codes(errors_of(small.upload(rows, inference="exact"), 413)) == [f"too_many_{what}"]


def test_too_many_conditions_for_exact_inference_are_fitted_sparsely(small):
    model = small.fit([{"x": x, "y": x * 1.5 + x % 2} for x in range(11)])
    assert (model["fit"]["inference"], codes(model["warnings"])) == ("sparse", ["sparse_inference"])
    assert small.predict(model, [{"x": 5}])[0]["mean"] == pytest.approx(8, abs=1)


@pytest.mark.parametrize(
    ("route", "count", "fields", "what"),
    [
        ("/predict", 21, {}, "rows"),
        ("/predict", 11, {"quantiles": [0.1, 0.5, 0.9]}, "values"),
        ("/samples", 6, {}, "rows"),
        ("/samples", 1, {"n_samples": 8}, "samples"),
        ("/samples", 5, {"n_samples": 7}, "values"),
    ],
)
def test_a_large_forecast_is_a_413(small, route, count, fields, what):
    reply = small.ask("curve", [{"x": 1}] * count, route, **fields)
    assert codes(errors_of(reply, 413)) == [f"too_many_{what}"]


def test_a_client_cannot_write_a_line_of_the_log(small):
    request_id = small.get("/models/a%0Aforged").headers["X-Request-ID"]
    assert request_id in small.log
    assert "forged" not in small.log


def test_the_probes_answer(small):
    assert small.get("/health").json() == {"status": "ok"}
    assert small.get("/ready").json() == {"status": "ready"}


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"workers": 0}, "GPENGINE_WORKERS"),
        ({"max_rows": "many"}, "GPENGINE_MAX_ROWS"),
        ({"data_dir": __file__}, "Can't keep models in"),
    ],
)
def test_a_bad_setting_is_explained(tmp_path, settings, advice):
    result = run("serve", "--port", "0", cwd=tmp_path, **settings)
    assert result.returncode == 2
    assert advice in result.stderr
    assert "Traceback" not in result.stderr
