"""The liveness and readiness probes."""

from fastapi import APIRouter, Request

from gpengine_service.api.parsing.parameters import backend_of
from gpengine_service.api.schemas.openapi import problems
from gpengine_service.api.schemas.replies import Health

router = APIRouter(tags=["Health"])


# Uptime monitors ask with HEAD.
@router.head("/health", include_in_schema=False)
@router.get("/health")
async def health() -> Health:
    """The process is alive."""
    return Health(status="ok")


@router.head("/ready", include_in_schema=False)
@router.get("/ready", responses=problems(503))
def ready(request: Request) -> Health:
    """The database answers."""
    backend_of(request).store.newest(1, before=None, name=None)
    return Health(status="ready")
