"""Changes to the structure of a fitted recipe that may raise its evidence."""

from collections.abc import Callable, Iterator
from math import log

import numpy as np

from gpengine.capacity import FEW
from gpengine.fitting.candidate import Candidate
from gpengine.fitting.periods import strongest_cycles
from gpengine.gp.recipe import NO_RESPONSE, PLANE
from gpengine.kernels import RBF, Matern32, Matern52, Periodic
from gpengine.kernels.base import Expression, Sum
from gpengine.kernels.parser import LONGEST, parse
from gpengine.selection.space import DEFAULT_KERNEL, MOST_OWN_LEVELS, Changes, Space
from gpengine.transforms.inputs import evening_offset

Move = Callable[[Space, Candidate], Iterator[Changes]]
"""Gives rival changes, of which the search keeps at most one."""

OTHER_KERNEL: Changes = {"alike_lengths": False, "placed": ()}
"""Drops what only suits one stationary kernel over all the columns."""

MOST_UNEVEN_COLUMNS = 3  # each adds two hyperparameters for every label column
MOST_ADDITIVE_COLUMNS = 8  # each adds a kernel to evaluate
FEWEST_FOR_CYCLE, FEWEST_CYCLES = 24, 2.5  # values and repeats; with fewer, a curve does as well
FALSE_CYCLE = 4  # in log odds: pure noise passes for a cycle about one time in e⁴, or 55
EVEN_ENOUGH = 0.5  # an evening offset; on bunched values a periodogram finds false peaks
NEARLY_STRAIGHT = log(2)  # a warp with an offset of two ranges hardly bends
CLEAR_BENDS = (2, 6)  # standard deviations from that: a likely bend, and an unmistakable one


def warp_everything(space: Space, candidate: Candidate) -> Iterator[Changes]:
    yield _warping(space, candidate, space.warpable)


def unwarp(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """Drop the warps that bend by under 2 standard deviations, and then those under 6."""
    optimum = candidate.optima["response"]
    slots, sds = optimum.gp.process.inputs.warp_slots, np.linalg.norm(optimum.root, axis=1)
    slot_of = {name: slots[space.data.numeric[name]] for name in space.warpable}
    bends = {n: (NEARLY_STRAIGHT - optimum.theta[s]) / sds[s] for n, s in slot_of.items() if s >= 0}
    for least in CLEAR_BENDS:
        yield _warping(space, candidate, [name for name, bend in bends.items() if bend > least])


def _warping(space: Space, candidate: Candidate, columns: list[str]) -> Changes:
    chosen = {name: "warp" if name in columns else "identity" for name in space.warpable}
    return {"input_transforms": candidate.recipe.input_transforms | chosen}


def uneven_departures(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """Departures of labs and factors that change along the inputs, or that don't."""
    if 0 < len(space.data.varying) <= MOST_UNEVEN_COLUMNS:
        uneven = space.with_levels(np.inf)
        placed = tuple(name for name in candidate.recipe.placed if name not in uneven)
        yield from ({"uneven": ()}, {"uneven": uneven, "placed": placed})


def level_departures(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """A size of departure for each level of a lab or factor."""
    yield {"per_level": space.with_levels(MOST_OWN_LEVELS)}


def smoothness(space: Space, candidate: Candidate) -> Iterator[Changes]:
    if space.options.kernel == "auto" and (space.data.varying or candidate.recipe.placed):
        yield from ({"kernel": kernel} for kernel in ("rbf", DEFAULT_KERNEL, "matern32"))


def plane(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """A flat response, which is often all that a few noisy rows can support."""
    if space.options.kernel == "auto" and space.data.varying:
        level = {"mean": "constant"} if space.options.mean == "auto" else {}
        flat = {"kernel": PLANE, **OTHER_KERNEL, **level}
        yield from (flat, flat | _warping(space, candidate, []))


def plane_of_a_trend(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """A plane, where there is a sign of one, or too little data to show any."""
    if candidate.recipe.has_linear_trend or len(space.data.replicates) <= FEW:
        yield from plane(space, candidate)


def no_response(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """The numeric columns don't matter, and whatever seems to follow them is noise."""
    if space.options.kernel == space.options.mean == "auto" and space.data.varying:
        level = {"kernel": NO_RESPONSE, "mean": "constant", "uneven": (), **OTHER_KERNEL}
        yield level | _warping(space, candidate, [])


def roughest(space: Space, candidate: Candidate) -> Iterator[Changes]:
    if space.options.kernel == "auto" and candidate.recipe.kernel == "matern32":
        yield {"kernel": "matern12"}


def trend(space: Space, candidate: Candidate) -> Iterator[Changes]:
    is_flat = space.options.kernel == "auto" and candidate.recipe.kernel in (PLANE, NO_RESPONSE)
    if space.options.mean == "auto" and space.data.varying and not is_flat:
        yield from ({"mean": mean} for mean in ("constant", "linear"))
        # Warps chosen under a level mean can hide a plane through the raw columns.
        yield {"mean": "linear", **_warping(space, candidate, [])}


def hill(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """A logistic trend along a dilution series. One with no other number gets whole curves."""
    dose, is_open = space.dataset.schema.dose, space.options.mean == "auto"
    if dose and dose.is_series and len(space.data.varying) > 1 and is_open:
        yield {"mean": "hill"}


def additive(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """A sum of one curve for each column."""
    suits = 1 < len(space.data.varying) <= MOST_ADDITIVE_COLUMNS and not space.is_thin
    if space.options.kernel == "auto" and suits:
        curves = Sum.of(*(Matern52(name) for name in space.data.varying))
        yield from _kernels([curves], {})


def interactions(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """A joint term, for what an additive kernel leaves."""
    if space.options.kernel == "auto" and candidate.recipe.kernel.startswith("matern52("):
        yield from _kernels([parse(candidate.recipe.kernel) + Matern52()], {})


def cycle(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """A trend and a cycle, along the column whose periodogram has the clearest peak."""
    data, peaks = candidate.data, {}
    y = data.replicates.total(data.observed.values) / np.bincount(data.replicates.of_row)
    for name, k in data.varying.items() if space.options.kernel == "auto" else ():
        x = data.replicates.conditions[:, k]
        is_even = (
            candidate.recipe.input_transforms[name] != "log" and evening_offset(x) > EVEN_ENOUGH
        )
        if len(np.unique(x)) >= FEWEST_FOR_CYCLE and is_even:
            frequencies, shares = strongest_cycles((x - x.min()) / np.ptp(x), y)
            # Among n frequencies of pure noise, the largest share is near 2 log(n) / n.
            by_chance = 2 * (log(len(x) * len(data.varying)) + FALSE_CYCLE) / len(x)
            if frequencies[0] >= FEWEST_CYCLES and shares[0] > by_chance:
                peaks[name] = shares[0]
    if peaks:
        name = max(peaks, key=peaks.__getitem__)
        straight = {"input_transforms": candidate.recipe.input_transforms | {name: "identity"}}
        yield from _kernels([RBF() + Periodic(name)], straight)


def wandering_cycle(space: Space, candidate: Candidate) -> Iterator[Changes]:
    """A short-range term beside a cycle, so that the trend need not bend to every bump."""
    terms = list(parse(candidate.recipe.kernel).terms())
    if space.options.kernel == "auto" and len(terms) == 2 and isinstance(terms[1], Periodic):
        trend, repeat = terms
        changing = repeat * RBF(*repeat.columns)
        yield from _kernels([trend + part + Matern32() for part in (repeat, changing)], {})


def _kernels(kernels: list[Expression], more: Changes) -> Iterator[Changes]:
    return (
        {"kernel": str(kernel), **OTHER_KERNEL, **more}
        for kernel in kernels
        if len(str(kernel)) <= LONGEST
    )


FIRST_MOVES: tuple[Move, ...] = (
    warp_everything,
    unwarp,
    trend,
    hill,
    uneven_departures,
    smoothness,
    roughest,
    additive,
    interactions,
    cycle,
    wandering_cycle,
    plane,
    no_response,
    level_departures,
)
SECOND_MOVES: tuple[Move, ...] = (trend, plane_of_a_trend)
"""Another output scale can straighten a curve, so these are tried again on it."""
