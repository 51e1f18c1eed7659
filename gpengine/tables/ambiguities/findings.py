"""What a table may mean besides what it says, and the one place that acts or asks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from gpengine.errors import Choice, Notice
from gpengine.tables.ambiguities.draft import Draft

MOST_ROUNDS = 4
"""Leaving out one column can uncover another, so a check that found something runs again."""

D = TypeVar("D", bound=Draft)


@dataclass(frozen=True)
class Finding:
    notice: Notice
    likeliest: Choice
    others: Sequence[Choice] = ()
    plain: bool = False
    """Whether the table shows that the likeliest reading is meant."""


def taken(notice: Notice, fields: dict[str, Any], *ways_back: Choice) -> Finding:
    """A finding that needs no question: these fields are taken, and a warning says so."""
    return Finding(notice, Choice("", fields), ways_back, plain=True)


def asked(notice: Notice, likeliest: Choice, *others: Choice) -> Finding:
    return Finding(notice, likeliest, others)


@dataclass(frozen=True)
class Settled(Generic[D]):
    draft: D
    """With every finding's likeliest reading, so that later ambiguities are found too."""
    findings: Sequence[Finding]

    @property
    def warnings(self) -> list[Notice]:
        return [replace(f.notice, choices=tuple(f.others)) for f in self.findings if f.plain]

    @property
    def questions(self) -> list[Notice]:
        return [
            replace(f.notice, choices=(f.likeliest, *f.others))
            for f in self.findings
            if not f.plain
        ]

    def rows_left_out(self, code: str) -> list[int]:
        found = (f for f in self.findings if f.plain and f.notice.code == code)
        return [row for finding in found for row in finding.likeliest.fields["exclude_rows"]]


def settle(
    draft: D, checks: Iterable[Callable[[D], Iterable[Finding]]], earlier: Iterable[Finding] = ()
) -> Settled[D]:
    """Run the checks in order. Each sees the table as the findings before it would have it."""
    findings = list(earlier)
    for check in checks:
        has_asked = False
        for _ in range(MOST_ROUNDS):
            found = [each for each in check(draft) if each not in findings]
            if not found:
                break
            # What follows from an answer that wasn't given is no fact to warn of.
            findings += [each for each in found if not (has_asked and each.plain)]
            has_asked |= not all(each.plain for each in found)
            draft = draft.reading([each.likeliest for each in found])
    return Settled(draft, findings)
