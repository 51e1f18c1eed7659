"""Results that take several columns: replicates side by side, or a mean with its error."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gpengine.errors import Choice, Notice
from gpengine.numerics import Mask
from gpengine.tables.ambiguities.draft import Draft, leave_out
from gpengine.tables.ambiguities.evidence import MOST_ROWS, Array, Variable, last_place
from gpengine.tables.ambiguities.findings import Finding, asked, taken
from gpengine.tables.cells import fold, listing, quote
from gpengine.tables.infer import headers
from gpengine.tables.infer.targets import row_listing
from gpengine.tables.table import Form
from gpengine.tables.values.measurements import read_measurements

MOST_REPLICATES = 24
FEWEST_MATCHES = 3  # different means; fewer could match by chance
MOSTLY = 0.7  # of the rows, since a mean may leave out a replicate that looked wrong
ALIKE = 0.3  # of the target's sd, within which another column's cells look like its replicates

_COUNT = re.compile(r"n|(?:n|no\.?|number)(?: of)?[ _]?rep(?:licate)?s?|rep(?:licate)?s")


def replicates_across(draft: Draft) -> Iterator[Finding]:
    """Find the columns that the target is the mean of, or that are headed as its replicates."""
    if draft.declared.results and draft.declared.results.replicates:
        yield from _summaries(draft)
    elif draft.target is None:
        yield from _by_header(draft)
    elif not draft.options.standard_error and draft.options.trials is None:
        numbers = _numbers(draft)
        yield from _by_mean(draft, numbers) or _unheaded(draft, numbers)


def _by_header(draft: Draft) -> Iterator[Finding]:
    target, stems = draft.options.target, dict[str, list[str]]()
    for name in draft.table.columns:
        if _is_free(draft, name) and (stem := headers.replicate_stem(name)) is not None:
            stems.setdefault(fold(stem), []).append(name)
    if len(own := stems.get(fold(target), [])) > 1:
        yield _stacked(own, f"They are headed as replicates of {quote(target)}")


def _by_mean(draft: Draft, numbers: dict[str, Array]) -> list[Finding]:
    target = draft.target or ""
    y, names = numbers[target], [name for name in numbers if name != target]
    known = ~np.isnan(y)
    if len(np.unique(y[known])) < FEWEST_MATCHES:
        return []
    groups = [names[a:b] for a in range(len(names)) for b in range(a + 2, len(names) + 1)]
    stems = [headers.replicate_stem(name) for name in names]
    groups += [
        [n for n, s in zip(names, stems, strict=True) if s == own] for own in {*stems} - {None}
    ]
    likely = [g for g in groups if 1 < len(g) <= MOST_REPLICATES and _may_average(y, numbers, g)]
    matched = [(g, _agree(y, _means(numbers, g), numbers, g)) for g in likely]
    matched = [
        (g, m) for g, m in matched if m[known].mean() >= MOSTLY and _are_measured(numbers, g)
    ]
    if not matched:
        return []
    # An earlier mean or a blank column beside the replicates would leave their mean as it is.
    group, matches = min(matched, key=lambda each: (-each[1].sum(), len(each[0]), each[0]))
    if not any(role and name not in group for name, role in draft.roles.items()):
        return []
    means_alone = Choice("Fit the means alone", {"ignore": group})
    if matches[known].all():
        return [_stacked(group, f"{quote(target)} is their mean", means_alone)]
    rows = draft.listed.rows[:MOST_ROWS][known & ~matches]
    message = (
        f"{quote(target)} is the mean of {listing([quote(name) for name in group])}, but not in "
        f"{row_listing(rows)}. Was a replicate left out there on purpose?"
    )
    stack = Choice("Fit every replicate", {"replicate_columns": group})
    return [asked(Notice("ambiguous_column", message, column=target), stack, means_alone)]


def _unheaded(draft: Draft, numbers: dict[str, Array]) -> list[Finding]:
    """Ask about like results after the target that have no header, as a merged one leaves them."""
    target, names = draft.target or "", list(draft.table.columns)
    y, group = Variable(numbers[target]), [target]
    for name in names[names.index(target) + 1 :]:
        gaps = Variable(np.abs(numbers.get(name, np.nan) - y.values)).known
        if not (name.startswith("Unnamed: ") and y.varies and len(gaps)):
            break
        if np.median(gaps) > ALIKE * max(y.known.std(), np.abs(y.known).mean()):
            break
        group.append(name)
    if len(group) == 1:
        return []
    message = f"The columns after {quote(target)} have no header. Are they its replicates?"
    stack = Choice("They are replicates", {"replicate_columns": group})
    rest = Choice("Leave them out", {"ignore": group[1:]})
    return [asked(Notice("ambiguous_column", message, column=group[1]), stack, rest)]


def _summaries(draft: Draft) -> Iterator[Finding]:
    """Leave out the columns that were worked out from the replicates, whatever they are called."""
    replicates, numbers = draft.result_columns, _numbers(draft)
    if not numbers.keys() >= set(replicates):
        return
    each = np.ma.masked_invalid([numbers[name] for name in replicates])
    mean, sd, count = each.mean(axis=0), each.std(axis=0, ddof=1), each.count(axis=0)
    summaries = [mean, each.sum(axis=0), each.std(axis=0), sd]
    summaries += [sd / np.ma.sqrt(count), sd / mean, 100 * sd / mean, sd**2]
    for name, values in numbers.items():
        if name in (draft.target, *replicates):
            continue
        known = ~np.isnan(values)
        is_count = _COUNT.fullmatch(fold(name)) and (values == count)[known].all()
        agreed = (_agree(values, s.filled(np.nan), numbers, replicates) for s in summaries)
        varies = len(np.unique(values[known])) >= FEWEST_MATCHES
        if is_count or (varies and any(m[known].mean() >= MOSTLY for m in agreed)):
            message = f"{quote(name)} is left out, because it is worked out from the replicates."
            yield taken(Notice("result_column", message, column=name), leave_out(name).fields)


def stated_errors(draft: Draft) -> Iterator[Finding]:
    """Weight the rows by a column headed as the target's SD or standard error."""
    results, target = draft.declared.results, draft.survey.target
    if results is None or target is None or results.replicates:
        return
    has_errors = results.standard_error or draft.measurements.numbers.errors is not None
    for name in draft.table.columns if has_errors else ():
        if _COUNT.fullmatch(fold(name)) and _is_free(draft, name):
            message = f"{quote(name)} is left out, because it counts the replicates of each mean."
            back = Choice(f"{quote(name)} is a setting: use it", {"numeric": [name]})
            yield taken(Notice("result_column", message, column=name), {"ignore": [name]}, back)
    if has_errors or not _takes_errors(draft):
        return
    names = list(draft.table.columns)
    found = [
        name
        for name, values in _numbers(draft).items()
        if name != target.column
        and headers.names_an_error(name, target.column)
        and _is_about(name, target.column, names)
        and np.nanmin(values) >= 0
        and not (Variable(values).looks_set and draft.roles.get(name) and _is_crossed(draft, name))
    ]
    if found:
        name = min(found, key=lambda name: "se" not in fold(name))  # an SEM allows for each row's n
        message = f"{quote(name)} is no input. It is taken as each result's error, to weight it by."
        equal = Choice("Weight the rows equally", {"ignore": found})
        yield taken(Notice("result_column", message, column=name), {"standard_error": name}, equal)


def _takes_errors(draft: Draft) -> bool:
    """Whether the request and the kind leave room for weights that nobody asked for."""
    given, target = dict(draft.options), draft.survey.target
    is_plain = given.get("likelihood", "auto") in ("auto", "gaussian")
    is_plain &= given.get("noise", "auto") in ("auto", "varying")
    return is_plain and target is not None and target.kind not in ("successes", "binary", "count")


def _is_about(name: str, target: str, names: list[str]) -> bool:
    """Whether an SD is the target's: it shares a word with it, or follows it."""
    at, own = names.index(name), names.index(target)
    follows = own < at and all(headers.names_a_statistic(n, target) for n in names[own + 1 : at])
    return follows or headers.share_a_word(name, target)


def _is_crossed(draft: Draft, name: str) -> bool:
    """Whether a column takes several values at the same other conditions, as a factor does."""
    others = [variable.values for variable in draft.others(name)]
    if name not in draft.inputs or not others:
        return name in draft.inputs
    rows = np.nan_to_num(np.column_stack([*others, draft.inputs[name].values]))
    return len(np.unique(rows, axis=0)) >= 2 * len(np.unique(rows[:, :-1], axis=0))


def _stacked(columns: Sequence[str], why: str, *ways_back: Choice) -> Finding:
    names = listing([quote(name) for name in columns])
    message = f"{names} are read as replicates, and each cell as one measurement. {why}."
    notice = Notice("replicates_stacked", message, column=columns[0])
    return taken(notice, {"replicate_columns": list(columns)}, *ways_back)


def _is_free(draft: Draft, name: str) -> bool:
    """Whether nothing has given the column a part yet."""
    declared = draft.declared
    own = (declared.id_column, declared.trials)
    return not (declared.claims(name) or name in (*declared.ignore, *own) or draft.holds(name))


def _numbers(draft: Draft) -> dict[str, Array]:
    """The first rows of the results and of each free column that has numbers, read as results."""
    table, found = draft.listed.table, {}
    for name, cells in table.columns.items():
        if name in (draft.target, *draft.result_columns) or _is_free(draft, name):
            form = table.forms.get(name, Form())._replace(is_result=True)
            values = read_measurements(cells[:MOST_ROWS], table.decimal_comma, name, form).values
            if name == draft.target or not np.isnan(values).all():
                found[name] = values
    return found


def _may_average(y: Array, numbers: dict[str, Array], group: Sequence[str]) -> bool:
    """A quick look at a few rows, since a wide table has thousands of groups to try."""
    rows = np.flatnonzero(~np.isnan(y))[:: max(len(y) // 4, 1)][:4].tolist()
    near = 0
    for row in rows:
        cells = [cell for name in group if (cell := numbers[name][row]) == cell]
        near += bool(cells) and abs(sum(cells) / len(cells) - y[row]) <= 0.05 * abs(y[row]) + 0.5
    return 2 * near >= len(rows)


def _means(numbers: dict[str, Array], group: Sequence[str]) -> Array:
    return np.ma.masked_invalid([numbers[name] for name in group]).mean(axis=0).filled(np.nan)


def _agree(shown: Array, exact: Array, numbers: dict[str, Array], group: Sequence[str]) -> Mask:
    """Where a column is a figure of the replicates, to within the digits that both were given."""
    cells = np.concatenate([numbers[name] for name in group])
    own, theirs = (last_place(Variable(values).distinct) for values in (shown, cells))
    slack = min(0.51 * (own + theirs), 0.1 * Variable(shown).known.std()) + 1e-9 * np.abs(shown)
    digits = 0.51 * 10 ** (np.floor(np.log10(np.abs(shown) + 1e-300)) - 2)  # or to three figures
    is_rounded = np.array([float(f"{value:.3g}") == value for value in shown.tolist()])
    return np.abs(shown - exact) <= np.maximum(slack, digits * is_rounded[~np.isnan(shown)].all())


def _are_measured(numbers: dict[str, Array], group: Sequence[str]) -> bool:
    """Whether the columns go together as replicates do, unlike the factors of a design."""
    if len({headers.replicate_stem(name) for name in group} - {None}) == 1:
        return True
    each = np.ma.masked_invalid([numbers[name] for name in group])
    return bool(each.var(axis=0, ddof=1).mean() < each.mean(axis=0).var())
