"""Every question works the same from Python, over HTTP, in the client and in the command."""

import inspect
import json
import pickle
import shlex

import pytest

import gpengine
from gpengine.client import Client
from gpengine.client.requests import PredictFields
from gpengine.model.questions import QUESTIONS
from gpengine.options import FitFields, FitOptions
from gpengine.tables.options import ReadingFields, ReadingOptions
from gpengine_service.api.schemas import examples
from gpengine_service.cli.fields import for_a_shell
from tests.cli.conftest import as_json
from tests.client.conftest import _plain_environment, service  # noqa: F401

EXAMPLES = {
    "predict": "--at lab=A --at temp_c=36 --threshold 0.7",
    "sample": "rows.csv -n 3 --seed 1",
    "suggest": "-n 2 --goal maximize --fixed lab=A",
    "best": "--goal maximize --fixed lab=A",
    "solve": "--column temp_c --value 0.7 --by lab",
    "potency": "--column temp_c --by lab",
    "compare": "-a lab=A -a temp_c=37 -b lab=B -b temp_c=37",
    "explain": "--row lab=B --row temp_c=41",
}
"""Each question's own example, as it is typed in a shell."""


@pytest.fixture(scope="module")
def demo(service, tmp_path_factory):  # noqa: F811
    path = tmp_path_factory.mktemp("demo") / "demo.zip"
    with Client(service.url) as client:
        served = client.fit(examples.FIT["rows"], examples.FIT["target"])
        client.download_model(served, path)
        yield client, served, path


def as_sent(answer):
    found = [each.to_dict() for each in answer] if isinstance(answer, list) else answer.to_dict()
    return json.loads(json.dumps(found))


@pytest.mark.parametrize("name", QUESTIONS)
def test_every_way_of_asking_gives_the_same_answer(demo, service, name, tmp_path, monkeypatch):  # noqa: F811
    (client, served, path), question = demo, QUESTIONS[name]
    expected = as_sent(getattr(gpengine.load(path), name)(**question.example))
    if name != "predict":  # the client gives a forecast as rows, or as a frame
        assert as_sent(getattr(client, name)(served, **question.example)) == expected
    expected = {question.items: expected} if isinstance(expected, list) else expected

    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("lab,temp_c\nA,36\nA,37\n")
    for reply in (
        service.post(question.path, json={"model": served.id, **question.example}).json(),
        as_json(f"{name} {shlex.quote(str(path))} {EXAMPLES[name]}"),
        as_json(f"{name} {served.id} {EXAMPLES[name]} --url {service.url}"),
    ):
        assert reply.pop("target")["column"] == "viability"
        assert {k: v for k, v in reply.items() if k not in ("model", "request_id")} == expected


@pytest.mark.parametrize(
    ("function", "argument", "words"),
    [
        (gpengine.fit, "groups", "lab, batch or plate"),
        (gpengine.validate, "kernel", "expression"),
        (gpengine.Model.update, "exclude_rows", "Rows to leave out"),
        (gpengine.Model.solve, "relative", "share of the response"),
        (gpengine.Model.predict, "rows", "one row as a dict"),
        (Client.fit, "kernel", "expression"),
        (Client.predict, "threshold", "p_at_least"),
        (Client.suggest, "pending", "still to come"),
    ],
)
def test_help_shows_the_real_arguments(function, argument, words):
    parameters = inspect.signature(function).parameters
    assert argument in parameters
    assert all(each.kind != each.VAR_KEYWORD for each in parameters.values())
    assert words in function.__doc__
    assert pickle.loads(pickle.dumps(function)) is function


def test_a_wrong_call_of_the_client_sends_nothing():
    with Client("http://127.0.0.1:1") as client:
        with pytest.raises(TypeError, match=r"Client\.solve.*'column'"):
            client.solve("m")
        with pytest.raises(gpengine.InputError, match="one of predict, sample"):
            client.ask("samples", "m")


def test_the_commands_help_is_written_for_a_shell():
    text = 'Like {"temp": "degC"} or so, with `fixed` and `log`.'
    assert for_a_shell(text, ["fixed"]) == "Like 'temp=degC' or so, with --fixed and log."
    assert for_a_shell('`{"t": [30, 40]}`', []) == "'t=30,40'"
    assert for_a_shell('{"y": {"ND": 0}}', []) == """'{"y": {"ND": 0}}'"""


@pytest.mark.parametrize(
    ("typed", "shape"),
    [
        (FitFields, FitOptions),
        (ReadingFields, ReadingOptions),
        (PredictFields, QUESTIONS["predict"].request),
    ],
)
def test_editors_are_told_of_every_field(typed, shape):
    assert typed.__optional_keys__ - {"target"} == shape.model_fields.keys() - {"target"}
