"""Sending a request until it is answered.

Every request may be sent twice: it only reads, it has the same effect again, or it carries an
Idempotency-Key.
"""

import itertools
import random
from contextlib import suppress
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from time import sleep, time
from typing import Any

import httpx

from gpengine.client.errors import ServiceError, error_for, unexpected
from gpengine.errors import InputError

PASSING_STATUSES = (429, 502, 503, 504)
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
BROKEN_CONNECTION = (httpx.NetworkError, httpx.RemoteProtocolError, httpx.ConnectTimeout)
CONNECT_SECONDS = 10.0
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 8.0
LONGEST_RETRY_AFTER = 120.0


class Transport:
    def __init__(self, url: str, api_key: str | None, timeout: float | None, retries: int) -> None:
        self._retries = retries
        headers = _authorization(api_key)
        address = _base_url(url, has_key=bool(headers))
        self._http = httpx.Client(
            base_url=address,
            headers=headers,
            # A proxy named in the environment would read the key and the table on their way.
            mounts={"http://": None} if _is_this_machine(address.host) else None,
            timeout=httpx.Timeout(timeout, connect=min(timeout or 1e9, CONNECT_SECONDS)),
        )

    def close(self) -> None:
        self._http.close()

    def json(self, method: str, path: str, **parts: Any) -> Any:
        reply = self.send(method, path, **parts)
        try:
            return reply.json()
        except ValueError:
            raise unexpected(reply) from None

    def send(self, method: str, path: str, **parts: Any) -> httpx.Response:
        request = self._http.build_request(method, path, **parts)
        request.read()  # so that every attempt sends the same bytes
        may_have_acted = False
        for attempt in itertools.count():
            is_last = attempt >= self._retries
            pause = min(FIRST_PAUSE * 2 ** min(attempt, 10), LONGEST_PAUSE) * random.uniform(0.5, 1)
            try:
                reply = self._http.send(request)
            except httpx.RequestError as error:
                # A slow reply isn't asked for again: that would only add to the service's load.
                if is_last or not isinstance(error, BROKEN_CONNECTION):
                    raise _no_reply(request, error) from error
                may_have_acted |= not isinstance(error, NEVER_SENT)
            else:
                # The attempt whose reply was lost has already deleted it.
                already_gone = method == "DELETE" and reply.status_code == 404 and may_have_acted
                if reply.is_success or already_gone:
                    break
                asked = retry_after(reply)
                is_passing = reply.status_code in PASSING_STATUSES
                if is_last or not is_passing or (asked or 0) > LONGEST_RETRY_AFTER:
                    raise error_for(reply)
                may_have_acted |= reply.status_code != 429
                pause = pause if asked is None else asked
            sleep(pause)
        return reply


def content_of(reply: httpx.Response, media_type: str) -> bytes:
    """Checked, so that a proxy's sign-in page is never saved as the user's table or model."""
    if not reply.headers.get("Content-Type", "").startswith(media_type):
        raise unexpected(reply)
    return reply.content


def retry_after(reply: httpx.Response) -> float | None:
    """The header in seconds. It is a number or a date (RFC 9110, section 10.2.3)."""
    text = reply.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(text))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(text).timestamp() - time())
    return None


def _base_url(text: str, has_key: bool) -> httpx.URL:
    """With no scheme given, a key or a password leaves this machine only by HTTPS."""
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(text if "://" in text else f"http://{text}")
        if "://" not in text and (has_key or url.userinfo) and not _is_this_machine(url.host):
            url = httpx.URL(f"https://{text}")
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    raise InputError.of("invalid_field", "url must be an address such as http://localhost:8000.")


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        address = ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host == "localhost"


def _authorization(api_key: str | None) -> dict[str, str]:
    key = (api_key or "").strip()
    if not (key.isascii() and key.isprintable()):  # httpx's own error would quote the key
        raise InputError.of("invalid_field", "api_key must be one line of ASCII text.")
    return {"Authorization": f"Bearer {key}"} if key else {}


def _no_reply(request: httpx.Request, error: httpx.RequestError) -> ServiceError:
    cause = str(error).rstrip(".") or type(error).__name__
    address = f"{request.url.scheme}://{request.url.netloc.decode()}"
    message = f"No reply from the service at {address}: {cause}."
    return ServiceError.of(None, "no_reply", message)
