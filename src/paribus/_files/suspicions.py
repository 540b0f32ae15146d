"""Warns of numbers that may not be quantities: codes for missing values, category codes and censored times."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np

from paribus._text import Either, Text

Ends = Counter[float]

_NINES = [float(f"{'9' * whole}.{'9' * decimals}") for whole in range(2, 11) for decimals in range(4)]
_CUSTOMARY = [97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998, 99998, 32767, 32768, 65535, 1e20, 1e30]
_MISSING_CODES = {-1.0, -7.0, -8.0, -9.0, *(sign * float(code) for code in _NINES + _CUSTOMARY for sign in (-1, 1))}
_AT_EACH_END = 16
_MOST_PILES, _LEAST_PILE, _FEWEST_OTHERS = 3, 3, 4  # at one end; rows; distinct values

_CODE_NAME = re.compile(
    r"(^| )(id|code|no|nr|station|stn|site|diet|type|kind|group|grp|treatment|treat|trt|arm|region|district|county"
    r"|state|country|zip|zipcode|postcode|zone|block|batch|lot|plot|farm|plant|store|branch|school|hospital|clinic"
    r"|cent(er|re)|subject|patient|operator|machine|category|species|variety|brand|race|ethnicity|occupation"
    r"|industry|sector|method|location|season|weekday)( number| num| no| id)?$"
    r"|번호|코드|(지점|측정소|구분|종류|유형|지역|그룹|집단|처리구|농가|농장|축종|업종|계절|요일)$"
)
_QUANTITY_NAME = re.compile(
    r"(^| )(n|num|number|no(?= )|count|per|total|size|age|years?|yrs?|months?|weeks?|days?|hours?|time|period|wave"
    r"|quarter|decade|round|visits?|trial|dose|score|rating|rank|grade|level|scale|stage"
    r"|children|kids|rooms|bedrooms|floors?)( |$)|[(\[]|(수|량|도|률|율|급|령|년|월|일|차|시간|기간|나이)$"
)
_MOST_UNNAMED_CODES = 12

_TIME_NAME = re.compile(
    r"time|dur|surv|follow|tenure|lifespan|(^|[ (])(os|pfs|dfs|rfs|fu|days|weeks|months|years)([ )]|$)"
    r"|^(t|t2|stop|day|week)$|기간|시간|일수|개월|생존|수명"
)
_EVENT_NAME = re.compile(
    r"cens|fustat|(^| )(event|dead|death|died|deceased|delta|failed|failure|fail|relapsed?|churn(ed)?|arrest)( |$)"
    r"|^((vital|surv|survival|os|pfs|dfs|rfs|final) ?)?status( ?\d)?$"
    r"|^상태$|중도 ?절단|사망|사건|재발|고장|생존 ?(여부|상태)"
)
_EVENT_WORD = re.compile(r"(?i).*(alive|living|dead|died|deceased|censor|생존|사망|절단).*|yes|no|true|false")

_MISSING_CODE = Text(
    "{name!r} has {codes} (rows: {count:,}), far from its other values ({low:.6g} to {high:.6g}). That looks like a "
    "code for a missing value, but was taken as a number, which can bend or reverse a curve. If it is a code, {cure}."
)
_AS_MISSING = Either(
    Text("replace it with NaN, or give {--missing=codes}"),
    Text("give {--missing=codes}"),
)
_AS_QUANTITIES = Text(
    "Took these as quantities, though they may be codes: {names}. If their numbers are only labels, give "
    "{--categorical=names}."
)
_CENSORED = Text(
    "The times in {target!r} may be censored: {event!r} looks like a record of whether the event was seen. paribus "
    "took each time as exact, so the curves understate the times and can mislead. If so, give {--event=event}."
)


def missing_codes(frame: Any, columns: Iterable[Any]) -> list[Text]:
    """A warning for each of these columns that seems to hold a code such as -999."""
    return missing_codes_at({name: ends(frame[name]) for name in columns})


def ends(column: Any) -> Ends:
    """The lowest and the highest few values of a column, with their counts.

    The ends of a table's parts add up to those of the table.
    """
    counts = dict(zip(*map(_outermost, np.unique(_numbers(column), return_counts=True)), strict=True))
    return Counter({float(str(value)): int(count) for value, count in counts.items()})  # a float32 prints as written


def _outermost(ordered: Any) -> Any:
    return ordered if len(ordered) <= 2 * _AT_EACH_END else np.r_[ordered[:_AT_EACH_END], ordered[-_AT_EACH_END:]]


def missing_codes_at(columns: Mapping[Any, Ends]) -> list[Text]:
    warnings = []
    for name, found in columns.items():
        counts = {float(value): found[value] for value in _outermost(sorted(found))}
        customary = _customary(counts)
        piles = _far_piles({value: count for value, count in counts.items() if value not in customary})
        if codes := sorted(customary + piles):
            others, typed = counts.keys() - codes, ",".join(f"{code:.14g}" for code in codes)
            # A short code may be a real value in another column.
            cure = _AS_MISSING.format(codes=typed if max(codes) <= -99 else f"{name}={typed}")
            facts = {"count": sum(counts[code] for code in codes), "low": min(others), "high": max(others)}
            warnings.append(_MISSING_CODE.format(name=name, codes=typed.replace(",", ", "), cure=cure, **facts))
    return warnings


def _far_piles(counts: Mapping[float, int]) -> list[float]:
    """Find the largest set of end values that many rows share, and that a wide gap parts from all others."""
    values = list(counts)
    for low, high in sorted(product(range(_MOST_PILES + 1), repeat=2), key=sum, reverse=True):
        rest = values[low : len(values) - high]
        piles = values[:low] + values[len(values) - high :]
        if len(rest) < _FEWEST_OTHERS or any(counts[pile] < _LEAST_PILE for pile in piles):
            continue
        is_low_far = not low or _is_far(values[low - 1], rest, counts)
        if is_low_far and (not high or _is_far(values[-high], rest[::-1], counts)):
            return piles
    return []


def _is_far(pile: float, rest: list[float], counts: Mapping[float, int]) -> bool:
    """Whether a pile of equal values is far from the `rest`, which start with the nearest value."""
    gap, step, spread = abs(pile - rest[0]), abs(rest[1] - rest[0]), abs(rest[-1] - rest[0])
    if pile < 0 <= min(rest):  # of a quantity that seems never to be negative
        return gap > 4 * step and gap > abs(rest[: _AT_EACH_END // 2][-1] - rest[0])
    if pile == 1 and min(rest) >= 0 and max(rest) < 1:  # a share, where it is the whole
        return False
    if step > spread / 2 and counts[pile] < 5 * counts[rest[0]]:  # doses such as 1, 10 and 100 are all far apart
        return False
    if len(rest) < _AT_EACH_END // 2:  # a few set values, such as 0, 1, 2, 3 and 10
        return gap > 10 * spread and pile != 0
    return gap > spread * (5 if pile == 0 else 0.5 if pile < 0 else 2)


def _customary(counts: Mapping[float, int]) -> list[float]:
    """Find customary codes such as -999, which need fewer rows and a smaller gap than other values do."""
    if not (ordinary := counts.keys() - _MISSING_CODES):
        return []
    low, high = min(ordinary), max(ordinary)
    return [code for code in counts if not low <= code <= high and _stands_apart(code, counts[code], low, high)]


def _stands_apart(code: float, count: int, low: float, high: float) -> bool:
    gap, spread = max(low - code, code - high), high - low
    is_only_negative = code < 0 <= low
    if code == -1:  # also one of two signs, or a step on a short scale
        return is_only_negative and count > 1 and high > 20 and (low > 0 or count > 20)
    is_far = gap > max(spread, abs(code) / 4)
    if -99 < code < 999:
        return count > 1 and (is_far or is_only_negative)
    return is_far or is_only_negative or (count > 2 and gap > max(spread, abs(code)) / 4)


def codes_as_quantities(frame: Any, columns: Iterable[Any]) -> list[Text]:
    """A note that names those of these inputs whose numbers may be only labels."""
    names = [name for name in columns if _is_coded(_words(name), _numbers(frame[name]))]
    return [_AS_QUANTITIES.format(names=names)] if names else []


def _is_coded(name: str, values: Any) -> bool:
    if not len(values) or (values % 1).any() or values.min() < 0:
        return False
    levels, counts = np.unique(values, return_counts=True)
    if not 3 <= len(levels) <= len(values) / 2:  # with two values, a line and two levels say the same
        return False
    if _CODE_NAME.search(name) and not re.match(r"(n|num|number|no|count) ", name):
        return True
    if _QUANTITY_NAME.search(name) or len(levels) > _MOST_UNNAMED_CODES:
        return False
    # Counts and ratings thin out towards an end, while the groups of a study are of much the same size.
    is_numbered = levels[0] % 100 <= 1 and levels[-1] - levels[0] == len(levels) - 1 and not 1900 <= levels[0] < 2100
    return bool(is_numbered and counts.min() >= 3 and counts.max() <= 2.5 * counts.min())


def censored_times(frame: Any, target: Any) -> list[Text]:
    """A warning if the target is a time, and another column says whether it ended in the event."""
    times = _numbers(frame[target])
    if not _TIME_NAME.search(_words(target)) or not len(times) or times.min() < 0 or len(np.unique(times)) < 4:
        return []
    events = [name for name in frame if name != target and _EVENT_NAME.search(_words(name)) and _is_flag(frame[name])]
    return [_CENSORED.format(target=target, event=event) for event in events[:1]]


def _is_flag(column: Any) -> bool:
    values = column.dropna().astype(str).unique()
    is_coded = all(re.fullmatch(r"[0-3](\.0)?", value) for value in values)
    return 2 <= len(values) <= 3 and (is_coded or any(_EVENT_WORD.fullmatch(value) for value in values))


def _numbers(column: Any) -> Any:
    """The finite values of a column of numbers; of any other, none."""
    if column.dtype.kind not in "iuf":
        return np.empty(0)
    values = column.dropna().to_numpy(np.float32 if column.dtype.name.lower() == "float32" else float)
    return values[np.isfinite(values)]


def _words(name: object) -> str:
    """Split a name into lower-case words: `StationNo`, `station_no` and `station.no` all give `station no`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\s._#-]+", " ", str(name)).strip().lower()
