"""The requests and replies of the library's questions, as HTTP has them."""

from dataclasses import dataclass, fields, is_dataclass
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel, Field, create_model

import gpengine
from gpengine.model.questions import QUESTIONS
from gpengine.model.questions.fields import JsonRows
from gpengine.model.questions.question import Question
from gpengine_service.api.schemas.replies import Answered, Notice, PredictReply
from gpengine_service.api.schemas.requests import REF_FORMS

Rows = Annotated[
    JsonRows, Field(description="Conditions. Columns that the model doesn't use are ignored.")
]
Readings = Annotated[
    JsonRows | None, Field(description="Readings in the target's column, in place of `value`.")
]
Prefix = Annotated[
    str, Field(max_length=100, description="Starts the columns added to a table reply.")
]


class _OfAModel(BaseModel):
    model: str = Field(description=REF_FORMS)


@dataclass(frozen=True)
class Shapes:
    """The pydantic models of one question's route."""

    request: type[BaseModel]
    form: type[BaseModel]
    """The fields beside a file of `rows`."""
    reply: type[BaseModel]


def _shapes(question: Question[..., Any], reply: Any = None, **more: Any) -> Shapes:
    title = question.path[1:].title()
    form = create_model(f"{title}Form", __base__=(question.request, _OfAModel), **more)
    rows: dict[str, Any] = {}
    if question.takes_rows:
        rows["rows"] = (Rows, ...) if question.needs_rows else (Readings, None)
    if reply is None:
        answer = question.signature.return_annotation
        own: Any = (
            reply_fields(answer) if is_dataclass(answer) else {question.items: _as_json(answer)}
        )
        text = answer.__doc__ if is_dataclass(answer) else None
        reply = create_model(f"{title}Reply", __base__=Answered, __doc__=text, **own)
    request = create_model(f"{title}Request", __base__=form, **rows)
    return Shapes(request, form, reply)


def reply_fields(answer: Any) -> dict[Any, Any]:
    hints = get_type_hints(answer, include_extras=True)
    optional = {field.name for field in fields(answer) if field.default is None}
    return {name: (_as_json(h), None if name in optional else ...) for name, h in hints.items()}


def _as_json(hint: Any) -> Any:
    """The type, with a model for each dataclass and a list for each tuple."""
    if get_origin(hint) in (list, tuple):
        return list[_as_json(get_args(hint)[0])]  # type: ignore[misc]
    if get_origin(hint) is dict:
        return dict[str, _as_json(get_args(hint)[1])]  # type: ignore[misc]
    if get_origin(hint) is Annotated and _holds_dataclass(get_args(hint)[0]):
        return Annotated[_as_json(get_args(hint)[0]), *get_args(hint)[1:]]
    if get_origin(hint) is UnionType:
        return reduce(or_, map(_as_json, get_args(hint)))
    if hint is gpengine.Notice:
        return Notice
    if isinstance(hint, type) and is_dataclass(hint):
        return _model_of(hint)
    return hint


def _holds_dataclass(hint: Any) -> bool:
    return is_dataclass(hint) or any(map(_holds_dataclass, get_args(hint)))


@cache
def _model_of(answer: Any) -> type[BaseModel]:
    return create_model(answer.__name__, __doc__=answer.__doc__, **reply_fields(answer))


# A forecast is arrays in Python and rows in JSON, so its reply is written out.
_OWN: dict[str, Any] = {"predict": {"reply": PredictReply, "prefix": (Prefix, "pred_")}}
SHAPES = {name: _shapes(question, **_OWN.get(name, {})) for name, question in QUESTIONS.items()}
