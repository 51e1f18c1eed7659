"""Which scope each route needs. One that isn't listed needs `admin`."""

from gpengine.model.questions import QUESTIONS
from gpengine_service.store.keys import KeyScope

_ROUTES: dict[KeyScope | None, tuple[str, ...]] = {
    None: (
        "GET /",
        "GET /web",
        "GET /plotly",
        "GET /health",
        "GET /ready",
        "GET /docs",
        "GET /docs/oauth2-redirect",
        "GET /openapi.json",
        "GET /static-offline-docs",
    ),
    KeyScope.PREDICT: (
        *(f"POST {question.path}" for question in QUESTIONS.values() if not question.shows_rows),
        "POST /designs",
        "POST /evaluate",
        "GET /models/{ref}/performance",
        "GET /models",
        "GET /models/{ref}",
        "GET /models/{ref}/schema",
        "GET /metrics",  # a scraper should hold the weakest key
    ),
    KeyScope.TRAIN: (
        "POST /models",
        "POST /models/validate",
        "POST /models/import",
        "POST /models/{ref}/observations",
        "DELETE /models/{ref}",  # only to cancel its own fit
        # These give out training rows.
        *(f"POST {question.path}" for question in QUESTIONS.values() if question.shows_rows),
        "GET /models/{ref}/data",
        "GET /models/{ref}/artifact",
        "GET /models/{ref}/diagnostics",
        "GET /models/{ref}/report",
        "POST /plot",
    ),
    KeyScope.ADMIN: (
        "PUT /models/{name}/aliases/{alias}",
        "DELETE /models/{name}/aliases/{alias}",
        "GET /audit",
    ),
}
SCOPES = {route: scope for scope, routes in _ROUTES.items() for route in routes}


def scope_for(method: str, path: str) -> KeyScope | None:
    """The scope that a route needs, or None if it needs no key."""
    return SCOPES.get(f"{'GET' if method == 'HEAD' else method} {path}", KeyScope.ADMIN)
