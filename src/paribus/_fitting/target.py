"""What the target is: a quantity, a count, a share, a time or a class. Every guess has its note."""

import re
from typing import Any, NamedTuple

import numpy as np

from paribus._errors import InputError
from paribus._fitting.inputs import is_number, require_finite
from paribus._fitting.roles import Columns, FamilyName, argument
from paribus._fitting.task import FEWEST_IN_CLASS
from paribus._results.provenance import Response
from paribus._text import Text
from paribus._types import Array, Bools, Floats, Ints

FEWEST_ROWS, _FEWEST_WITH_TRIALS = 10, 5
MOST_CLASSES = 20
_SHORT_SCALE, _LONG_SCALE = 6, 10  # from the least rating to the greatest
_COUNT_NAME = re.compile(r"(?i)count|^n[_ .]|^num|number|claims|cases|events|visits|deaths|건수|횟수|개수")
_SHARE_NAME = re.compile(r"(?i)share|proportion|fraction|^(prop|frac)\b|비율|분율")
_EVENT_WORD = re.compile(r"(?i)^(dead|death|died|deceased|event|fail|relapse|yes|true|y$|사망|발생|재발|고장|예$)")
_NO_EVENT_WORD = re.compile(r"(?i)^(alive|living|surviv|censor|lost|no|false|n$|생존|중도|절단|아니)")
# Each of these arguments says what the target is.
_FAMILY_OF: dict[str, FamilyName] = {
    "exposure": "count",
    "trials": "share",
    "event": "quantity",
    "nondetect": "quantity",
    "log-target": "quantity",
}

_RARE = Text("Left out the classes of under {least} rows: {names} (rows: {count:,}).")
_GUESSES: dict[str, Text] = {
    "count": Text(
        "Took {name!r} as counts, whose effects multiply, since it starts at zero and has a long tail; "
        "for effects that add, give {--family=other}."
    ),
    "share": Text("Took {name!r} as a share, whose curves stay between 0 and 1; if it is none, give {--family=other}."),
    "trials": Text(
        "Took {name!r} as a share of as many trials as the weights say; if it is none, give {--family=other}."
    ),
    "scale": Text("Took {name!r} as a rating, whose effects add; if it counts events, give {--family=other}."),
}
_SEEN = Text(
    "Took the event as seen where {name!r} is {code!r} (rows: {seen:,}), and the other {cut:,} times as cut short."
)
_BELOW = Text(
    "Took {name!r} as censored where it is below a detection limit (rows: {count:,}): only the limit is known."
)


class Scale(NamedTuple):
    """What the user says of the target. None leaves it to a guess."""

    family: FamilyName | None = None
    log_target: bool | None = None


class Target(NamedTuple):
    response: Response
    y: Array
    notes: list[Text]
    trials: Floats | None = None
    censored: Ints | None = None


def stated_family(target: Any, columns: Columns, scale: Scale) -> FamilyName | None:
    """The family that the arguments or the column's type fix, if any."""
    given = {role: True for role, _ in columns.roles} | {"log-target": bool(scale.log_target)}
    said = [(argument(role), role, family) for role, family in _FAMILY_OF.items() if given.get(role)]
    said += [(argument("family"), "family", scale.family)] if scale.family else []
    said += [(argument("categorical"), "categorical", "classes")] if target.name in columns.categorical else []
    clashes = [(a, b) for a, _, first in said for b, _, second in said if first != second]
    if columns.event is not None and columns.nondetect is not None:
        clashes.append((argument("event"), argument("nondetect")))
    if scale.log_target is False and (columns.event or columns.exposure):
        clashes.append((argument("event" if columns.event else "exposure"), argument("log-target")))
    if clashes:
        raise InputError(
            Text("{first} and {second} contradict each other on what the target is. Leave out one of them.").format(
                first=clashes[0][0], second=clashes[0][1]
            )
        )
    family = said[0][2] if said else None
    if not is_number(target) and family not in (None, "classes"):
        raise InputError(
            Text("{argument} needs a target of numbers{above}, but {name!r} has classes. Leave it out.").format(
                argument=said[0][0], above=Text(" above zero") if said[0][1] == "log-target" else "", name=target.name
            )
        )
    family = family or ("classes" if not is_number(target) or target.nunique() == 2 else None)
    _check_target(target, family == "classes", FEWEST_ROWS if columns.trials is None else _FEWEST_WITH_TRIALS)
    return family


def read_target(rows: Any, columns: Columns, family: FamilyName | None, log_target: bool | None) -> Target:
    target, notes = rows[columns.target], list[Text]()
    if family == "classes":
        return Target("classes", _labels(target), notes)
    y = target.to_numpy(float)
    trials = None if columns.trials is None else rows[columns.trials].to_numpy(float)
    if family in (None, "share") and trials is None and _are_shares_of_weights(y, rows, columns):
        note = _GUESSES["trials"].format(name=target.name, other="quantity")
        return Target("shares", y, [note], rows[columns.weights].to_numpy(float))
    if family is None and log_target is None and (guess := _guess(target)) is not None:
        notes.append(_GUESSES[guess].format(name=target.name, other="count" if guess == "scale" else "quantity"))
        family = "count" if guess == "count" else "share" if guess == "share" else None
    if family == "share":
        return Target("shares", _shares(y, trials, columns), notes, trials)
    if family == "count":
        return Target("counts", _rates(y, rows, columns), notes)
    if columns.event is not None:
        return _times(y, rows[columns.event], str(target.name))
    if log_target:
        _require(y > 0, y, target.name, "log-target", Text("numbers above zero"))
    censored = None
    if columns.nondetect is not None and (is_below := _nondetects(rows[columns.nondetect])).any():
        censored = -is_below.astype(np.int64)
        notes.append(_BELOW.format(name=target.name, count=int(is_below.sum())))
    return Target("log" if log_target else "quantity", np.log(y) if log_target else y, notes, censored=censored)


def is_rating(y: Floats) -> bool:
    """Whole numbers on a short scale, wherever it starts."""
    return bool(not (y % 1).any() and np.ptp(y) <= _LONG_SCALE)


def _guess(target: Any) -> str | None:
    y, name = target.to_numpy(float), str(target.name)
    if y.min() >= 0 and y.max() <= 1 and (_SHARE_NAME.search(name) or min((y == 0).sum(), (y == 1).sum()) > 1):
        return "share"
    zeros, skew, is_whole = (y == 0).mean(), target.skew(), not (y % 1).any()
    if is_rating(y):
        # Counts thin out towards their greatest value, which a scale's last point seldom does.
        is_open_ended = np.ptp(y) > _SHORT_SCALE and (y == y.max()).mean() <= max(0.005, 1 / len(y)) and skew > 0.3
        return "count" if y.min() == 0 and (is_open_ended or _COUNT_NAME.search(name)) else "scale"
    is_counted = is_whole and y.var() > 0.7 * y.mean() and (zeros >= max(0.01, 1.5 / len(y)) or y.mean() < 20)
    return "count" if y.min() == 0 and (skew > 0.3 if is_counted else zeros >= 0.1 and skew > 1) else None


def _are_shares_of_weights(y: Floats, rows: Any, columns: Columns) -> bool:
    """Whether each is a whole number over its weight, but for the rounding of a file."""
    if columns.weights is None or y.min() < 0 or y.max() > 1:
        return False
    weights = rows[columns.weights].to_numpy(float)
    misses = np.abs(y * weights - np.round(y * weights))
    return bool(not (weights % 1).any() and (misses <= np.minimum(0.0051 * weights, 0.31)).all())


def _shares(y: Floats, trials: Floats | None, columns: Columns) -> Floats:
    if trials is None:
        _require((y >= 0) & (y <= 1), y, columns.target, "family", Text("shares from 0 to 1"))
        return y
    _require(trials % 1 == 0, trials, columns.trials, "trials", Text("whole numbers"))
    shares = y if (y % 1).any() else y / trials
    needs = Text("successes from 0 up to their trials, or shares from 0 to 1")
    _require((shares >= 0) & (shares <= 1), y, columns.target, "trials", needs)
    return np.asarray(shares)


def _rates(y: Floats, rows: Any, columns: Columns) -> Floats:
    if columns.exposure is None:
        _require(y >= 0, y, columns.target, "family", Text("counts from 0 up"))
        return y
    if len(bad := y[(y < 0) | (y % 1 != 0)]):
        raise InputError(
            Text(
                "{--exposure} is for a target of counts, whole numbers from 0 up, but {name!r} has {found:g}. "
                "For a target that is already a rate, give the exposure as {--weights}."
            ).format(name=columns.target, found=bad[0])
        )
    return np.asarray(y / rows[columns.exposure].to_numpy(float))


def _times(y: Floats, event: Any, name: str) -> Target:
    """A time of 0 was rounded down, so it lies somewhere below the least of the others."""
    _require(y >= 0, y, name, "event", Text("times from 0 up"))
    code = _code_for_yes(event, "event")
    is_seen = (event == code).to_numpy(bool)
    _require_some(is_seen, event.name, "event")
    least = y[y > 0].min()
    censored = np.where(is_seen, -(y == 0).astype(np.int64), 1)
    note = _SEEN.format(name=event.name, code=code, seen=int(is_seen.sum()), cut=int((~is_seen).sum()))
    return Target("times", np.log(np.where(y > 0, y, np.where(is_seen, least, least / 100))), [note], censored=censored)


def _nondetects(column: Any) -> Bools:
    is_below: Bools = (column == _code_for_yes(column, "nondetect")).to_numpy(bool)
    _require_some(~is_below, column.name, "nondetect")
    return is_below


def _code_for_yes(column: Any, role: str) -> Any:
    """True, 1, a word that says so, or the greater of two codes."""
    codes = sorted(column.astype(object).unique().tolist(), key=lambda one: (isinstance(one, str), one))
    if len(codes) > 2:
        raise InputError(
            Text(
                "{role} must name a column of two codes, such as 0 and 1, but {name!r} has {codes}. Merge them into "
                "two."
            ).format(role=argument(role), name=column.name, codes=codes)
        )
    if isinstance(codes[-1], str):
        codes.sort(key=lambda one: bool(_EVENT_WORD.match(str(one))) - bool(_NO_EVENT_WORD.match(str(one))))
        return None if _NO_EVENT_WORD.match(str(codes[-1])) else codes[-1]
    return codes[-1] if len(codes) == 2 else 1


def _require_some(is_seen: Bools, name: Any, role: str) -> None:
    if is_seen.sum() < 3:
        raise InputError(
            Text(
                "By {role}, {name!r} leaves only {count} values of the target that were seen, and a fit needs 3."
            ).format(role=argument(role), name=name, count=int(is_seen.sum()))
        )


def _require(holds: Bools, values: Floats, name: Any, role: str, what: Text) -> None:
    if not holds.all():
        raise InputError(
            Text("{role} needs {what}, but {name!r} has {found:g}. Correct it, or leave out {role}.").format(
                role=argument(role), what=what, name=name, found=values[~holds][0]
            )
        )


def _check_target(target: Any, as_classes: bool, fewest: int) -> None:
    name, distinct = target.name, target.nunique()
    if len(target) < fewest:
        raise InputError(
            Text("Fitting a model takes at least {least} rows with a target, and there are {count}.").format(
                least=fewest, count=len(target)
            )
        )
    if target.dtype.kind in "mM":
        raise InputError(
            Text("The target must hold numbers or classes, but {name!r} holds dates or times. Choose another.").format(
                name=name
            )
        )
    if distinct < 2:
        raise InputError(
            Text("The target must vary, but {name!r} is {value!r} in every row. Choose another.").format(
                name=name, value=target.tolist()[0]
            )
        )
    if not as_classes:
        require_finite(target)
    elif distinct > MOST_CLASSES:
        raise InputError(
            Text(
                "A target may have at most {most} classes, but {name!r} has {count:,}, such as {some}. "
                "Merge them, or choose another target."
            ).format(most=MOST_CLASSES, name=name, count=distinct, some=target.unique()[:3].tolist())
        )


def common_rows(target: Any) -> tuple[Bools, list[Text]]:
    """The rows whose class is frequent enough to learn."""
    counts = target.astype(object).value_counts()
    rare = counts[counts < FEWEST_IN_CLASS]
    if len(counts) - len(rare) < 2:
        raise InputError(
            Text(
                "A model needs two classes of at least {least} rows, but {name!r} has fewer of {names}. "
                "Merge classes, or add rows."
            ).format(least=FEWEST_IN_CLASS, name=target.name, names=rare.index.tolist())
        )
    note = _RARE.format(least=FEWEST_IN_CLASS, names=rare.index.tolist(), count=rare.sum())
    return ~target.isin(rare.index).to_numpy(), [note] if len(rare) else []


def _labels(target: Any) -> Array:
    """Classes as scikit-learn takes them: it refuses fractions, and 1.0 reads better as 1."""
    plain = target.astype(object).infer_objects()
    if plain.dtype.kind == "f":
        plain = plain.astype(str if (plain % 1).any() else int)
    return np.asarray(plain.to_numpy())
