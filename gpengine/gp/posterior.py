"""A GP conditioned on its table at one value of θ or a batch of them, ready to forecast."""

from functools import partial

import numpy as np

from gpengine.gp.gp import GP, Batch
from gpengine.inference.pathwise import latent_draws
from gpengine.inference.posterior import PseudoObservations
from gpengine.inference.precision import Normal
from gpengine.inference.process import Projection
from gpengine.inference.uncertainty import MeanShifts, ThetaCovariance
from gpengine.kernels.covariance import cross_matrix
from gpengine.likelihoods.base import LatentDraws
from gpengine.likelihoods.marginals import Marginals
from gpengine.likelihoods.noise import NOISELESS
from gpengine.numerics import Array, Batched, Mask
from gpengine.records import Conditions

UNSEEN = 1e30  # a noise variance at which a row tells nothing
MOST_WEIGHED = 1_500  # conditions


class PosteriorGP:
    """Gives marginals and joint draws at new rows. Building one only factorises.

    `sites` are those of the approximation, if the posterior needs one. `inflation` is a
    factor on every variance, for the uncertainty of their common size. A batch of θ gives only
    marginals, which are the average of its rows'.
    """

    def __init__(
        self,
        gp: GP,
        theta: Array,
        sites: PseudoObservations | None = None,
        theta_covariance: ThetaCovariance | None = None,
        inflation: float = 1.0,
        jitter: Batched = 0.0,
        batch: Batch = None,
    ) -> None:
        self.gp, self.theta, self.sites, self.batch = gp, theta, sites, batch
        self.theta_covariance, self.inflation = theta_covariance, inflation
        conditioned = gp.condition(theta, sites=sites, settled=True, jitter=jitter)
        self.factorised, self.log_evidence = conditioned.posterior, conditioned.log_evidence
        self._shifts = MeanShifts(self.factorised, theta_covariance) if theta_covariance else None

    @property
    def interpolates(self) -> bool:
        return self.gp.noise.slot is None and self.sites is None

    @property
    def jitter(self) -> float:
        """What was added to the diagonal, as a variance on the modelled scale."""
        added = self.factorised.jitter + NOISELESS * self.interpolates
        return added * self.gp.likelihood.link.scale**2

    @property
    def nbytes(self) -> int:
        return self.factorised.nbytes + 16 * self.factorised.pseudo.values.nbytes

    def of_draw(self, index: int) -> "PosteriorGP":
        """The posterior at one θ of the batch."""
        sites = self.sites and PseudoObservations(*(part[index] for part in self.sites))
        jitter = np.broadcast_to(self.factorised.jitter, len(self.theta))[index]
        return PosteriorGP(self.gp, self.theta[index], sites, jitter=jitter, batch=self.latent)

    def project(self, x: Array) -> Projection:
        """The latent function's joint distribution at these rows, before the inflation."""
        at = self.factorised.project(self.gp.process.inputs(self.theta, x))
        if self._shifts:
            return at._replace(added=np.vstack([at.added, self._shifts(at.points).T]))
        return at

    def latent(self, x: Array) -> Normal:
        at = self.project(x)
        return Normal(at.mean, self.inflation * at.variance)

    def latent_without(self, unseen: Mask, x: Array) -> Normal:
        """As `latent`, had some training rows not been seen. θ is taken as known."""
        prior, (values, noise) = self.factorised.prior, self.factorised.pseudo
        posterior = prior.given(PseudoObservations(values, noise + UNSEEN * unseen))
        at = posterior.project(self.gp.process.inputs(self.theta, x))
        return Normal(at.mean, self.inflation * at.variance)

    def weights_of_rows(self, x: Array) -> Array:
        """Each training row's pull on the latent mean at one row: covariance over noise.

        In a large table, only the conditions that the prior ties closest to the row are weighed.
        """
        posterior, process = self.factorised, self.gp.process
        at, points = posterior.project(process.inputs(self.theta, x)), posterior.prior.points
        tied = cross_matrix(process.covariance, self.theta, at.points, points)[0]
        near, covariances = np.argsort(-tied)[:MOST_WEIGHED], np.zeros(len(points))
        covariances[near] = at.covariance_with(posterior.project(points.rows(near)))[0]
        return self.gp.data.replicates.of_rows(covariances) / posterior.pseudo.noise

    def marginals(self, at: Conditions, include_noise: bool) -> Marginals:
        latent = self.latent(at.x)
        if include_noise:
            return self.gp.measurement(self.theta, at, latent, self.inflation, self.batch)
        return self.gp.response(self.theta, at.x, latent, self.batch)

    def draw(
        self, at: Conditions, count: int, rng: np.random.Generator, include_noise: bool, prior: bool
    ) -> Array:
        gp = self.gp
        project = partial(gp.process.project, self.theta) if prior else self.project
        values, mean, variance = latent_draws(project, at.x, count, rng)
        inflation = 1.0 if prior else self.inflation
        latent, batch = Normal(mean, inflation * variance), None if prior else self.batch
        centre = gp.supported_mean(self.theta, at.x, latent, batch)
        f = LatentDraws(centre + np.sqrt(inflation) * (values - mean), centre, inflation * variance)
        if not include_noise:
            return gp.likelihood.link.response(*f)
        noise = self.inflation * gp.noise_at(self.theta, at, mean)
        return gp.likelihood.measure(self.theta, f, noise, at, rng)
