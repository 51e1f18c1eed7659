"""What a column's header suggests about it."""

import re
from collections.abc import Container
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal


def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LABS = _vocabulary(
    "lab labs laboratory site sites batch batches plate plates run runs experiment experiments "
    "exp expt operator operators donor donors lot lots rack tray reactor block platte plaque placa"
)
_IDS = _vocabulary("id ids identifier uuid guid barcode")
_POSITIONS = _vocabulary("well wells replicate replicates rep repeat")
_COUNTERS = _vocabulary(
    "index idx row sample specimen obs observation record serial entry "
    "mouse rat animal subject patient participant litter cage tank vial tube injection"
)
_ORDERS = _vocabulary("order sequence seq no nr counter std trial test")
_TREATMENTS = _vocabulary(
    "compound cpd cmpd drug treatment condition strain ligand catalyst solvent medium media "
    "genotype variant construct formulation recipe chemical molecule antibody protein gene guide "
    "sirna peptide enzyme species variety cultivar line material method group arm"
)
_NAMING = _vocabulary("id identifier no nr num number name code label barcode position")
_RATES = _vocabulary("per of")
_REMARKS = _vocabulary(
    "note notes comment comments remark remarks description errors bemerkung bemerkungen "
    "kommentar remarque remarques commentaire observaciones"
)
_TOTALS = _vocabulary("total totals trials tested ntotal ntrials exposed sown gesamt")
_COUNTED = _vocabulary(
    "n no num number of count counts cell cells seed seeds animals insects larvae eggs embryos "
    "fish flies worms mice rats plants individuals organisms subjects patients events colonies "
    "wells sperm exposed treated sown"
)
_UNITS = _vocabulary(
    "ml ul µl μl l mg ug µg μg ng g kg t ha mm um µm μm nm cm mol mmol umol µmol μmol nmol ppm ppb "
    "s sec min minutes h hr hours days weeks months years lb lbs oz cfu ev v mv kpa mpa bar au"
)
_MEASURES = _UNITS | _vocabulary(
    "per conc concentration dose volume vol time duration mass weight size area length mean avg "
    "protein rna dna pressure flow cost energy pct percent"
)
_QUANTITIES = _UNITS | _vocabulary(
    "absorbance abs absorption extinction od density fluorescence luminescence intensity rfu rlu "
    "conc concentration titer titre dose volume time duration mass weight wt biomass size area "
    "length width height depth diameter radius thickness pressure flow cost energy rate speed "
    "velocity viscosity conductivity turbidity voltage current potential overpotential amount "
    "signal force dcw ic ec ki kd absorbanz extinktion absorbancia gewicht poids peso"
)
_UNIT_IN_BRACKETS = re.compile(r"[(\[]\s*(?:[dmMNUJW]|IU|kJ|[^\W\d]+/[^\W\d]{2,})\s*[)\]]")
_CONDITIONS = _vocabulary("temp temperature time dose conc concentration ph")
_DOSES = _vocabulary("dose doses dosage dosis conc concn concentration konz konzentration")
_CONCENTRATION = re.compile(
    r"(?:^|[\s_(\[])(?:[pnuµμm]M|ppm|ppb|[pnuµμm]?g ?/ ?(?:[muµμd]?[lL]|kg))\b"
)
_METHODS = _vocabulary("hplc uplc nmr gc lc ms lcms uv isolated rep a b c")
_SETTINGS = _vocabulary("t x day week month year age hour minute cycle passage generation step ph")
_DURATIONS = _vocabulary(
    "elapsed duration kinetic incubation exposure residence hold h hr hours dauer durée"
)
_TIMES = _vocabulary("time times timepoint t age day days min minutes zeit temps tiempo")
_SHARES = _vocabulary("fraction frac share proportion prop probability")
_SIGNED = _vocabulary(
    "temp temperature delta change diff difference shift log ln logit logp logd lfc z zeta "
    "potential voltage charge energy enthalpy bias error offset deviation angle "
    "acceleration slope gain correlation latitude longitude"
)
_READOUTS = _vocabulary(
    "yield conversion purity impurity selectivity viability survival mortality inhibition titer "
    "titre absorbance od fluorescence luminescence rlu rfu signal response readout turnover ton "
    "tof ee recovery efficiency pdi zeta live dead alive viable survivors deaths rank ranking hit "
    "ausbeute umsatz reinheit rendement rendimiento"
)
_BEFOREHAND = _vocabulary(
    "initial init start starting baseline base pre before seed seeding inoculum target set "
    "setpoint nominal feed input induction reagent substrate"
)
_GENERIC = _vocabulary("col column var variable feature feat field unnamed value input param")
_AVERAGES = _vocabulary("mean average avg median")
_PERCENTS = _vocabulary(
    "pct percent percentage perc viability survival mortality yield purity recovery efficiency "
    "inhibition conversion germination confluence confluency selectivity conv ausbeute umsatz "
    "rendement rendimiento"
)
_FAULTS = _vocabulary(
    "error errors err warning warnings flag flags flagged fail failed outlier exclude excluded "
    "omit omitted reject rejected invalid discard discarded contaminated masked excl fehler"
)
_CHECKS = _vocabulary(
    "qc qa pass passed valid validity ok include included use usable keep accept accepted gültig"
)
_QUALIFIERS = _vocabulary(
    "status result code message messages msg text note notes comment check control quality is "
    "has instrument analysis measurement sample data type reason run well plate assay test row"
)
_VERDICTS = _vocabulary("status error errors err qc")
_SPREADS = _vocabulary(
    "sd se sem std stdev stddev stderr dev deviation variance error err cv rsd uncertainty ci "
    "stabw standardabweichung standardabw ecart écart desv iqr"
)
_ERRORS = _SPREADS - {"variance", "cv", "rsd", "iqr", "ci"}
_REPLICATE = re.compile(
    r"(?P<before>.*?)(?:(?:^|[ _.\-(]+)(?:rep(?:licate?|eat|likat)?|r|n|trial|#)[ _.#]*"
    r"(?:\d\d?|(?<=[ _])[a-h])\)?|[ _.\-]*#?(?<!\d)\d\d?)(?P<after> ?[(\[].*[)\]])?",
    re.IGNORECASE,
)
_FORECAST = re.compile(
    r"(.*?)(?:mean|variance|sd|median|lower|upper|q[01]\.\d+|q\de-\d+|p_at_least|p_zero|p_one"
    r"|p_pass|expected_improvement|candidate|warnings|errors|model)"
)


@lru_cache(maxsize=1024)
def _words(header: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", header[:200]).replace("/", " per ")
    spaced = re.sub(r"(?<=\b[^\W\d])\.(?=[^\W\d]\b)", "", spaced)  # s.d. and O.D.
    return tuple(re.findall(r"[^\W\d_]+", spaced.lower()))


def _subject(header: str) -> tuple[str, ...]:
    """The words that say what is named: `Plate no.` names a plate."""
    words = _words(re.sub(r"[(\[].*", "", header[:200]))
    while len(words) > 1 and words[-1] in _NAMING:
        words = words[:-1]
    return words


def _names_one_of(header: str, vocabulary: frozenset[str]) -> bool:
    """Whether the last word of the subject is listed, so that `batch_size` is no batch."""
    words = _subject(header)
    counts = not _RATES.isdisjoint(words) or words[:1] in (("n",), ("num",), ("total",))
    return bool(words) and words[-1] in vocabulary and not counts


def names_a_lab(header: str) -> bool:
    return _names_one_of(header, _LABS)


def names_an_id(header: str) -> bool:
    if header.startswith("Unnamed: ") or header in ("#", "No.", "Nr.", "N°", "Nº"):
        return True
    ends_in_id = _words(header)[-1:] in (("id",), ("identifier",), ("barcode",))
    return ends_in_id or _names_one_of(header, _IDS) or _words(header) == ("index",)


def names_a_position(header: str) -> bool:
    """Whether it names a well or a replicate, whose numbers start again and again."""
    is_one_replicate = re.search(r"\d", header[:200]) is not None  # like `signal rep 1`
    return _names_one_of(header, _POSITIONS) and not is_one_replicate


def names_a_treatment(header: str) -> bool:
    return header.startswith("Unnamed: ") or _names_one_of(header, _TREATMENTS)


def names_an_order(header: str) -> bool:
    return not _ORDERS.isdisjoint(_words(header)[-1:])


def names_a_counter(header: str) -> bool:
    """Whether it is like `sample` or `row`: an id if it holds numbers, and else maybe a factor."""
    words = _subject(header)
    has_unit = "(" in header or "[" in header
    return len(words) == 1 and words[0] in _COUNTERS and not has_unit


def names_a_date(header: str) -> bool:
    return not {"date", "datetime", "timestamp"}.isdisjoint(_words(header))


def names_a_time(header: str) -> bool:
    """Whether it names a time of any sort: a point, a span or an age."""
    return names_a_duration(header) or not _TIMES.isdisjoint(_subject(header))


def share_a_word(one: str, other: str) -> bool:
    return bool(set(_words(one)) & set(_words(other)) - _UNITS - _AVERAGES)


def names_a_duration(header: str) -> bool:
    return not _DURATIONS.isdisjoint(_subject(header))


def names_remarks(header: str) -> bool:
    return _names_one_of(header, _REMARKS)


def names_a_total(header: str) -> bool:
    words = _words(header)
    if "%" in header or not _MEASURES.isdisjoint(words):
        return False
    return header.lower() == "n" or not _TOTALS.isdisjoint(words)


def may_count(header: str, target: str) -> bool:
    """Whether nothing in the header speaks against a number of trials."""
    words = _words(header)
    is_other = names_a_quantity(header) or suggests_a_sign(header) or names_a_readout(header)
    is_other |= names_a_condition(header)
    return not (is_other or are_siblings(header, target)) and _MEASURES.isdisjoint(words)


def names_only_a_total(header: str, target: str) -> bool:
    """Whether it is like `Total count`, or `total_cysts` by `open_cysts`, not `total_lipid`."""
    return set(_words(header)) <= _TOTALS | _COUNTED | set(_words(target))


def quality_sense(header: str) -> Literal["fault", "code", "check", "status", "subject"] | None:
    """Whether a column reports faults, in words or codes, or checks, where yes is good.

    `subject` is the status of something that the study may be about, like a heart.
    """
    words = set(_words(header))
    if not words <= _FAULTS | _CHECKS | _QUALIFIERS:  # so not `treated_flag`
        if _names_one_of(header, _VERDICTS):
            return "subject" if _subject(header)[-1] == "status" else "status"
        return None
    if words & _FAULTS and not {"pass", "fail"} <= words:
        return "code" if words & {"code", "flag", "flags"} else "fault"
    if words & _CHECKS:
        return "check"
    return "status" if words & {"status", "quality"} else None


def names_a_temperature(header: str) -> bool:
    spelt_out = any(re.match(r"temp(?:[cfk]?$|[eé]r)", word) for word in _words(header))
    return spelt_out or bool(re.search(r"° ?[CFK]|^T(?:$|[ _]?\(?[CK]\b)", header[:200]))


def names_a_condition(header: str) -> bool:
    """Whether it is a plain `dose` or `temp (°C)`, and not `final pH` or `product conc`."""
    words = set(_subject(header)) - _UNITS - {"c", "k"}
    return bool(words) and words <= _CONDITIONS


def names_a_dose(header: str, unit: str | None) -> bool:
    is_dosed = _CONCENTRATION.search(f"{header[:200]} {unit or ''}") is not None
    return (is_dosed or not _DOSES.isdisjoint(_words(header))) and not suggests_a_sign(header)


def names_no_dose(header: str, unit: str | None) -> bool:
    """Whether it names a time or a setting, whose values may rise by factors too."""
    words = {*_words(header), *_words(unit or "")} - {"x"}
    others = _SETTINGS | _TIMES | _DURATIONS | {"s", "sec", "weeks", "months", "years", "cycles"}
    return not others.isdisjoint(words) or suggests_a_sign(header)


def names_a_setting(header: str) -> bool:
    return names_a_temperature(header) or not _SETTINGS.isdisjoint(_words(header))


def are_alike(one: str, other: str) -> bool:
    """Whether two headers may name one column, as `Temp (C)` and `temperature` do."""
    a, b = (
        [w for w in _subject(each) if w not in _UNITS | {"c", "f", "k"}] for each in (one, other)
    )
    if _numbers_in(one) - _numbers_in(other) and _numbers_in(other):
        return False
    if names_a_temperature(one) and names_a_temperature(other):
        return True
    if not a or not b:
        return False
    pairs = zip(a, b, strict=False)
    shortened = all(x.startswith(y) or y.startswith(x) for x, y in pairs)
    qualified = a[-1] == b[-1] and 1 in (len(a), len(b))
    return shortened or qualified or SequenceMatcher(None, "".join(a), "".join(b)).ratio() > 0.8


def names_a_form_of(header: str, other: str) -> bool:
    """Whether one header restates the other, as `log(dose+1)` does `dose`, or `T_K` `temp`."""
    words = set(_words(header))
    is_log = bool(words & {"log", "ln", "lg"} and words & set(_subject(other)))
    return is_log or (names_a_temperature(header) and names_a_temperature(other))


def _numbers_in(header: str) -> set[str]:
    return set(re.findall(r"\d+", header[:200]))


def names_a_statistic(header: str, target: str) -> bool:
    """Whether it names a spread of anything, or a mean of the target."""
    words = [word for word in _subject(header) if word not in _UNITS | {"pct", "percent"}]
    if "±" in header or "+/-" in header:
        return True
    if not words or re.match(r"Se\b|Se_", header):  # selenium
        return False
    if set(words) & _AVERAGES and set(words) - _AVERAGES <= set(_words(target)):
        return True
    return words[-1] in _SPREADS or words[0] in _SPREADS - {"std", "dev", "error", "err"}


def names_an_error(header: str, target: str) -> bool:
    """Whether it names the target's own SD or standard error, and not a CV or another's SD."""
    words, own = set(_words(header)), set(_words(target))
    is_relative = has_percent_sign(header) and not suggests_a_percent(target) and "%" not in target
    rest = words - _ERRORS - _UNITS - own - {"standard", "of", "the", "mean", "st", "type", "per"}
    is_spread = names_a_statistic(header, target) and bool(words & _ERRORS or not words)
    return is_spread and not (rest or is_relative)


def replicate_stem(header: str) -> str | None:
    """What a header like `OD rep 2`, `OD_2` or `Rep 2` names a replicate of, which may be ""."""
    match = _REPLICATE.fullmatch(header[:200].strip())
    return match and " ".join(f"{match['before']} {match['after'] or ''}".split())


def names_a_readout(header: str) -> bool:
    words = _words(header)
    is_of_one = _subject(header)[-1:] in (("time",), ("volume",))  # like `recovery time`
    return not (_READOUTS.isdisjoint(words) or is_of_one or names_a_baseline(header))


def names_a_baseline(header: str) -> bool:
    """Whether it names something known before the run, like `initial_od` or `weight_day0`."""
    at_zero = re.search(r"(?<![\d.])0(?![\d.])", header[:200]) is not None
    return at_zero or not _BEFOREHAND.isdisjoint(_words(header))


def are_siblings(one: str, other: str) -> bool:
    """Whether two headers differ only in a number, as 24 h and 48 h do, or as replicates do."""

    def stem(header: str) -> list[str]:
        return [word for word in _words(header) if word not in _POSITIONS | _AVERAGES]

    words = stem(one)
    telling = (len("".join(words)) > 1 or words in (["h"], ["d"])) and not set(words) <= _GENERIC
    only_replicates = not words and _names_one_of(one, _POSITIONS)
    return (only_replicates or (telling and words == stem(other))) and bool(re.search(r"\d", one))


def names_a_forecast(header: str, beside: Container[str]) -> bool:
    """Whether a column is one of those that a reply adds to a table, under any prefix."""
    match = _FORECAST.fullmatch(header[:200])
    if match is None or any(match[1] + name not in beside for name in ("median", "lower", "upper")):
        return False
    starts = (match[1][:k] for k in range(len(match[1]) + 1))  # a target's name may follow it
    return any(start + name in beside for start in starts for name in ("variance", "warnings"))


def suggests_a_percent(header: str) -> bool:
    """Whether it is like `yield`, and not `yield_mg` or `yield strength (MPa)`."""
    words = _words(header)
    if not {"pct", "percent", "percentage", "perc"}.isdisjoint(words):
        return True
    subject = _subject(re.sub(r"[ _]of[ _].*", "", _untimed(header)))
    named = [word for word in subject if word not in _METHODS]
    return not _PERCENTS.isdisjoint(named[-1:]) and not names_a_quantity(header)


def names_a_share(header: str) -> bool:
    return suggests_a_percent(header) or "%" in header or not _SHARES.isdisjoint(_words(header))


def has_percent_sign(header: str) -> bool:
    """Whether the quantity itself is in percent, unlike that of `IC50 in 1% DMSO`."""
    return "%" in re.sub(r"\d ?% ?[^\W\d]", "", header[:200])


def names_a_quantity(header: str) -> bool:
    """Whether it names something with a size, like an absorbance or a weight, and not a share."""
    words = _words(_untimed(header))
    if not _SHARES.isdisjoint(words):
        return False
    if _UNIT_IN_BRACKETS.search(header[:200]) or "zone" in words:
        return True
    if not _PERCENTS.isdisjoint(words) and _UNITS.isdisjoint(words):
        return False
    named = words if len(words) > 1 else [word for word in words if len(word) > 1]
    return not _QUANTITIES.isdisjoint(named) or bool(re.fullmatch(r"(?:A|E|DO)_? ?\d{3}", header))


def _untimed(header: str) -> str:
    """The header without a time point, since the unit in `viability at 48 h` is the time's."""
    return re.sub(r"(?:at|after)?[ _]?\d+ ?(?:h|hr|hours|d|days|min|s)(?![a-z])", "", header[:200])


def suggests_a_sign(header: str) -> bool:
    """Whether the quantity can be negative, as a temperature or a change can."""
    words = _words(re.sub(r"(?i)fold[ _-]?change", "", header[:200]))
    return "Δ" in header or "°" in header or not _SIGNED.isdisjoint(words)
