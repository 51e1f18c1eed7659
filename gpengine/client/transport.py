"""Sending a request, with retries for failures that may pass.

Any request is safe to send twice: it only reads, it has the same effect again, or it carries an
Idempotency-Key.
"""

import random
from contextlib import suppress
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from time import sleep, time
from typing import Any
from urllib.parse import quote

import httpx
import tenacity

from gpengine.client.errors import ServiceError, error_for, unexpected
from gpengine.errors import InputError

TRANSIENT_STATUSES = (429, 502, 503, 504)
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
BROKEN_CONNECTION = (httpx.NetworkError, httpx.RemoteProtocolError, httpx.ConnectTimeout)
CONNECT_SECONDS = 10.0
BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=8)
LONGEST_RETRY_AFTER = 120.0


class Transport:
    """A pool of connections to one service, which raises its refusals as gpengine's errors."""

    def __init__(
        self,
        url: str,
        api_key: str | None,
        timeout: float | None,
        retries: int,
        project: str | None = None,
    ) -> None:
        self._retries = retries
        headers = _authorization(api_key)
        address = _base_url(url, has_key=bool(headers))
        self._http = httpx.Client(
            base_url=address,
            headers=headers | ({"X-Project": quote(project)} if project else {}),
            # A proxy named in the environment would read the key and the table on their way.
            mounts={"http://": None} if _is_this_machine(address.host) else None,
            timeout=httpx.Timeout(timeout, connect=min(timeout or 1e9, CONNECT_SECONDS)),
        )

    def close(self) -> None:
        self._http.close()

    def json(self, method: str, path: str, **parts: Any) -> Any:
        """Send a request, and decode its JSON reply."""
        reply = self.send(method, path, **parts)
        try:
            return reply.json()
        except ValueError:
            raise unexpected(reply) from None

    def send(self, method: str, path: str, **parts: Any) -> httpx.Response:
        """Send a request until it succeeds, fails for good or runs out of retries."""
        request = self._http.build_request(method, path, **parts)
        request.read()  # so that every attempt sends the same bytes
        may_have_acted = False

        def attempt() -> httpx.Response:
            nonlocal may_have_acted
            try:
                return self._http.send(request).raise_for_status()
            except httpx.HTTPStatusError as error:
                # The attempt whose reply was lost has already deleted it.
                if method == "DELETE" and error.response.status_code == 404 and may_have_acted:
                    return error.response
                may_have_acted |= error.response.status_code != 429
                raise
            except httpx.RequestError as error:
                may_have_acted |= not isinstance(error, NEVER_SENT)
                raise

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_worth_retrying),
            stop=tenacity.stop_after_attempt(self._retries + 1),
            wait=_pause,
            sleep=sleep,
            reraise=True,
        )
        try:
            return retrying(attempt)
        except httpx.HTTPStatusError as error:
            raise error_for(error.response) from None
        except httpx.RequestError as error:
            raise _no_reply(request, error) from error


def _is_worth_retrying(error: BaseException) -> bool:
    """Whether a failure may pass. Slow work is not started again, which would add load."""
    if not isinstance(error, httpx.HTTPStatusError):
        return isinstance(error, BROKEN_CONNECTION)
    request, status = error.request, error.response.status_code
    if status == 504 and request.method == "POST" and "Idempotency-Key" not in request.headers:
        return False
    return (
        status in TRANSIENT_STATUSES and (_retry_after(error.response) or 0) <= LONGEST_RETRY_AFTER
    )


def _pause(state: tenacity.RetryCallState) -> float:
    """The reply's `Retry-After`, or else an exponential backoff with jitter."""
    error = state.outcome.exception() if state.outcome else None
    asked = _retry_after(error.response) if isinstance(error, httpx.HTTPStatusError) else None
    return BACKOFF(state) * random.uniform(0.5, 1) if asked is None else asked


def content_of(reply: httpx.Response, media_type: str) -> bytes:
    """The reply's body, which must have this media type, so that a proxy's page is never saved."""
    if not reply.headers.get("Content-Type", "").startswith(media_type):
        raise unexpected(reply)
    return reply.content


def _retry_after(reply: httpx.Response) -> float | None:
    """`Retry-After` in seconds. It is a number or a date (RFC 9110, section 10.2.3)."""
    text = reply.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(text))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(text).timestamp() - time())
    return None


def _base_url(text: str, has_key: bool) -> httpx.URL:
    """Parse the address. With no scheme, a key or a password leaves this machine only by HTTPS."""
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
