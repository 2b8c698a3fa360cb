"""The names of currencies and units of measure."""

from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    """A unit of measure. Units with the same base are compared by size, so 0.5 g equals 500 mg."""

    symbol: str
    base: str
    size: Fraction
    """The number of base units in this unit."""

    @property
    def has_parts(self) -> bool:
        """Whether a smaller amount may follow this unit, as in "an hour and a half"."""
        return self.base in ("s", "in", "oz", "day", "week", "month", "year")


def _expand_plurals(names: str) -> list[str]:
    """Expand a list of unit names such as "gram*" to singular and plural: "gram", "grams"."""
    return [name.strip().replace("*", ending) for name in names.split(",") for ending in ("", "s")]


def _build_units(base: str, *rows: tuple[str, str]) -> dict[str, Unit]:
    """Return a lookup from each name of a unit, such as "mg" or "milligrams", to its `Unit`.

    Each row gives a unit's size in `base` units and its comma-separated names, symbol first.
    """
    return {
        name: Unit(_expand_plurals(names)[0], base, Fraction(size))
        for size, names in rows
        for name in _expand_plurals(names)
    }


CURRENCIES = {
    name: symbol
    for symbol, names in {
        "$": "$, dollar*, buck*",
        "US$": "usd, us $, us dollar*, u s dollar*, american dollar*",
        "€": "€, eur, euro*",
        "£": "£, gbp, pound*, quid, pound* sterling, british pound*",
        "¥": "¥, jpy, yen",
        "₹": "₹, inr, rs, rupee*",
        "R$": "r $, brl",
        "C$": "c $, ca $, cad, canadian dollar*",
        "A$": "au $, aud, australian dollar*",
        "NZ$": "nz $, nzd, new zealand dollar*",
        "CHF": "chf, franc*, swiss franc*",
        "MXN": "mxn, peso*, mexican peso*",
        "CNY": "cny, rmb, yuan",
    }.items()
    for name in _expand_plurals(names)
}
CENTS = {
    **dict.fromkeys(("cent", "cents", "¢"), ("$", "€")),
    **dict.fromkeys(("pence", "penny", "p"), ("£",)),
    **dict.fromkeys(("paise", "paisa"), ("₹",)),
    **dict.fromkeys(("euro cent", "euro cents"), ("€",)),
}

UNITS = {
    **_build_units("%", ("1", "%, percent, per cent, pct")),
    **_build_units("point", ("1", "percentage point*")),
    **_build_units(
        "g",
        ("0.000001", "mcg, μg, ug, microgram*"),
        ("0.001", "mg*, milligram*, milligramme*"),
        ("1", "gram*, gramme*"),
        ("1000", "kg*, kilo*, kilogram*, kilogramme*"),
    ),
    **_build_units("oz", ("1", "oz, ounce*"), ("16", "lb*, pound*")),
    **_build_units("l", ("0.001", "ml, milliliter*, millilitre*, cc"), ("1", "liter*, litre*")),
    **_build_units(
        "m",
        ("0.001", "mm, millimeter*, millimetre*"),
        ("0.01", "cm, centimeter*, centimetre*"),
        ("1", "meter*, metre*"),
        ("1000", "km*, kilometer*, kilometre*"),
    ),
    **_build_units("in", ("1", "inch, inches"), ("12", "ft, foot, feet")),
    **_build_units("mi", ("1", "mi, mile*")),
    **_build_units("sq ft", ("1", "sq ft, square feet, square foot")),
    **_build_units("mph", ("1", "mph, mile* per hour, mile* an hour")),
    **_build_units("km/h", ("1", "km h, kph, kilometer* per hour, kilometre* per hour")),
    **_build_units(
        "s",
        ("0.001", "ms, millisecond*"),
        ("1", "sec*, second*"),
        ("60", "min*, minute*"),
        ("3600", "hr*, hour*"),
    ),
    **_build_units("day", ("1", "day*")),
    **_build_units("week", ("1", "wk*, week*")),
    **_build_units("month", ("1", "month*")),
    **_build_units("year", ("1", "yr*, year*")),
    **_build_units("°", ("1", "°, degree*")),
    **_build_units("°C", ("1", "° c, degree* c, degree* celsius, degree* centigrade, celsius")),
    **_build_units("°F", ("1", "° f, degree* f, degree* fahrenheit, fahrenheit")),
    **_build_units("MB", ("1", "mb, megabyte*, meg*")),
    **_build_units("GB", ("1", "gb, gigabyte*, gig*")),
    **_build_units("TB", ("1", "tb, terabyte*")),
    **_build_units("Mbps", ("1", "mbps, megabit*, megabit* per second")),
    **_build_units("kWh", ("1", "kwh, kilowatt hour*")),
    **_build_units("IU", ("1", "iu, international unit*")),
    **_build_units("tsp", ("1", "tsp, teaspoon*")),
    **_build_units("tbsp", ("1", "tbsp, tablespoon*")),
    **_build_units("gal", ("1", "gal, gallon*")),
}
SHORT_UNITS = {
    "g": UNITS["gram"],
    "l": UNITS["liter"],
    "L": UNITS["liter"],
    "m": UNITS["meter"],
    "h": UNITS["hour"],
    "s": UNITS["second"],
}
"""The single-letter units, matched with their case. Such a letter may also be part of a code."""
