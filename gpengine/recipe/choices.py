"""The choices that make a candidate. Nothing here is `auto`."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

InputTransform = Literal["identity", "log", "warp"]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kernel: str
    mean: Literal["constant", "zero", "linear", "smooth"] | FiniteFloat = "constant"
    noise: Literal["constant", "none"] | FiniteFloat = "constant"
    input_transforms: dict[str, InputTransform]
    """For every numeric column."""
    output_transform: Literal["identity", "logit", "log", "arcsine"] = "identity"
    squeeze: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    likelihood: Literal["gaussian"] = "gaussian"
    per_level: tuple[str, ...] = ()
    """Label columns whose levels each get their own size of departure."""

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @property
    def known_mean(self) -> float | None:
        if isinstance(self.mean, str):
            return 0.0 if self.mean == "zero" else None
        return self.mean
