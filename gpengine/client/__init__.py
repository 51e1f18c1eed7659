"""A client of the REST service. `import gpengine` leaves it out, and so never loads httpx."""

from gpengine.client.client import Client
from gpengine.client.errors import ServiceError, WaitTimeoutError
from gpengine.client.replies import ModelInfo

__all__ = ["Client", "ModelInfo", "ServiceError", "WaitTimeoutError"]
