"""/predict and /samples."""

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from gpengine import Model
from service.api import examples
from service.api.bodies import read_json
from service.api.openapi import json_content, problems, request_body
from service.api.parameters import backend_of
from service.api.replies import JSONReply, PredictReply, SamplesReply
from service.api.requests import PredictRequest, SamplesRequest
from service.operations import catalogue, forecast

router = APIRouter(tags=["Forecasts"], responses=problems(404, 409, 413, 415, 422))

# Within these, a forecast takes about a millisecond, and a trip to a thread would be much of it.
QUICK_FIGURES = 64
QUICK_BYTES_READ = 16 * 2**20


@router.post(
    "/predict",
    response_model=PredictReply,
    openapi_extra=request_body(json_content(PredictRequest, examples.PREDICT)),
)
async def predict(request: Request) -> Response:
    """The mean, spread and interval at each row, on the target's own scale."""
    asked = await read_json(request, PredictRequest)
    identity, model = await catalogue.open_ready(backend_of(request), asked.model)

    def answer() -> Response:
        return JSONReply(forecast.predict(identity, model, asked.arguments()))

    return answer() if _is_quick(asked, model) else await to_thread.run_sync(answer)


def _is_quick(asked: PredictRequest, model: Model) -> bool:
    figures = len(asked.rows) * (1 + len(asked.quantiles or ()) + len(asked.keep))
    # Each row's variance is one pass over the model's Cholesky factor.
    return figures <= QUICK_FIGURES and len(asked.rows) * model.nbytes <= QUICK_BYTES_READ


@router.post(
    "/samples",
    response_model=SamplesReply,
    openapi_extra=request_body(json_content(SamplesRequest, examples.SAMPLES)),
)
async def draw_samples(request: Request) -> Response:
    """Whole functions, each drawn jointly over all the rows."""
    asked = await read_json(request, SamplesRequest)
    identity, model = await catalogue.open_ready(backend_of(request), asked.model)
    return await to_thread.run_sync(
        lambda: JSONReply(forecast.sample(identity, model, asked.arguments()))
    )
