"""The parts that control and record access: API keys, the audit trail and metrics."""

import ipaddress
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gpengine_service.caller import acting_as
from gpengine_service.errors import SetupError
from gpengine_service.operations.keyring import Keyring
from gpengine_service.operations.metrics import RequestMetrics
from gpengine_service.operations.track_record import Alarms
from gpengine_service.settings import Settings
from gpengine_service.store import Database, Identity, ModelStore, ScoreStore
from gpengine_service.store.audit import Action, AuditStore
from gpengine_service.store.keys import KeyStore
from gpengine_service.store.metrics import MetricStore


@dataclass(frozen=True)
class Access:
    keyring: Keyring
    trail: AuditStore
    audit_predictions: bool
    metrics: RequestMetrics
    first_key: str | None
    """Only in the process that made it."""

    def record_answer(
        self, question: str, model: Identity, ref: str, digest: Callable[[], Any]
    ) -> None:
        """Add to the audit trail before the reply is sent, so that no answer leaves unrecorded."""
        if self.audit_predictions:
            self.trail.add(question, model, {"ref": ref, "reply_sha256": digest().hexdigest()})

    def record_download(self, what: str, model: Identity) -> None:
        """The same for whatever holds a training table."""
        self.trail.add(Action.DOWNLOAD, model, {"what": what})


def open_access(settings: Settings, database: Database) -> Access:
    """Load the keys. With none, refuse to listen beyond loopback unless that was asked for."""
    keys, first_key = KeyStore(database), None
    keyring = Keyring(keys, settings.api_key.get_secret_value() if settings.api_key else None)
    if not (keyring.is_required or settings.open):
        if settings.make_first_key:
            with acting_as("service"):
                first_key = keys.create_first()
            # Not read back: if that failed, the key would be stored and never shown.
            keyring.require()
        elif not _is_loopback(settings.host):
            raise SetupError(
                f"With no API key, anyone who can reach {settings.host} could read and delete "
                "models. Make a key with `gpengine keys create NAME --scope admin`, set "
                "GPENGINE_API_KEY, or pass --open to serve with no key."
            )
    metrics = RequestMetrics(
        MetricStore(database), Alarms(ModelStore(database), ScoreStore(database))
    )
    return Access(keyring, AuditStore(database), settings.audit_predictions, metrics, first_key)


def _is_loopback(host: str) -> bool:
    """Whether every address of the host is a loopback address."""
    try:
        found = socket.getaddrinfo(host or None, 0, flags=socket.AI_PASSIVE)
    except (OSError, UnicodeError):
        message = f"The host {host!r} has no address. Give --host an address, such as 127.0.0.1."
        raise SetupError(message) from None
    return all(ipaddress.ip_address(address[0]).is_loopback for *_, address in found)
