"""The saved forms of a model and of a fit still to be run.

A saved model is a zip of `header.json` and float64 `.npy` arrays. Loading unpickles and evaluates
nothing, checks every part, and makes no choices: it only factorises.

The header has:

- `format` and `format_version`: `gpengine model`, and 2. Version 1 is turned into it on loading.
- `table`: the columns' roles and levels, the rows' ids and sources, any untried or retracted rows,
  the warnings, and the fields of the fit.
- `fit`: every candidate tried, with its weight, and the hyperparameters of those that have one.
  It also has the track record, and the library's version.
- `others`: the same again for each target after the first, whose arrays are under `<k>/`.

The arrays are:

- `x`, `y`, `trials` and `blanks`: the training table, and which of its cells were imputed.
- `rows`, `lines` and `source_codes`: where each row came from.
- `sides`, `errors`, `times` and `batches`: which results are limits, their stated errors, and
  each row's time and batch.
- `<member>.<part>.points` and `.tree`: a sparse model's inducing points and neighbourhoods.
- `<member>.<part>.draws`, `.draws.jitter` and `.draws.sites`: the values of the hyperparameters
  that a member averages over, which share its weight equally.
- `<member>.<part>.sites`, `.pilot`, `.root` and `.moves`: Laplace sites, the means that varying
  noise follows, and the covariance of the hyperparameters.
"""
