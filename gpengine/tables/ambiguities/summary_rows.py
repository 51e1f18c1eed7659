"""Rows that sum up other rows: totals, means and standard deviations.

Arithmetic shows them, whatever they are called. A match counts for as much as it is unlikely.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Choice
from gpengine.tables.ambiguities.draft import Draft, at_first
from gpengine.tables.ambiguities.evidence import Array, Variable, last_place
from gpengine.tables.ambiguities.findings import Finding, asked, taken
from gpengine.tables.cells import fold
from gpengine.tables.infer.selection import Selection
from gpengine.tables.values.column import Column

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Statistic = Callable[[Array], float]

CLOSING_ROWS = 8
MOST_MARKERS = 200
FEWEST_UNNAMED = 4
"""Among fewer round numbers, one is often the sum or the mean of the others."""
BY_CHANCE = 0.05
"""For one row that stands out in another way too."""
SURELY = 1e-4

_SUMMARY = re.compile(
    r"(?:(?:grand|sub|overall)[- ]?)?totals?|sum|means?|averages?|avg|median|min|max|minimum|"
    r"maximum|sd|s\.d|stdevp?|std|std\.? ?dev|standard (?:deviation|error)|sem|%? ?(?:cv|rsd) ?%?|"
    r"(?:zwischen)?summe|gesamt|(?:gesamt)?ergebnis|mittelwert|mw|stabw|somme|moyenne|m[ée]diane|"
    r"[ée]cart-type|suma|promedio|totale|итого|.*(?:[合小总]計|[合小总]计|平均)"
)
_CENTRE = re.compile(r"cent(?:re|er)|zentr|mid")
_NEVER_A_LEVEL = re.compile(r"(?:grand|sub)[- ]?totals?|sum|means?|avg|stdevp?")


def _sd(values: Array) -> float:
    return float(values.std(ddof=1))


CENTRAL: Sequence[Statistic] = (np.sum, np.mean)
ALL: Sequence[Statistic] = (
    *CENTRAL,
    _sd,
    np.std,
    np.median,
    np.min,
    np.max,
    len,
    lambda values: _sd(values) ** 2,
    lambda values: _sd(values) / len(values) ** 0.5,
    lambda values: _sd(values) / (values.mean() or np.nan),
    lambda values: 100 * _sd(values) / (values.mean() or np.nan),
)


def summary_rows(draft: Draft) -> Iterator[Finding]:
    if draft.target is None or draft.table.n_rows < 3:
        return
    whole = Selection.of(draft.table)
    sheet, undecided = _Sheet(draft, draft.target), draft.open_rows(whole)
    sheet.find_subtotals()
    sheet.find_closing_rows()
    if (where := sheet.sure & undecided).any():
        rows = whole.rows[where]
        message = f"Left out, as a total, a mean or the like of other rows: {whole.named(rows)}."
        notice = whole.notice("summary_row", message, where, draft.target)
        yield taken(notice, {"exclude_rows": rows.tolist()}, _use(rows))
    if (where := sheet.doubtful & ~sheet.sure & undecided).any():
        rows = whole.rows[where]
        message = (
            f"These look like a total or a mean of other rows: {whole.named(rows)}. "
            "Are they results of their own?"
        )
        yield asked(
            at_first(whole, where, "ambiguous_rows", message, draft.target),
            Choice("They sum up other rows", {"exclude_rows": rows.tolist()}),
            _use(rows),
        )


def _use(rows: NDArray[np.int64]) -> Choice:
    return Choice("They are results", {"include_rows": rows.tolist()})


class _Sheet:
    """The search for summaries, over all the rows, since a total covers those left out too."""

    def __init__(self, draft: Draft, target: str) -> None:
        self.y = Variable(draft.column(draft.table, target).numbers.values)
        self.columns = [
            draft.column(draft.table, name) for name in draft.table.columns if name != target
        ]
        self.numeric = [c for c in self.columns if draft.roles.get(c.name) == "numeric"]
        self.inputs = [c for c in self.columns if draft.roles.get(c.name)]
        self.worded = [c for c in self.columns if c.numbers.status.any()]
        self.sure = np.zeros(draft.table.n_rows, np.bool_)
        self.called, self.doubtful = self.sure.copy(), self.sure.copy()
        self.ordinary = self.sure.copy()
        """Rows whose name is that of a level or a centre point. One alone shows nothing."""
        for column in self.worded:
            self._read_words(column)

    def _read_words(self, column: Column) -> None:
        """Mark the rows that are called a total or a mean, unless that is a common level."""
        codes = column.labels.codes
        counts = np.bincount(codes[codes >= 0])
        for code, label in enumerate(column.labels.levels):
            if _CENTRE.match(fold(label)):
                self.ordinary |= codes == code
            if len(label.split()) > 3 or not (word := _summary_word(label)):
                continue
            rows = codes == code
            self.called |= rows
            rare = counts[code] == 1 or 2 * counts[code] <= np.median(counts)
            is_bare = word == fold(label).strip(":.")  # unlike the cell line SUM 149
            closing = rare and is_bare and rows[-CLOSING_ROWS:].sum() == counts[code]
            if closing or ((rare or is_bare) and _NEVER_A_LEVEL.fullmatch(word)):
                self.doubtful |= rows
            elif not rare:
                self.ordinary |= rows

    def find_subtotals(self) -> None:
        """Mark the rows that share a word or a blank, and each sum up a block of their own."""
        for rows, is_a_level in self._markers():
            if self.sure[rows].all() or np.isnan(self.y.values[rows]).all():
                continue
            tried = (ALL, BY_CHANCE) if self.called[rows].all() else (CENTRAL, SURELY)
            for blocks in self._blockings(rows, is_a_level):
                if matched := self._matches(rows, blocks, *tried):
                    self.sure[list(matched)] = True
                    self._add_companions(matched)
                    break

    def find_closing_rows(self) -> None:
        """Mark rows that sum up the whole table: at either end, or where the table once ended."""
        count = len(self.sure)
        odd = np.flatnonzero(np.any([self.called, *self._oddities], axis=0))[-MOST_MARKERS:]
        closing = {*odd[odd > 1].tolist(), *range(max(2, count - CLOSING_ROWS), count)}
        for row in (*sorted(closing), 0):
            if self.sure[row] or self.ordinary[row]:
                continue
            block = self._results(np.arange(row) if row else np.arange(1, count))
            is_at_end = not 0 < row < count - CLOSING_ROWS
            for statistic in (ALL if self.called[row] else CENTRAL) if is_at_end else [np.sum]:
                if (chance := self._chance(self.y, row, block, statistic)) is not None:
                    self._judge(row, block, statistic, chance)
            if self.sure[row]:
                self._add_companions({row: block})
            elif self._is_stale_total(row, block):
                self.doubtful[row] = True

    def _is_stale_total(self, row: int, block: Rows) -> bool:
        """Whether a row is nearly the total, as when a result was corrected after it was typed."""
        if len(block) < 2 * FEWEST_UNNAMED or not (self.called[row] or self._stands_out(row)):
            return False
        cell, values = self.y.values[row], self.y.values[block]
        return bool(cell > 4 * values.max() and abs(cell - values.sum()) < 0.05 * cell)

    def _judge(self, row: int, block: Rows, statistic: Statistic, chance: float) -> None:
        unlikely = chance < BY_CHANCE
        if self.called[row]:
            self.sure[row] |= unlikely or self.doubtful[row]
            return
        if len(block) < FEWEST_UNNAMED:
            return
        inputs = [v for column in self.numeric if (v := Variable(column.numbers.values)).varies]
        agree = all(
            np.isnan(v.values[row])
            or any(self._chance(v, row, block, each) is not None for each in CENTRAL)
            for v in inputs
        )
        # A design's centre point has the mean of every input too.
        untested = agree and any(v.values[row] not in v.values[block] for v in inputs)
        below = range(row + 1, len(self.sure) if row else 0)
        at_end = all(
            self.called[k] or self._stands_out(k) or np.isnan(self.y.values[k]) for k in below
        )
        odd = self._stands_out(row) and (at_end or statistic is np.sum)
        if not odd and len(inputs) > 1 and all(len(v.at(block).distinct) == 2 for v in inputs):
            untested &= statistic is np.sum
        if unlikely and ((odd and agree) or (untested and statistic is np.sum)):
            self.sure[row] = True
        elif (unlikely and (odd or (untested and len(below) <= 2))) or (
            odd and untested and chance < 0.3
        ):
            self.doubtful[row] = True

    def _add_companions(self, blocks: dict[int, Rows]) -> None:
        """Mark the SDs or medians that stand under the means or totals."""
        starts, own = np.array(list(blocks)), list(blocks.values())
        for offset in range(1, min(CLOSING_ROWS, len(self.sure) - int(starts.max()))):
            rows = starts + offset
            if any(row in block for row, block in zip(rows, own, strict=True)):
                break  # The means stand above their blocks.
            odd = all(self.called[row] or self._stands_out(row) for row in rows)
            matched = self._matches(rows, own.__getitem__, ALL, 1.01 if odd else SURELY)
            if not matched:
                break
            self.sure[list(matched)] = True

    def _markers(self) -> Iterator[tuple[Rows, bool]]:
        """Sets of rows that may be subtotals, and whether each is a level of a factor."""
        for column in self.worded:
            codes, sharing = column.labels.codes, defaultdict(list)
            for code, label in enumerate(column.labels.levels):
                if not label[0].isdigit() or not label[-1].isdigit():
                    words = fold(label).split()
                    for word in {words[0], words[-1]}:
                        sharing[word].append(code)
            counts = np.bincount(codes + 2, minlength=2)
            sets = [own for own in (*sharing.values(), [-1]) if counts[np.add(own, 2)].sum() > 1]
            masks = [np.isin(codes, own) for own in sets[-MOST_MARKERS:]]
            lone, last = counts[codes + 2] == 1, np.append(np.diff(codes) != 0, True)
            for rows in map(np.flatnonzero, (*masks, lone, last)):
                if 1 < len(rows) <= len(codes) / 3 + 1:
                    yield rows, column in self.inputs and column not in self.numeric

    def _blockings(self, rows: Rows, is_a_level: bool) -> Iterator[Callable[[int], Rows]]:
        """Ways to find the block of the k-th row: just above it, or with the same conditions."""

        def above(k: int, skipped: int) -> Rows:
            return np.arange(int(rows[k - 1]) + 1 + skipped if k else 0, int(rows[k]))

        for skipped in range(4):  # The block before may end in further summaries.
            yield partial(above, skipped=skipped)
        # A factor's middle level can be the mean of its others.
        if self.called[rows].all() or not is_a_level:
            yield lambda k: np.setdiff1d(self._same_conditions(int(rows[k])), rows)

    def _same_conditions(self, row: int) -> Rows:
        same = ~self.called
        for column in self.inputs:
            agree = same & (column.labels.codes == column.labels.codes[row])
            same = agree if agree.any() else same
        return np.flatnonzero(same)

    def _matches(
        self,
        rows: Rows,
        block_of: Callable[[int], Rows],
        statistics: Sequence[Statistic],
        by_chance: float,
    ) -> dict[int, Rows]:
        """Each row with its block, if one statistic gives nearly all of these rows."""
        for statistic in statistics:
            matched, chance = {}, 1.0
            for k, row in enumerate(rows.tolist()):
                block = self._results(block_of(k))
                own = self._chance(self.y, row, block, statistic)
                if own is not None:
                    matched[row], chance = block, chance * own
                elif k + 1 - len(matched) > (k > 1) + len(matched) // 10:
                    break
            else:
                if chance < by_chance:
                    return matched
        return {}

    def _results(self, rows: Rows) -> Rows:
        return rows[~(self.sure[rows] | self.doubtful[rows] | np.isnan(self.y.values[rows]))]

    @staticmethod
    def _chance(column: Variable, row: int, block: Rows, statistic: Statistic) -> float | None:
        """How often a result would match the statistic this well. None if it doesn't match."""
        values, cell = Variable(column.values[block]).known, column.values[row]
        if len(values) < 2 or np.isnan(cell):
            return None
        expected = float(statistic(values))
        if not abs(cell - expected) <= 1 + 1e-3 * abs(cell) + len(values) * 0.1:
            return None
        step = last_place(values[:200])
        slack = 0.51 * min(last_place(np.array([cell])), 10 * step or 1) + 1e-9 * abs(cell)
        if step < 1:  # The sheet may have had more digits than the file.
            slack += 0.5 * step * (len(values) ** 0.5 if statistic is np.sum else 0.5)
        if abs(cell - expected) > slack:
            return None
        usual = max(_sd(values), abs(expected - float(values.mean())))
        # Results that are all multiples of 5 match five times as often.
        grain = (
            step * np.gcd.reduce(np.rint(values[:200] / step).clip(-1e18, 1e18).astype(np.int64))
            if step
            else 0
        )
        window = max(slack, grain / 2)
        return window / usual if usual > window else 1.0

    def _stands_out(self, row: int) -> bool:
        """Whether its name is unlike any other, or it lacks what the other rows have."""
        return any(bool(odd[row]) for odd in self._oddities)

    @cached_property
    def _oddities(self) -> list[Mask]:
        found = []
        for column in self.worded:
            codes = column.labels.codes
            shapes = [re.sub(r"[\d.,]+", "0", label[:80]) for label in column.labels.levels]
            shape = np.unique([*shapes, "", ""], return_inverse=True)[1][codes]
            counts = np.bincount(shape)[shape]
            rare = (counts == 1) | ((codes < 0) & (counts <= CLOSING_ROWS))
            if rare.sum() <= min(CLOSING_ROWS, len(codes) / 2):
                found.append(rare)
        return found


def _summary_word(label: str) -> str | None:
    text = fold(label).strip(":. ")
    words = text.split() or [""]
    return next((each for each in (text, words[0], words[-1]) if _SUMMARY.fullmatch(each)), None)
