"""How a measurement arises from the latent function."""

from gpengine.likelihoods.base import Likelihood
from gpengine.likelihoods.counts import Bernoulli, Binomial, Poisson
from gpengine.likelihoods.gaussian import Gaussian
from gpengine.likelihoods.student import StudentT

LIKELIHOODS: dict[str, type[Likelihood]] = {
    kind.name: kind for kind in (Gaussian, StudentT, Binomial, Bernoulli, Poisson)
}
