"""Keeping web pages from driving a service that has no key.

A page on another site gives itself away by `Origin`. One that has pointed its own name at this
machine (DNS rebinding) gives itself away by `Host`.
"""

import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit

from gpengine_service.errors import ForbiddenError

_ADVICE = "Add its name to GPENGINE_ALLOWED_HOSTS, or use API keys."


class OriginGuard:
    """Protection from cross-site requests and DNS rebinding."""

    def __init__(
        self, own_host: str, allowed_hosts: Iterable[str], origins: Iterable[str] = ()
    ) -> None:
        self._origins = set(origins)
        self._allowed = {_host_name(host) for host in allowed_hosts} - {None}
        self._names = self._allowed | {"localhost", own_host.lower()}

    def check(self, host: str | None, origin: str | None) -> None:
        """Raise a 403 unless these `Host` and `Origin` headers are ours or allowed."""
        authority = (host or "").lower()
        name = _host_name(authority)
        # Every browser sends Host. An address can't be rebound.
        if host is not None and name not in self._names and not _is_address(name):
            message = f"With no API key, the service doesn't answer to this Host. {_ADVICE}"
            raise ForbiddenError("foreign_host", message)
        if origin is None or origin in self._origins:
            return
        page = origin.lower().partition("://")[2]
        if not (page and page == authority) and _host_name(page) not in self._allowed:
            message = f"With no API key, the service refuses pages of another Origin. {_ADVICE}"
            raise ForbiddenError("foreign_origin", message)


def _host_name(authority: str) -> str | None:
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return None
    return parts.hostname if parts.netloc == authority and "@" not in authority else None


def _is_address(name: str | None) -> bool:
    try:
        ipaddress.ip_address(name or "")
    except ValueError:
        return False
    return True
