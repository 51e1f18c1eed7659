"""The Gaussian process of one candidate.

A `Recipe` names its choices. A `GP` builds them on a table, and a `PosteriorGP` adds the value of
θ. A `GPMember` is a recipe's posteriors, one for each part of its likelihood, in a model's mixture.
"""
