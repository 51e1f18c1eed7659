"""Results that take several columns: replicates side by side, or a mean with its error."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gpengine.errors import Choice, Notice
from gpengine.numerics import Mask
from gpengine.tables.ambiguities.draft import Draft, leave_out, use
from gpengine.tables.ambiguities.evidence import MOST_ROWS, Array, Variable, last_place
from gpengine.tables.ambiguities.findings import Finding, asked, taken
from gpengine.tables.cells import as_text, fold, listing, quote
from gpengine.tables.infer import headers
from gpengine.tables.infer.measurements import are_filled
from gpengine.tables.table import Form, match_columns
from gpengine.tables.values.labels import read_label
from gpengine.tables.values.meanings import as_meant
from gpengine.tables.values.measurements import read_measurements

MOST_REPLICATES = 24
FEWEST_MATCHES = 3  # different means; fewer could match by chance
MOSTLY = 0.7  # of the rows, since a mean may leave out a replicate that looked wrong
FEWEST_OFFSET, FAR_ABOVE = 6, 0.4  # rows, and a share of the higher column's size
ALIKE = 0.3  # of the target's sd, within which another column's cells look like its replicates

_COUNT = re.compile(r"n|(?:n|no\.?|number)(?: of)?[ _]?rep(?:licate)?s?|rep(?:licate)?s")


def replicates_across(draft: Draft) -> Iterator[Finding]:
    """Find the columns that the target is the mean of, or that are headed as its replicates."""
    if draft.declared.results and draft.declared.results.replicates:
        yield from _summaries(draft)
        yield from _numbering(draft)
        yield from _lone_means(draft)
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
        numbers = _numbers(draft)
        if numbers.keys() >= set(own) and _are_offset(numbers, own):
            last = {"rename": {own[-1]: target}, "ignore": own[:-1]}
            yield _not_alike(own, Choice(f"Fit {quote(own[-1])} alone", last))
        else:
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
    rows = np.flatnonzero(known)[:: max(len(y) // 4, 1)][:4]
    slack = 0.05 * np.abs(y[rows]) + min(0.5, 0.1 * y[known].std())
    tried = list(zip(rows.tolist(), y[rows].tolist(), slack.tolist(), strict=True))
    likely = [
        g for g in groups if 1 < len(g) <= MOST_REPLICATES and _may_average(tried, numbers, g)
    ]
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
    if _are_offset(numbers, group):
        return [_not_alike(group, means_alone, Choice("They are inputs", {"numeric": group}))]
    if matches[known].all():
        return [_stacked(group, f"{quote(target)} is their mean", means_alone)]
    rows = draft.listed.rows[:MOST_ROWS][known & ~matches]
    message = (
        f"{quote(target)} is the mean of {listing([quote(name) for name in group])}, but not in "
        f"{draft.listed.named(rows)}. Was a replicate left out there on purpose?"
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


def _numbering(draft: Draft) -> Iterator[Finding]:
    """Leave out a first row that only numbers the replicates, under a header that they share."""
    table, names = draft.table, draft.result_columns
    if 1 in draft.options.include_rows or draft.listed.rows[:1].tolist() != [1] or not names[1:]:
        return
    cells = [as_text(table.columns[name][0]).strip() for name in names]
    are_counted = cells == [str(k) for k in range(1, len(cells) + 1)]
    are_named = all(headers.replicate_stem(c) == "" and c[0].isalpha() for c in cells)
    rest = ((n, own[0]) for n, own in table.columns.items() if n not in (*names, draft.target))
    if are_named or (are_counted and all(read_label(cell) in ("", n) for n, cell in rest)):
        message = "The first row only numbers the replicates, and holds no result."
        notice = Notice("replicates_stacked", message, 1, table.line_of(0, None))
        yield taken(notice, {"exclude_rows": [1]}, Choice("It is data", {"include_rows": [1]}))


def _lone_means(draft: Draft) -> Iterator[Finding]:
    """Ask about rows that have a mean but none of its replicates, which would pass for untried."""
    source, listed = as_meant(draft.source, draft.options), draft.listed
    name = match_columns([draft.options.target], source.columns).get(draft.options.target)
    if name is None or name in draft.result_columns:
        return
    has_mean = are_filled(source, [name])[listed.rows - 1, 0]
    where = has_mean & ~are_filled(listed.table, draft.result_columns).any(axis=1)
    if where.any():
        rows = listed.rows[where]
        message = (
            f"{quote(name)} has a mean without its replicates in {listed.named(rows)}. Fill them "
            "in, or put the mean in the first one's column, where it counts as one measurement."
        )
        drop = Choice("Leave those rows out", {"exclude_rows": rows.tolist()})
        yield asked(listed.notice("missing_value", message, where), drop)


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
        yield taken(
            Notice("result_column", message, column=name),
            {"standard_error": name},
            equal,
            use(name, "numeric"),
        )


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
    if headers.names_a_forecast(name, draft.table.columns):
        return False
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


def _may_average(
    tried: Sequence[tuple[int, float, float]], numbers: dict[str, Array], group: Sequence[str]
) -> bool:
    """A quick look at a few rows, each with its mean and slack. A wide table has many groups."""
    near = 0
    for row, mean, slack in tried:
        cells = [cell for name in group if (cell := numbers[name][row]) == cell]
        near += bool(cells) and abs(sum(cells) / len(cells) - mean) <= slack
    return 2 * near >= len(tried)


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
    each = np.ma.masked_invalid([numbers[name] for name in group])
    if each.var(axis=0, ddof=1).mean() < each.mean(axis=0).var():
        return True
    return _share_a_stem(group) and not _are_a_design(each.filled(np.nan))


def _share_a_stem(group: Sequence[str]) -> bool:
    return len({headers.replicate_stem(name) for name in group} - {None}) == 1


def _are_a_design(columns: Array) -> bool:
    """Whether the columns take a few values each, in every pairing equally often."""
    counts = np.unique(np.nan_to_num(columns[:2]), axis=1, return_counts=True)[1]
    levels = [len(np.unique(own)) for own in columns[:2]]
    return len(counts) == levels[0] * levels[1] and counts.min() == counts.max()


def _are_offset(numbers: dict[str, Array], group: Sequence[str]) -> bool:
    """Whether one column is above another in every row, as with reads at two times.

    Replicates made on different days can be too, so under like headers it must be far above.
    """
    each = sorted((numbers[name] for name in group), key=lambda own: float(np.nanmean(own)))
    gaps = Variable(each[-1] - each[0]).known
    if len(gaps) < FEWEST_OFFSET or (gaps <= 0).any():
        return False
    is_far = np.median(gaps) > FAR_ABOVE * max(np.nanmedian(np.abs(each[-1])), np.nanstd(each[-1]))
    is_chance = len(group) ** 2 * 0.5 ** len(gaps) > 0.01
    return bool(is_far) or not (is_chance or _share_a_stem(group))


def _not_alike(group: Sequence[str], *others: Choice) -> Finding:
    message = (
        f"Are {listing([quote(name) for name in group])} replicates? One is above another in "
        "every row, as if they were read at different times or places."
    )
    stack = Choice("They are replicates", {"replicate_columns": list(group)})
    return asked(Notice("ambiguous_column", message, column=group[0]), *others, stack)
