"""The names of units that are understood.

Pint reads almost any short word as a prefix and a unit: `pH` is picohenry, `ppt` picopint and
`Min` megainch. So an abbreviation counts only if it is listed here. Pint's full names all count.
"""

import re
from functools import cache
from typing import Any

_PREFIXES = {
    "a": "atto",
    "f": "femto",
    "p": "pico",
    "n": "nano",
    "u": "micro",
    "μ": "micro",
    "m": "milli",
    "c": "centi",
    "d": "deci",
    "h": "hecto",
    "k": "kilo",
    "M": "mega",
    "G": "giga",
    "T": "tera",
}

# Each unit's symbols, and the prefixes that they take.
_SYMBOLS = {
    "second": ("s sec", "fpnum"),
    "minute": ("min", ""),
    "hour": ("h hr", ""),
    "day": ("d", ""),
    "week": ("wk", ""),
    "year": ("yr", ""),
    "meter": ("m", "fpnumcdk"),
    "angstrom": ("Å", ""),
    "inch": ("in inches", ""),
    "foot": ("ft feet", ""),
    "yard": ("yd", ""),
    "mile": ("mi", ""),
    "hectare": ("ha", ""),
    "liter": ("L l", "fpnumcdhk"),
    "cubic_centimeter": ("cc", ""),
    "gram": ("g", "fpnumck"),
    "metric_ton": ("t tonne", ""),
    "pound": ("lb", ""),
    "ounce": ("oz", ""),
    "mole": ("mol mole Mol", "afpnumck"),
    "molar": ("M", "afpnum"),
    "dalton": ("Da amu", "kM"),
    "kelvin": ("K degK", "um"),
    "degree_Celsius": ("degC celsius", ""),
    "degree_Fahrenheit": ("degF fahrenheit", ""),
    "degree_Rankine": ("degR", ""),
    "delta_degree_Celsius": ("delta_degC", ""),
    "delta_degree_Fahrenheit": ("delta_degF", ""),
    "pascal": ("Pa", "umhkMG"),
    "bar": ("bar", "umk"),
    "torr": ("torr Torr", "m"),
    "standard_atmosphere": ("atm atmosphere", ""),
    "millimeter_Hg": ("mmHg", ""),
    "inch_Hg": ("inHg", ""),
    "pound_force_per_square_inch": ("psi", "k"),
    "kip_per_square_inch": ("ksi", ""),
    "newton": ("N", "pnumckM"),
    "dyne": ("dyn", ""),
    "force_gram": ("gf", "k"),
    "force_pound": ("lbf", ""),
    "joule": ("J", "pnumkMG"),
    "calorie": ("cal", "uk"),
    "electron_volt": ("eV", "mkMG"),
    "watt_hour": ("Wh", "mkMG"),
    "british_thermal_unit": ("Btu BTU", ""),
    "watt": ("W", "pnumkMG"),
    "horsepower": ("hp", ""),
    "volt": ("V", "numkM"),
    "ampere": ("A", "fpnumk"),
    "ampere_hour": ("Ah", "um"),
    "coulomb": ("C", "pnum"),
    "farad": ("F", "fpnum"),
    "henry": ("H", "num"),
    "ohm": ("Ω ohm Ohm", "umkMG"),
    "siemens": ("S", "pnumd"),
    "tesla": ("T", "num"),
    "oersted": ("Oe", "k"),
    "poise": ("P", "mc"),
    "stokes": ("St", "c"),
    "lux": ("lx lux", "k"),
    "lumen": ("lm", ""),
    "candela": ("cd", "m"),
    "gray": ("Gy", "umck"),
    "sievert": ("Sv", "um"),
    "becquerel": ("Bq", "mkMG"),
    "curie": ("Ci", "pnum"),
    "byte": ("B", "kMGT"),
    "pixel": ("px", ""),
    "mile_per_hour": ("mph", ""),
    "kilometer_per_hour": ("kph", ""),
    "standard_liter_per_minute": ("slpm", ""),
    "liter_per_square_meter_hour": ("LMH", ""),
    "hertz": ("Hz", "mkMGT"),
    "revolutions_per_minute": ("rpm RPM", "k"),
    "revolutions_per_second": ("rps RPS", ""),
    "turn": ("rev revolution rotation cycle", ""),
    "radian": ("rad", "um"),
    "degree": ("deg °", "m"),
    "arcminute": ("arcmin", ""),
    "arcsecond": ("arcsec", ""),
    "steradian": ("sr", ""),
    "standard_gravity": ("xg rcf RCF", ""),
    "katal": ("kat", "pnum"),
    "enzyme_unit": ("U unit", "umk"),
    "international_unit": ("IU", "umkM"),
    "absorbance_unit": ("AU", "m"),
    "optical_density": ("OD", "m"),
    "acidity": ("pH", ""),
    "base_pair": ("bp", "kMG"),
    "nucleotide": ("nt", ""),
    "colony_forming_unit": ("CFU cfu", ""),
    "plaque_forming_unit": ("PFU pfu", ""),
    "copy": ("copies", ""),
    "percent": ("% pct", ""),
    "permille": ("‰", ""),
    "ppm": ("ppm PPM", ""),
    "ppb": ("ppb PPB", ""),
    "decibel": ("dB", ""),
    "decibelmilliwatt": ("dBm", ""),
    "neper": ("Np", ""),
}

_ABBREVIATIONS = {
    start + symbol: (_PREFIXES.get(start, ""), unit)
    for unit, (symbols, prefixes) in _SYMBOLS.items()
    for symbol in symbols.split()
    for start in ("", *prefixes.replace("u", "uμ"))
} | {
    "mcg": ("micro", "gram"),
    "mcL": ("micro", "liter"),
    "mcl": ("micro", "liter"),
    "mcmol": ("micro", "mole"),
    "kb": ("kilo", "base_pair"),
    "Mb": ("mega", "base_pair"),
}

_WORDS = re.compile(
    "(sec|min|hr|wk|yr|lb|rev|rpm|cfu|pfu|mol|unit|revolution|rotation|cycle|tonne|atmosphere"
    "|celsius|fahrenheit|copies)s?"
)
"""Abbreviations that may come in any case, and in the plural, as full names may."""

PHRASES = {
    r"(?i)(?:°|\bdeg(?:rees?)?[ _]?) ?c(?:elsius|entigrade)?\b": "degC",
    r"(?i)(?:°|\bdeg(?:rees?)?[ _]?) ?f(?:ahrenheit)?\b": "degF",
    r"(?i)(?:°|\bdeg(?:rees?)?[ _]?) ?k(?:elvin)?\b": "K",
    r"% ?(\()?[wm]/v(?(1)\)|\b)": "mass_volume_percent",
    r"% ?(\()?(?:w/w|m/m|wt)(?(1)\)|\b)|\bwt\.? ?%": "mass_percent",
    r"% ?(\()?(?:v/v|vol)(?(1)\)|\b)|\bvol\.? ?%": "volume_percent",
    r"\bmole? ?%": "mole_percent",
    r"% ?RH\b": "humidity_percent",
    r"^[x×] ?g$": "xg",
    r"^r/min$": "rpm",
    r"\bmm Hg\b": "mmHg",
    r" per ": "/",
}
"""Names of several words, as patterns."""

_DEFINITIONS = """
cell = count
colony_forming_unit = count
plaque_forming_unit = count
copy = count
fraction = count
ppb = 1e-9
mass_percent = percent
volume_percent = percent
mole_percent = percent
humidity_percent = percent
mass_volume_percent = gram / deciliter
gram_per_mole = gram / mole
liter_per_square_meter_hour = liter / meter ** 2 / hour
international_unit = [potency]
optical_density = [optical_density]
absorbance = [light_absorbed]
acidity = [pH]
base_pair = [base_pairs]
nucleotide = [nucleotides]
"""
_AS_LABS_MEAN = {"dalton": "gram_per_mole", "absorbance_unit": "absorbance"}

_READINGS = {
    "C": "degC (Celsius) or coulomb",
    "F": "degF (Fahrenheit) or farad",
    "ppt": "permille (parts per thousand) or 1e-12 fraction (parts per trillion)",
    "mil": "mL, mm or 1e-3 inch",
    "gr": "g or grain",
    "G": "xg or gauss",
    "cps": "cP (centipoise) or counts/s",
    "RH": "%RH or fraction",
    "rads": "radian or cGy",
    "Cal": "cal or kcal",
    "mt": "tonne or meter",
    "ton": "tonne, US_ton or UK_ton",
    "gal": "US_liquid_gallon or imperial_gallon",
    "gallon": "US_liquid_gallon or imperial_gallon",
    "quart": "US_liquid_quart or imperial_quart",
    "pint": "US_pint or imperial_pint",
    "Mg": "mg or megagram",
    "ML": "mL or megaliter",
    "Ml": "mL or megaliter",
    "Nm": "nm, nM or N*m",
    "mPas": "mPa or mPa*s",
}

Sense = tuple[str, ...]
"""What a unit measures where its dimension doesn't say, from the general to the particular."""

TURNS = ("a count", "turns")
SENSES: dict[str, Sense] = {
    "count": ("a count",),
    "cell": ("a count", "cells"),
    "colony_forming_unit": ("a count", "colonies"),
    "plaque_forming_unit": ("a count", "plaques"),
    "copy": ("a count", "copies"),
    **dict.fromkeys(["becquerel", "curie"], ("a count", "decays")),
    **dict.fromkeys(["turn", "hertz", "revolutions_per_minute", "revolutions_per_second"], TURNS),
    **dict.fromkeys(["fraction", "percent", "permille", "ppm", "ppb"], ("a ratio",)),
    "mass_percent": ("a ratio", "[mass]"),
    "volume_percent": ("a ratio", "[length] ** 3"),
    "mole_percent": ("a ratio", "[substance]"),
    "humidity_percent": ("a ratio", "humidities"),
    "gray": ("absorbed dose",),
    "sievert": ("equivalent dose",),
    "delta_degree_Celsius": ("a difference",),
    "delta_degree_Fahrenheit": ("a difference",),
}


@cache
def registry() -> Any:
    import pint  # It takes a third of a second, and most tables have no units.

    units: Any = pint.UnitRegistry()
    for definition in _DEFINITIONS.strip().splitlines():
        units.define(definition)
    return units


def readings(name: str) -> str | None:
    """The ways to spell out a name that is used for several units."""
    if name in _READINGS or name in _ABBREVIATIONS:
        return _READINGS.get(name)
    return _READINGS.get(name.lower().removesuffix("s"))


def look_up(name: str) -> tuple[str, str] | None:
    """Pint's full names for the prefix and the unit."""
    word = _WORDS.fullmatch(name.lower())
    found = _ABBREVIATIONS.get(word[1] if word else name)
    found = found or _spelled_out(name) or _spelled_out(name.lower())
    if found is None and name.endswith(("mols", "moles", "secs")):
        found = _ABBREVIATIONS.get(name[:-1])
    return found and (found[0], _AS_LABS_MEAN.get(found[1], found[1]))


def _spelled_out(name: str) -> tuple[str, str] | None:
    name = name.replace("metre", "meter").replace("litre", "liter").replace("gramme", "gram")
    for prefix, unit, _ in registry().parse_unit_name(name):
        if name in (prefix + unit, f"{prefix}{unit}s") or ("_" in name and not prefix):
            return prefix, unit
    return None
