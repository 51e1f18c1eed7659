"""How a measurement arises from the latent function. Only this folder names a likelihood."""

from gpengine.likelihoods.base import Likelihood
from gpengine.likelihoods.counts import Bernoulli, Binomial, Poisson
from gpengine.likelihoods.gaussian import Gaussian
from gpengine.likelihoods.hurdle import Hurdle
from gpengine.likelihoods.student import StudentT

LIKELIHOODS: dict[str, type[Likelihood]] = {
    each.name: each for each in (Gaussian, StudentT, Binomial, Hurdle, Bernoulli, Poisson)
}
"""The registry. The options list them in this order, and the search tries them in it."""

DEFAULT_LIKELIHOOD: type[Likelihood] = Gaussian
"""It suits every kind of target, and every output transform."""
