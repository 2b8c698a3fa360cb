"""The names of currencies and units of measure."""

from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    """A unit of measure. Quantities with one base are compared by size: 0.5 g is 500 mg."""

    symbol: str
    base: str
    size: Fraction
    """How many of the base it is."""

    @property
    def has_parts(self) -> bool:
        """Whether people add a smaller unit or a fraction after it: "an hour and a half"."""
        return self.base in ("s", "in", "oz", "day", "week", "month", "year")


def _with_plurals(names: str) -> list[str]:
    """Split names at commas. A * marks where the plural has an s."""
    return [name.strip().replace("*", ending) for name in names.split(",") for ending in ("", "s")]


def _units(base: str, *rows: tuple[str, str]) -> dict[str, Unit]:
    """Each row is a size and its names, of which the first is the symbol."""
    return {
        name: Unit(_with_plurals(names)[0], base, Fraction(size))
        for size, names in rows
        for name in _with_plurals(names)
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
    for name in _with_plurals(names)
}
CENTS = {
    **dict.fromkeys(("cent", "cents", "¢"), ("$", "€")),
    **dict.fromkeys(("pence", "penny", "p"), ("£",)),
    **dict.fromkeys(("paise", "paisa"), ("₹",)),
    **dict.fromkeys(("euro cent", "euro cents"), ("€",)),
}

UNITS = {
    **_units("%", ("1", "%, percent, per cent, pct")),
    **_units("point", ("1", "percentage point*")),
    **_units(
        "g",
        ("0.000001", "mcg, μg, ug, microgram*"),
        ("0.001", "mg*, milligram*, milligramme*"),
        ("1", "gram*, gramme*"),
        ("1000", "kg*, kilo*, kilogram*, kilogramme*"),
    ),
    **_units("oz", ("1", "oz, ounce*"), ("16", "lb*, pound*")),
    **_units("l", ("0.001", "ml, milliliter*, millilitre*, cc"), ("1", "liter*, litre*")),
    **_units(
        "m",
        ("0.001", "mm, millimeter*, millimetre*"),
        ("0.01", "cm, centimeter*, centimetre*"),
        ("1", "meter*, metre*"),
        ("1000", "km*, kilometer*, kilometre*"),
    ),
    **_units("in", ("1", "inch, inches"), ("12", "ft, foot, feet")),
    **_units("mi", ("1", "mi, mile*")),
    **_units("sq ft", ("1", "sq ft, square feet, square foot")),
    **_units("mph", ("1", "mph, mile* per hour, mile* an hour")),
    **_units("km/h", ("1", "km h, kph, kilometer* per hour, kilometre* per hour")),
    **_units(
        "s",
        ("0.001", "ms, millisecond*"),
        ("1", "sec*, second*"),
        ("60", "min*, minute*"),
        ("3600", "hr*, hour*"),
    ),
    **_units("day", ("1", "day*")),
    **_units("week", ("1", "wk*, week*")),
    **_units("month", ("1", "month*")),
    **_units("year", ("1", "yr*, year*")),
    **_units("°", ("1", "°, degree*")),
    **_units("°C", ("1", "° c, degree* c, degree* celsius, degree* centigrade, celsius")),
    **_units("°F", ("1", "° f, degree* f, degree* fahrenheit, fahrenheit")),
    **_units("MB", ("1", "mb, megabyte*, meg*")),
    **_units("GB", ("1", "gb, gigabyte*, gig*")),
    **_units("TB", ("1", "tb, terabyte*")),
    **_units("Mbps", ("1", "mbps, megabit*, megabit* per second")),
    **_units("kWh", ("1", "kwh, kilowatt hour*")),
    **_units("IU", ("1", "iu, international unit*")),
    **_units("tsp", ("1", "tsp, teaspoon*")),
    **_units("tbsp", ("1", "tbsp, tablespoon*")),
    **_units("gal", ("1", "gal, gallon*")),
}
SHORT_UNITS = {
    "g": UNITS["gram"],
    "l": UNITS["liter"],
    "L": UNITS["liter"],
    "m": UNITS["meter"],
    "h": UNITS["hour"],
    "s": UNITS["second"],
}
"""By their exact letter. A single letter may as well be a part of a code."""
