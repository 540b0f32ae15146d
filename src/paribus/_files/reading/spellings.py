"""How people write numbers, dates and their absence. Each pattern suits both `re` and RE2."""

# Missing wherever they stand.
MISSING = (
    r"|NaN|nan|NULL|null|N/A|n/a|<NA>|NaT|\\N"
    r"|#(?:N/A|NV|DIV/0!|VALUE!|WERT!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)"
)
# Missing among numbers and dates; among words, some are real levels.
MISSING_VALUE = rf"{MISSING}|(?i:n\.?a\.?|n/a|nan|null|none|missing)|-+|\.|\?|결측|결측치|미측정|해당 ?없음"
NOT_DETECTED = (
    r"(?i:n[./]? ?d\.?|not detected|bdl|bql|< ?(?:lod|loq|mdl|dl))|불검출|미검출|(?:검출|정량) ?한계 ?(?:미만|이하)"
)

_CURRENCY = r"[$€£¥₩￦\\]"  # CP949 writes the won sign as a backslash
SIGNS = rf"{_CURRENCY}|%|원"
_DIGITS = r"(?:\d(?:[\d.,' ]*\d)?\.?|[.,]\d+)(?:[eE][+-]?\d+)?"
_AMOUNT = rf"(?:[+-]?(?:{_CURRENCY} ?)?|{_CURRENCY} ?[+-]){_DIGITS}(?: ?(?:{SIGNS}))?"
# Loose: the decimal mark is settled later. In accounts, 5- and (5) are negative.
NUMBER = rf"{_AMOUNT}|{_DIGITS}-|(?:{_CURRENCY} ?)?\((?:{_CURRENCY} ?)?{_DIGITS}\)"
BELOW_LIMIT = rf"(?:<=?|≤) ?{_DIGITS}(?: ?%)?|{_DIGITS} ?미만"

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
YEAR_FIRST = r"\d{4}(?:[-/.] ?\d\d?[-/.] ?\d\d?\.?|년 ?\d\d?월(?: ?\d\d?일)?)|(?:19|20)\d\d[-/]\d\d"
YEAR_UNCLEAR = r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
MONTH_NAMED = rf"\d\d?[- ]{_MONTH}[- ,]+\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}}"
DAY = rf"{YEAR_FIRST}|{YEAR_UNCLEAR}|{MONTH_NAMED}"

DOTTED_CLOCK = r"(?:[01]?\d|2[0-4])\.[0-5]\d\.[0-5]\d"
_AFTER_HOUR = r":[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?|h[0-5]\d|시(?: ?[0-5]?\d분(?: ?[0-5]?\d초)?)?"
# Alone, as a time of day or a duration.
CLOCK = rf"(?:-|오[전후] ?)?\d+(?:{_AFTER_HOUR})(?: ?[AaPp][Mm])?|\d\d? ?[AaPp][Mm]|{DOTTED_CLOCK}"
# After a day.
_ZONE = r" ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)"
_HOUR = rf"(?:오[전후] ?)?\d\d?(?:{_AFTER_HOUR}|\.\d\d(?:\.\d\d)?)?(?: ?[AaPp][Mm])?"
TIME = rf"(?:T|,? +|:){_HOUR}(?:{_ZONE})?"
DATE = rf"(?:{DAY})(?:{TIME})?"
