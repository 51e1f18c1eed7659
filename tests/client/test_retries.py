import io
import socket

import pytest

import gpengine
from gpengine.client import Client, ServiceError
from tests.client.assay import ASSAY, QUICK, as_csv
from tests.client.proxy import CUT_REPLY, HANG_UP, LOSE_REPLY, Page


@pytest.fixture
def flaky(proxy, pauses):
    with Client(proxy.url, api_key="secret\n") as client:
        yield client


def test_a_lost_reply_never_makes_a_second_version(flaky, proxy):
    proxy.faults = [LOSE_REPLY, CUT_REPLY, Page(502)]
    first = flaky.fit(as_csv(ASSAY).encode(), "signal", name="once", **QUICK)
    proxy.faults = [LOSE_REPLY]
    flaky.add_observations("once", ASSAY[:1])
    flaky.download_model(first, saved := io.BytesIO())
    proxy.faults = [LOSE_REPLY]
    flaky.import_model(saved.getvalue(), name="once")
    assert [(m.version, m.n_rows) for m in flaky.list_models("once")] == [(3, 12), (2, 13), (1, 12)]
    keys = [headers["Idempotency-Key"] for method, headers in proxy.requests if method == "POST"]
    assert (len(keys), len(set(keys))) == (8, 3)
    assert {headers["Authorization"] for _, headers in proxy.requests} == {"Bearer secret"}


def test_pauses_double_until_the_retries_run_out(flaky, proxy, pauses, assay):
    proxy.faults = [HANG_UP, Page(429), Page(502), Page(504), Page(503)]
    with pytest.raises(ServiceError) as caught:
        flaky.get_model(assay)
    assert (caught.value.status, len(proxy.requests), len(pauses)) == (503, 5, 4)
    assert all(0.25 * 2**k <= pause <= 0.5 * 2**k for k, pause in enumerate(pauses))


def test_a_question_is_not_asked_again_after_a_gateway_timeout(flaky, proxy, pauses, assay):
    proxy.faults = [Page(504, "1")]
    with pytest.raises(ServiceError) as caught:
        flaky.suggest(assay, 1)
    assert (caught.value.status, len(proxy.requests), pauses) == (504, 1, [])


def test_a_question_is_asked_again_after_any_other_passing_fault(flaky, proxy, assay):
    proxy.faults = [HANG_UP, Page(429), Page(502), Page(503)]
    assert len(flaky.predict(assay, ASSAY)) == len(ASSAY)
    assert len(proxy.requests) == 5


def test_an_upload_is_sent_again_after_a_gateway_timeout(flaky, proxy):
    proxy.faults = [Page(504)]
    assert flaky.fit(ASSAY, "signal", **QUICK).status == "ready"
    assert [method for method, _ in proxy.requests].count("POST") == 2


def test_retry_after_is_obeyed(flaky, proxy, pauses, assay):
    proxy.faults = [Page(429, "7"), Page(503, "Wed, 21 Oct 2015 07:28:00 GMT"), Page(503, "soon")]
    assert flaky.get_model(assay).n_rows == 12
    assert pauses == [7, 0, pytest.approx(1.5, abs=0.5)]


@pytest.mark.parametrize("page", [Page(500), Page(401), Page(302), Page(200), Page(429, "3600")])
def test_other_replies_are_final(flaky, proxy, assay, page):
    proxy.faults = [page]
    with pytest.raises(ServiceError) as caught:
        flaky.get_model(assay)
    assert (caught.value.status, caught.value.code) == (page.status, "unexpected_reply")
    assert len(proxy.requests) == 1


def test_a_delete_whose_reply_was_lost_has_succeeded(flaky, proxy):
    model = flaky.fit(ASSAY, "signal", **QUICK)
    proxy.faults = [LOSE_REPLY]
    flaky.delete_model(model)
    proxy.faults = [Page(429)]  # a refusal deleted nothing, so this 404 is news
    with pytest.raises(ServiceError, match="There is no model"):
        flaky.delete_model(model)


def test_a_file_is_never_a_cut_reply_or_a_proxys_page(flaky, proxy, assay, tmp_path):
    proxy.faults = [CUT_REPLY]
    flaky.predict_file(assay, ASSAY, out := tmp_path / "out.csv")
    proxy.faults = [Page(200)]
    with pytest.raises(ServiceError):
        flaky.predict_file(assay, ASSAY, out)
    assert len(out.read_text().splitlines()) == 13


def test_a_service_that_is_down(pauses):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with (
            Client(address, retries=2) as client,
            pytest.raises(ServiceError, match=address) as caught,
        ):
            client.list_models()
    assert (caught.value.status, caught.value.code, len(pauses)) == (None, "no_reply", 2)


def test_a_bad_address_or_key_is_refused_at_once(service):
    for url in ("", "ftp://127.0.0.1", "127.0.0.1:port"):
        with pytest.raises(gpengine.InputError, match="url must be"):
            Client(url)
    with pytest.raises(gpengine.InputError, match=r"^api_key must be one line of ASCII text\.$"):
        Client(service.url, api_key="sec\nret")
