"""What a column's header suggests about it."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import Literal


def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LABS = _vocabulary(
    "lab labs laboratory site sites batch batches plate plates run runs experiment experiments "
    "exp expt operator operators donor donors lot lots"
)
_IDS = _vocabulary("id ids identifier uuid guid barcode well wells replicate replicates rep")
_COUNTERS = _vocabulary("index idx row sample specimen obs observation record serial entry")
_NAMING = _vocabulary("id identifier no nr num number name code label barcode position")
_RATES = _vocabulary("per of")
_REMARKS = _vocabulary("note notes comment comments remark remarks description errors")
_TOTALS = _vocabulary("total totals trials tested ntotal ntrials")
_MEASURES = _vocabulary(
    "per conc concentration dose volume vol time duration mass weight size area length mean avg "
    "protein rna dna pressure flow cost energy pct percent "
    "ml ul µl l mg ug µg ng g kg mm um µm nm s sec min minutes h hr hours days"
)
_PERCENTS = _vocabulary(
    "pct percent percentage perc viability survival mortality yield purity recovery efficiency "
    "inhibition conversion germination confluence confluency"
)
_FAULTS = _vocabulary("error errors err warning warnings flag flags flagged fail failed outlier")
_CHECKS = _vocabulary("qc qa pass passed valid")
_QUALIFIERS = _vocabulary(
    "status result code message messages msg text note notes comment check control quality ok is "
    "has instrument analysis measurement sample data type reason"
)
_VERDICTS = _vocabulary("status error errors err qc")
_SPREADS = _vocabulary("sd se sem std stdev stddev stderr cv rsd uncertainty")
_FORECAST = re.compile(
    r"(.*?)(?:mean|variance|sd|median|lower|upper|q[01]\.\d+|q\de-\d+|p_at_least|p_zero|p_one"
    r"|warnings|errors|model)"
)


@lru_cache(maxsize=1024)
def _words(header: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", header[:200]).replace("/", " per ")
    return tuple(re.findall(r"[^\W\d_]+", spaced.lower()))


def _subject(header: str) -> tuple[str, ...]:
    """The words that say what is named: `Plate no.` names a plate."""
    words = _words(re.sub(r"[(\[].*", "", header[:200]))
    while len(words) > 1 and words[-1] in _NAMING:
        words = words[:-1]
    return words


def _names_one_of(header: str, vocabulary: frozenset[str]) -> bool:
    """The last word decides, since `batch_size` and `cells_per_well` are measurements."""
    words = _subject(header)
    counts = not _RATES.isdisjoint(words) or words[:1] in (("n",), ("num",), ("total",))
    return bool(words) and words[-1] in vocabulary and not counts


def names_a_lab(header: str) -> bool:
    return _names_one_of(header, _LABS)


def names_an_id(header: str) -> bool:
    if header.startswith("Unnamed: ") or header in ("#", "No.", "Nr."):
        return True
    ends_in_id = _words(header)[-1:] in (("id",), ("identifier",), ("barcode",))
    return ends_in_id or _names_one_of(header, _IDS) or _words(header) == ("index",)


def names_a_counter(header: str) -> bool:
    """Like `sample` or `row`: an id if it holds numbers, but perhaps a factor if it holds names."""
    words = _subject(header)
    has_unit = "(" in header or "[" in header
    return len(words) == 1 and words[0] in _COUNTERS and not has_unit


def names_a_date(header: str) -> bool:
    return not {"date", "datetime", "timestamp"}.isdisjoint(_words(header))


def names_remarks(header: str) -> bool:
    return _names_one_of(header, _REMARKS)


def names_a_total(header: str) -> bool:
    words = _words(header)
    if "%" in header or not _MEASURES.isdisjoint(words):
        return False
    return header.lower() == "n" or not _TOTALS.isdisjoint(words)


def quality_sense(header: str) -> Literal["fault", "code", "check", "status"] | None:
    """Whether a column reports faults, in words or codes, or checks, where yes is good."""
    words = set(_words(header))
    if not words <= _FAULTS | _CHECKS | _QUALIFIERS:  # so not `treated_flag`
        return "status" if _names_one_of(header, _VERDICTS) else None
    if words & _FAULTS and not {"pass", "fail"} <= words:
        return "code" if words & {"code", "flag", "flags"} else "fault"
    if words & _CHECKS:
        return "check"
    return "status" if words & {"status", "quality"} else None


def suggests_qc(header: str) -> bool:
    """Whether a column seems to judge a measurement, or to give its spread."""
    words = _subject(header)
    is_deviation = words[-1:] in (("dev",), ("deviation",)) and words[0] in ("std", "standard")
    is_selenium = words == ("se",) and header.startswith("Se")
    is_spread = _names_one_of(header, _SPREADS) and not is_selenium
    return is_deviation or is_spread or quality_sense(header) is not None


def names_a_forecast(header: str, beside: Container[str]) -> bool:
    """Whether a column is one of those that a reply adds to a table, under any prefix."""
    match = _FORECAST.fullmatch(header[:200])
    return match is not None and all(
        match[1] + name in beside for name in ("median", "lower", "upper", "variance")
    )


def suggests_a_percent(header: str) -> bool:
    return not _PERCENTS.isdisjoint(_words(header))
