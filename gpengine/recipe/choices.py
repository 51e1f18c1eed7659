"""The choices that make a candidate. Nothing here is `auto`."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

InputTransform = Literal["identity", "log", "warp"]
NoiseCause = Literal["response", "inputs", "labels"]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kernel: str
    mean: Literal["constant", "zero", "linear", "smooth"] | FiniteFloat = "constant"
    noise: Literal["constant", "varying", "none"] | FiniteFloat = "constant"
    noise_follows: tuple[NoiseCause, ...] = ()
    input_transforms: dict[str, InputTransform]
    """For every numeric column."""
    output_transform: Literal["identity", "logit", "log", "arcsine"] = "identity"
    squeeze: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    likelihood: Literal["gaussian", "student_t", "binomial", "hurdle", "bernoulli", "poisson"] = (
        "gaussian"
    )
    alike_lengths: bool = False
    """Whether the lengthscales are drawn towards one another, as few rows and many columns need."""
    per_level: tuple[str, ...] = ()
    """Label columns whose levels each get their own size of departure."""
    uneven: tuple[str, ...] = ()
    """Label columns whose departures grow or shrink along the numeric columns."""

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def with_constant_noise(self) -> Self:
        return self.but(noise="constant", noise_follows=()) if self.noise == "varying" else self

    @property
    def known_mean(self) -> float | None:
        if isinstance(self.mean, str):
            return 0.0 if self.mean == "zero" else None
        return self.mean
