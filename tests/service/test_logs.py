import json
import sys

import pytest

from tests.service.harness import CURVE, PLAIN, Server, codes, errors_of
from tests.service.keyed import ADMIN_KEY, bearer

MARK = "Patient4711"
# The real service, with faults whose messages quote a cell. Its fit processes import this too.
FAULTY = """
import functools
import warnings

from gpengine import FitError
from gpengine.model.questions import QUESTIONS
from gpengine.training import Plan
from gpengine_service.cli import main

@functools.wraps(QUESTIONS["sample"].answer)
def fail_to_sample(forecaster, rows, **asked):
    warnings.warn(f"odd cell {rows}")
    try:
        raise KeyError(str(rows))
    except KeyError as error:
        raise ValueError(str(rows)) from error

def run(self, *arguments, fit=Plan.run):
    kind = {1: FitError, 2: RuntimeError}.get(self.describe()["seed"])
    if kind:
        raise kind(str(self.describe()["features"]))
    return fit(self, *arguments)

vars(QUESTIONS["sample"])["answer"], Plan.run = fail_to_sample, run
if __name__ == "__main__":
    main()
"""
ROWS = [row | {"lab": lab} for row in CURVE for lab in (MARK, "other")]


@pytest.mark.parametrize("format", ["json", "text"])
def test_the_log_has_request_ids_and_no_cells(store_settings, tmp_path, format):
    (script := tmp_path / "faulty.py").write_text(FAULTY)
    settings = {"log_format": format, "log_level": "debug", "access_log": True} | store_settings
    command = (sys.executable, str(script))
    with Server(tmp_path, command, with_worker=True, api_key=ADMIN_KEY, **settings) as server:
        server.headers.update(bearer(ADMIN_KEY))
        server.fit(ROWS, name="marked", **PLAIN)
        assert MARK in errors_of(server.upload(ROWS, seed=1), 422)[0]["message"]
        assert codes(errors_of(server.upload(ROWS, seed=2), 422)) == ["fit_failed"]
        assert MARK in server.ask("marked", [{"x": MARK, "lab": "other"}]).text
        server.post(f"/predict?model=marked&keep={MARK}", content=f"x,lab\n1,{MARK}\n")
        form = {"Content-Type": "multipart/form-data; boundary=b"}
        assert server.post("/models", content=f"--b\r\n{MARK} \0", headers=form).status_code == 422
        failed = server.ask("marked", [{"x": 1, "lab": MARK}], "/samples")
        assert codes(errors_of(failed, 500)) == ["internal_error"]
    request_id = failed.headers["X-Request-ID"]
    assert MARK not in server.log + failed.text
    assert ADMIN_KEY not in server.log
    assert all(word in server.log for word in (request_id, "KeyError", "RuntimeError"))
    if format == "text":
        return
    # All but the welcome, which goes to standard output.
    before, _, rest = server.log.partition("\ngpengine is serving")
    lines = (before + rest.partition("/predict -H")[2].partition("\n")[2]).splitlines()
    entries = [json.loads(line) for line in lines if line]
    warning, error, request = [each for each in entries if each.get("request_id") == request_id]
    assert warning["message"].startswith("UserWarning at ")
    assert "fail_to_sample" in error["exception"]
    assert (request["message"], request["status"]) == ("POST /samples", 500)
    assert request["actor"] == "env:GPENGINE_API_KEY"
