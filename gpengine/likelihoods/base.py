"""The base of every likelihood: its traits, its link, and its forecast of a new measurement."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from gpengine.likelihoods.marginals import Marginals, Transformed
from gpengine.likelihoods.noise import OVERDISPERSION
from gpengine.numerics import Array, Indices
from gpengine.parameters import Hyperprior, Parameter, Parameters
from gpengine.records import BOUNDS, Conditions, Observations
from gpengine.transforms.outputs import OutputTransform
from gpengine.transforms.tail import Tail

DENSITY = "density"  # the sample space of a continuous target
LEAST_LINK_SCALE = 0.5  # a logit or a log means the same in every table, however flat this one is

PartName = Literal["response", "at_zero", "at_top"]


class Part(NamedTuple):
    """What one of a likelihood's latent functions is fitted to."""

    rows: Indices
    observed: Observations
    whole: Observations
    changes: Mapping[str, Any]
    """The fields in which its recipe differs from the candidate's."""


class Request(NamedTuple):
    """The target, and the fields of a fit that a likelihood may conflict with."""

    observed: Observations
    transform: str
    noise: str | float
    fit_method: str


@dataclass(frozen=True)
class Link:
    """The response is g⁻¹(centre + scale × f), where f is the standardised latent function."""

    transform: OutputTransform
    centre: float
    scale: float
    tail: Tail | None
    """Tames the upper tail, if g is a log with no upper bound."""

    def response(self, f: Array, mean: Array, variance: Array) -> Array:
        """The response for draws of f, as rows, given the mean and variance of f."""
        return self.marginals(mean, variance).at(self.scale * (f - mean).T).T

    def marginals(self, mean: Array, variance: Array) -> Transformed:
        """The distribution of the response, given the mean and variance of f."""
        z, sd = self.centre + self.scale * mean, self.scale * np.sqrt(variance)
        return Transformed(self.transform, z, sd, self.tail.knee(z, sd) if self.tail else None)


class LatentDraws(NamedTuple):
    """Draws of the latent function, as rows, and its moments."""

    values: Array
    mean: Array
    variance: Array


class Expansion(NamedTuple):
    """log p(y | g) about each row's latent value g, for the Laplace approximation."""

    log_density: Array
    gradient: Array
    weight: Array
    """Minus the second derivative or, if the likelihood isn't log-concave, its expectation."""
    weight_slope: Array
    step_weight: Array
    """The curvature that the search for the mode should use."""


class NoiseSlopes(NamedTuple):
    """The derivatives, in some entries of θ, of each row's noise variance and log density."""

    slots: Indices
    of_noise: Array
    of_density: Array | None = None


class Likelihood:
    """p(y | f) for the rows of one table. The class's traits tell the rest of the engine its uses.

    A subclass sets the traits that differ, and gives `rough_latent`, `expand`, `marginals` and
    `measure`. Throughout, `noise` is each row's noise variance, on the standardised scale.
    """

    name: ClassVar[str]
    wording: ClassVar[str] = "{scale}"
    """Ends the diagnostics' sentence "The model treats the target …"."""
    sample_space: ClassVar[str] = DENSITY
    """What p(y | f) is a measure on. Evidence compares candidates only within one space."""
    kinds: ClassVar[tuple[str, ...]] = tuple(BOUNDS)
    """The kinds of target that it can model."""
    tried_for: ClassVar[tuple[str, ...]] = ()
    """The kinds for which the search tries it unasked."""
    leads_search: ClassVar[bool] = False
    """Whether it is tried before the others, so that the kernel is chosen under it."""
    robust_form_of: ClassVar[str | None] = None
    """The likelihood that it replaces, if the search finds outliers."""
    default_transform: ClassVar[str] = "identity"
    has_link: ClassVar[bool] = False
    """Whether the default transform is a link: the only one, with scatter even without noise."""
    has_noise: ClassVar[bool] = True
    noise_is_latent: ClassVar[bool] = True
    """Whether noise is a normal term added to f, rather than the likelihood's own scale."""
    is_conjugate: ClassVar[bool] = False
    """Whether the posterior is Gaussian. Otherwise it takes the Laplace approximation."""
    is_log_concave: ClassVar[bool] = True
    takes_limits: ClassVar[bool] = False
    """Whether it can model results that are only known to lie past a limit."""
    takes_errors: ClassVar[bool] = False
    """Whether it can weight rows by their stated errors."""
    learns_scale: ClassVar[bool] = False
    """Whether the size of every variance is learned from the table, and so is uncertain."""

    def __init__(
        self,
        observed: Observations,
        whole: Observations,
        transform: OutputTransform,
        known_mean: float | None,
    ) -> None:
        """`whole` is the table that sets the scale, of which `observed` may be some rows."""
        self.observed, self.whole = observed, whole
        z = self.rough_latent(whole, transform)
        centre = float(z.mean()) if known_mean is None else known_mean
        tail = Tail.over(z) if transform.is_explosive else None
        self.link = Link(transform, centre, self.scale_of(z, centre, transform), tail)

    @classmethod
    def takes(cls, transform: str) -> bool:
        return not cls.has_link or transform == cls.default_transform

    @classmethod
    def lacks(cls, observed: Observations) -> str | None:
        """What these results have that it can't use."""
        if observed.sides is not None and not cls.takes_limits:
            return "results past a limit"
        return "stated errors" if observed.errors is not None and not cls.takes_errors else None

    @classmethod
    def transforms_to_try(cls, observed: Observations) -> list[str]:
        """The output transforms with which the search should try it on this target, in order."""
        return [cls.default_transform] if observed.kind in cls.tried_for else []

    @staticmethod
    def squeeze(observed: Observations, transform: str) -> float:
        """How far the targets must be moved in from their bounds for this transform."""
        return 0.0

    @classmethod
    def conflicts(cls, request: Request) -> Iterator[str]:
        """The reasons why it can't serve this request, the most basic first."""
        if request.observed.kind not in cls.kinds:
            yield (
                f"likelihood={cls.name} needs a target of kind {' or '.join(cls.kinds)}, "
                f"not {request.observed.kind}. Change `kind`, or pass likelihood=auto."
            )
        if lacking := cls.lacks(request.observed):
            yield f"likelihood={cls.name} can't take {lacking}. Pass likelihood=auto."
        if cls.has_link and request.transform not in ("auto", cls.default_transform):
            yield (
                f"likelihood={cls.name} works on the {cls.default_transform} scale, not "
                f"{request.transform}. Leave one of the two as auto."
            )

    @staticmethod
    def parts(observed: Observations, whole: Observations) -> dict[PartName, Part]:
        """Its latent functions, each of which is fitted apart. Most likelihoods have one."""
        return {"response": Part(np.arange(len(observed)), observed, whole, {})}

    @staticmethod
    def join(each: Mapping[PartName, Marginals], high: float, include_noise: bool) -> Marginals:
        """The target's distribution, from those of the parts. `high` is its upper bound."""
        return each["response"]

    @staticmethod
    def join_draws(each: Mapping[PartName, Array], high: float) -> Array:
        return each["response"]

    @staticmethod
    def rough_latent(observed: Observations, transform: OutputTransform) -> Array:
        """Each row's own estimate of its value on the modelled scale."""
        raise NotImplementedError

    @staticmethod
    def scale_of(z: Array, centre: float, transform: OutputTransform) -> float:
        """The size of one standardised unit, from the rough latent values z."""
        return max(float(np.sqrt(np.mean((z - centre) ** 2))), LEAST_LINK_SCALE)

    @cached_property
    def values(self) -> Array:
        """The rough latent values, standardised."""
        rough = self.rough_latent(self.observed, self.link.transform)
        return (rough - self.link.centre) / self.link.scale

    @cached_property
    def log_jacobians(self) -> Array:
        """What turns the log density of each of `values` into that of the target itself."""
        slopes = self.link.transform.slope(self.observed.values) / self.link.scale
        return np.where(self.observed.is_measured, np.log(slopes), 0)

    def add_parameters(self, parameters: Parameters) -> None:
        """Add any hyperparameters that it has besides the noise."""

    def noise_prior(self) -> Hyperprior:
        return OVERDISPERSION

    def sampling_factor(self) -> Parameter | None:
        """The factor on `sampling_variance`, if the noise term has to supply that."""
        return None

    def sampling_variance(self, at: Conditions, level: Array) -> Array | None:
        """What each row's trials or stated error add to its noise, with its latent at `level`."""
        return None

    def expand(self, theta: Array, g: Array, noise: Array) -> Expansion:
        raise NotImplementedError

    def slopes(self, theta: Array, g: Array, noise: Array, given: NoiseSlopes) -> NoiseSlopes:
        """Add how θ moves the density itself to `given`, the derivatives of `noise`."""
        return given

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, at: Conditions
    ) -> Marginals:
        """The distribution of a new measurement, given the latent function's mean and variance."""
        raise NotImplementedError

    def measure(
        self, theta: Array, f: LatentDraws, noise: Array, at: Conditions, rng: np.random.Generator
    ) -> Array:
        """Simulate a measurement of each draw of f."""
        raise NotImplementedError

    def _noisy_response(self, f: LatentDraws, noise: Array, rng: np.random.Generator) -> Array:
        noisy = f.values + np.sqrt(noise) * rng.standard_normal(f.values.shape)
        return self.link.response(noisy, f.mean, f.variance + np.atleast_2d(noise)[0])
