"""What a fitted model can be asked. Each question is a module here, and a line in `Questions`.

The methods of `Model` and `Client`, the HTTP route and the command all follow from that.
"""

from collections.abc import Callable
from typing import Any

from gpengine.model.questions import (
    best,
    compare,
    explain,
    potency,
    predict,
    sample,
    solve,
    suggest,
)
from gpengine.model.questions.question import Question


class Questions:
    """The registry. A subclass gets a method for each question, unless it has its own."""

    predict = predict.predict
    sample = sample.sample
    suggest = suggest.suggest
    best = best.best
    solve = solve.solve
    potency = potency.potency
    compare = compare.compare
    explain = explain.explain

    _leading: tuple[str, ...] = ("self",)
    """The parameters that each method takes before the question's own."""

    def __init_subclass__(cls) -> None:
        for name, question in QUESTIONS.items() if Questions in cls.__bases__ else ():
            if name not in vars(cls):
                setattr(cls, name, method := cls._method_for(question))
                question.describe(method, cls, cls._leading)

    @staticmethod
    def _method_for(question: Question[..., Any]) -> Callable[..., Any]:
        raise NotImplementedError


QUESTIONS: dict[str, Question[..., Any]] = {
    name: each for name, each in vars(Questions).items() if isinstance(each, Question)
}
