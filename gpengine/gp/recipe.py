"""The choices that make a candidate. Nothing here is `auto`."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from gpengine.gp.training_data import TrainingData
from gpengine.likelihoods import DEFAULT_LIKELIHOOD, LIKELIHOODS
from gpengine.likelihoods.base import Likelihood, Part, PartName
from gpengine.options import LikelihoodName

PLANE, NO_RESPONSE = "linear + constant", "constant"  # kernels

InputTransform = Literal["identity", "log", "warp"]
NoiseCause = Literal["response", "inputs", "labels"]


class Recipe(BaseModel):
    """A candidate's kernel, mean, noise, transforms and likelihood."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kernel: str
    mean: Literal["constant", "zero", "linear", "smooth", "hill"] | FiniteFloat = "constant"
    noise: Literal["constant", "varying", "none"] | FiniteFloat = "constant"
    noise_follows: tuple[NoiseCause, ...] = ()
    input_transforms: dict[str, InputTransform]
    """For every numeric column."""
    output_transform: Literal["identity", "logit", "log", "arcsine"] = "identity"
    squeeze: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    likelihood: LikelihoodName = DEFAULT_LIKELIHOOD.name
    alike_lengths: bool = False
    """Whether the lengthscales are drawn towards one another, as few rows and many columns need."""
    per_level: tuple[str, ...] = ()
    """Label columns whose levels each get their own size of departure."""
    uneven: tuple[str, ...] = ()
    """Label columns whose departures grow or shrink along the numeric columns."""
    oblique: bool = False
    """Whether the kernel's distance also runs along a learned direction across the columns."""
    placed: tuple[str, ...] = ()
    """Factors whose levels lie at learned distances within the kernel, and don't multiply it."""
    plateau: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    """If not 0, censored rows are taken to lie just this far past their limits, standardised."""
    drifts: bool = False
    """Whether the whole response takes a random walk in time."""
    drifting: tuple[str, ...] = ()
    """The group columns whose levels each take one of their own too."""
    curves: bool = False
    """Whether it stands for pooled Hill curves, which the other fields then only describe."""

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def with_constant_noise(self) -> Self:
        return self.but(noise="constant", noise_follows=()) if self.noise == "varying" else self

    def robust_form(self) -> Self | None:
        """The same with a heavy-tailed likelihood, if there is one for this output transform."""
        for each in LIKELIHOODS.values():
            if each.robust_form_of == self.likelihood and each.takes(self.output_transform):
                return self.but(likelihood=each.name)
        return None

    def parts(self, data: TrainingData) -> dict[PartName, Part]:
        return self.traits.parts(data.observed, data.whole)

    @property
    def traits(self) -> type[Likelihood]:
        """The class of its likelihood."""
        return LIKELIHOODS[self.likelihood]

    @property
    def has_linear_trend(self) -> bool:
        return self.mean == "linear" or "linear" in self.kernel

    @property
    def warped(self) -> set[str]:
        return {name for name, kind in self.input_transforms.items() if kind == "warp"}

    @property
    def known_mean(self) -> float | None:
        if isinstance(self.mean, str):
            return 0.0 if self.mean == "zero" else None
        return self.mean
