"""A number as people write it: signs, currencies, thousands, percents and units."""

import re
from math import isfinite, nan

DASHES = "-−–—‒‑"
_CODES = "USD|EUR|GBP|CAD|AUD|NZD|CHF|JPY|CNY|RMB|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|KRW|SGD|HKD|AED|SAR"
CURRENCY = rf"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[€£¥₹₩₽₺₪₫₦฿]|{_CODES}|kr\.?|zł|Kč|Rs\.?"
_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
MEASURES = (
    r"(?:[kcm]?m|ft|in|yd|mi)[23²³]?|[km]?g|lbs?|t|tons?|tonnes?|oz|sq\.? ?(?:ft|m)|sf|ha|acres?|m?l|gal|gpm"
    r"|[kmg]?wh?|hp|k?v|kva|kn|lbf|[kmg]?hz|psi|bar|[km]?pa|rpm|mph|km/h|m/s|kts?|[kmgt]b|k?s?loc|°[cf]?"
    r"|s|sec|min|h|hrs?|hours?|days?|weeks?|mo|months?|yrs?|years?|ea|each|pcs|units?"
)
POWERS = {"k": 3, "thousand": 3, "m": 6, "mm": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
SCALED = "a multiple such as K or M"
ELAPSED, AS_HOURS = "h:mm", "a length of time is read as hours"

_NUMERAL = re.compile(
    rf"(?P<lead>[(+{DASHES[1:]} -]*)(?P<before>{CURRENCY})?(?P<sign>[(+{DASHES[1:]} -]*)"
    r"(?P<digits>[0-9](?:[0-9.,'’ ]*[0-9])?\.?|[.,][0-9]+)(?:[eE](?P<power>[+−-]?[0-9]{1,3}))?"
    rf"(?P<close>\))? ?(?P<suffix>%|(?i:{'|'.join(POWERS)}|{MEASURES}))?"
    rf" ?(?P<after>{CURRENCY})?(?P<trail>[){DASHES[1:]} -]*)"
)
# 40:30, 40:30:00 or, from an ods, PT40H30M00S.
_ELAPSED = re.compile(r"(-?)(?:PT)?([0-9]{1,6})[:H]([0-5][0-9])(?:[:M]([0-5][0-9](?:\.[0-9]+)?)S?)?")
_NO_CENTS = re.compile(rf"(?<=[0-9]),[{DASHES}]{{1,2}}")  # 350,- €
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}
_AS_MINUS = str.maketrans(dict.fromkeys(DASHES, "-") | {" ": None})


def _digits_with(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?P<gap>[{thousands}'’ ])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    return re.compile(rf"(?P<whole>[0-9]*|{grouped}{lakhs})(?:[{decimal}](?P<fraction>[0-9]*))?")


_WITH_POINT, _WITH_COMMA = _digits_with(".", ","), _digits_with(",", ".")
_NO_GAPS = str.maketrans("", "", ".,'’ ")


def parse_numeral(text: str) -> tuple[float, float, str, str] | None:
    """Its value with a decimal point and with a comma, NaN where the digits do not fit; its currency; its unit."""
    if time := (":" in text or "PT" in text) and _ELAPSED.fullmatch(text):
        seconds = 3600 * int(time[2]) + 60 * int(time[3]) + float(time[4] or 0)
        hours = seconds / (-3600 if time[1] else 3600)
        return hours, hours, "", ELAPSED
    found = _NUMERAL.fullmatch(_NO_CENTS.sub(",00", text) if "," in text else text)
    if not found:
        return None
    lead, before, inner, digits, exponent, close, suffix, after, trail = found.groups("")
    marks = (lead + inner + close + trail).translate(_AS_MINUS)
    if marks not in _SIGNS or (before and after and not after.isupper()):
        return None
    currency = after or before
    unit, power = suffix.lower(), int(exponent.replace("−", "-") or 0)
    if unit == "%":
        power -= 2
    elif unit in POWERS and (currency or len(unit) > 2):
        unit, power = SCALED, power + POWERS[unit]
    elif unit in POWERS and suffix not in ("m", "mm"):
        return None  # Without a currency, 747B and 4K are names.
    elif len(unit) == 1 and suffix.isupper() and " " not in text:
        return None  # Nor is 5G five grams.
    # No one writes thousands before an exponent.
    point = _value(_WITH_POINT, digits, _SIGNS[marks], power, grouping=not exponent)
    comma = _value(_WITH_COMMA, digits, _SIGNS[marks], power, grouping=not exponent)
    if point != point and comma != comma:
        return None
    return point, comma, currency_symbol(currency), unit


def currency_symbol(written: str) -> str:
    """One spelling for each currency: $ for USD."""
    return _SAME_CURRENCY.get(written, written)


def _value(pattern: re.Pattern[str], digits: str, sign: str, power: int, grouping: bool) -> float:
    found = pattern.fullmatch(digits)
    if not found or (found["gap"] and not grouping):
        return nan
    # Scaling in the exponent rounds once, so 12.3% is the double nearest to 0.123.
    value = float(f"{sign}{found['whole'].translate(_NO_GAPS)}.{found['fraction'] or 0}e{power}")
    return value if isfinite(value) else nan
