"""`check_monotone`: whether a prediction moves one way as a feature rises, for the rows or for all inputs."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np

from paribus._analyses.evidence import fingerprints, versions
from paribus._analyses.monotone_inputs import check_inputs
from paribus._analyses.monotone_rows import check_rows
from paribus._analyses.options import Options, check_names
from paribus._analyses.study import Study
from paribus._engines.choose import Method
from paribus._errors import InputError, InputTypeError, check_choice
from paribus._models.predictor import Predictor
from paribus._proofs import unproved
from paribus._proofs.trials import Allowance
from paribus._results.monotonicity import ClaimData, Monotonicity, MonotonicityData
from paribus._results.scope import Scope
from paribus._text import Either, Text
from paribus._types import Name, Scale

_SIGNS = {"increasing": 1.0, "decreasing": -1.0}


def check_monotone(
    model: Any,
    X: Any,
    directions: Mapping[Any, str],
    tolerance: float = 0,
    *,
    over: Literal["rows", "all"] | Mapping[Any, Any] = "rows",
    seconds: float = 60,
    grid: Any = None,
    weights: Any = None,
    scale: Scale = "response",
    output: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> Monotonicity:
    """Check that the prediction never moves the wrong way as a feature rises, with all else equal.

    Args:
        model: A fitted model, a function of a table, or a `Model`.
        X: The rows to check. For all inputs, they give the columns, their types and some rows to start from.
        directions: The claims, as `{feature: "increasing" or "decreasing"}`.
        tolerance: The largest move the wrong way that passes, in the units of `scale`.
        over: "rows" for the rows of X; "all" for every input that the model takes; or all inputs within `{feature:
            (low, high) or [values]}`. A range holds both of its ends, and None leaves an end open.
        seconds: How long the search through all inputs may take, for all claims together.
        grid: For rows, the values to try: a number of them, or `{feature: values}`. By default, every step of a tree
            model, and for other models up to 200 values from the least to the greatest.
        weights: An array or a column's name. They count in the average only: rows of weight 0 are checked too.
        scale: "response" for what the model predicts, or "link" for its additive value, such as the log-odds.
        output: The class or target, if the model has several. Of two classes, by default the second.
        max_rows: Check a sample of this many rows. By default, every row is checked.
        method: "auto" reads the model where it can, "predict" only calls it, and "exact" insists on reading it.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        A `Claim` for each feature. The result is true if all of them pass.

    Examples:
        >>> from sklearn.tree import DecisionTreeRegressor
        >>> X = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]])
        >>> tree = DecisionTreeRegressor().fit(X, [0, 1, 5, 4])
        >>> check_monotone(tree, X[:2], {0: "increasing"}).outcome
        'proved'
        >>> check_monotone(tree, X[:2], {0: "increasing"}, over="all").outcome
        'refuted'
    """
    _check_scope(over, seconds, grid)
    settings = (weights, None, scale or "response", output, None, max_rows, method, seed, progress)
    options = Options({} if grid is None else grid, *settings)
    return Monotonicity(check_claims(model, X, directions, options, tolerance, over, seconds))


def check_claims(
    model: Any,
    X: Any,
    directions: Mapping[Any, str],
    options: Options,
    tolerance: float = 0,
    over: Any = "rows",
    seconds: float = 0,
    target: Name = None,
) -> MonotonicityData:
    """Check the claims. `target` names a column of X that is hidden from the model unless it asks for it."""
    _check_directions(directions, tolerance)
    is_for_rows, limits = over == "rows", over if isinstance(over, Mapping) else {}
    study_of = partial(Study, model, X, options=options, y=target, keep_weightless=True, single="check_monotone")
    study = study_of(list(directions)) if is_for_rows else _with_every_input(study_of, list(directions), list(limits))
    predictor, signs = study.model_set.only("check_monotone"), {name: _SIGNS[way] for name, way in directions.items()}
    _check_fit_to_check(study, predictor, list(signs), has_limits=bool(limits))
    rounding = predictor.row_rounding(study.rows.probe)
    allowance, scope = Allowance(float(tolerance), *rounding), None
    if is_for_rows or not predictor.behaviour.is_ordinary:
        claims, method_used = check_rows(study, predictor, signs, allowance)
        if not is_for_rows:
            claims, scope = tuple(map(_for_rows_only, claims)), Scope((), (), float(seconds))
    else:
        claims, method_used, scope = check_inputs(study, predictor, signs, allowance, limits, float(seconds))
    counts = tuple((claim.axis.name, len(claim.violating_rows)) for claim in claims)
    holds = not any(claim.counterexamples for claim in claims)
    checked = (claims, study.metadata([method_used], [1])[0], predictor.scale, float(tolerance), holds, counts)
    evidence = (*fingerprints(predictor, study.rows, study.n_rows), versions(predictor))
    classes = None if predictor.adapter.classes is None else tuple(predictor.adapter.classes)
    model_name = type(predictor.adapter.fitted).__name__
    return MonotonicityData(*checked, *evidence, scope, model_name, rounding, study.rows.n_rows, classes)


def _check_directions(directions: Any, tolerance: Any) -> None:
    if not isinstance(directions, Mapping) or not directions:
        raise InputTypeError(f"The claim must be {{feature: 'increasing' or 'decreasing'}}; got {directions!r}.")
    for name, direction in directions.items():
        check_choice(f"the direction of {name}", direction, list(_SIGNS))
    if not isinstance(tolerance, Real) or not 0 <= float(tolerance) < np.inf:
        raise InputError(Text("{--tolerance} must be a number, 0 or more; got {value!r}.").format(value=tolerance))


def _check_scope(over: Any, seconds: Any, grid: Any) -> None:
    if not isinstance(over, Mapping) and (not isinstance(over, str) or over not in ("rows", "all")):
        raise InputError(f"`over` must be 'rows', 'all' or {{feature: (low, high) or [values]}}; got {over!r:.80}.")
    if isinstance(seconds, bool) or not isinstance(seconds, Real) or not float(seconds) >= 0:
        raise InputError(Text("{--seconds} must be a number, 0 or more; got {value!r}.").format(value=seconds))
    if over != "rows" and grid is not None:
        raise InputError("`grid` is for over='rows'. To narrow a claim about all inputs, list values in `over`.")


def _with_every_input(study_of: Callable[[Any], Study], claimed: list[Name], limited: list[Name]) -> Study:
    """Make a study that surveys every column that the model reads, as a claim about all inputs needs."""
    study = study_of(None)
    check_names("over", limited, study.rows.source.names)
    predictor, surveyed = study.model_set.only("check_monotone"), [name for (name,) in study.entries]
    wanted = [*claimed, *limited, *predictor.settable]
    return study if all(name in surveyed for name in wanted) else study_of(wanted)


def _check_fit_to_check(study: Study, predictor: Predictor, claimed: list[Name], has_limits: bool) -> None:
    if predictor.behaviour.is_random:
        raise InputError(
            Text(
                "A random model gets no verdict on monotonicity: its noise would pass for violations. Make it give the "
                "same prediction twice, for example by switching off dropout."
            )
        )
    if has_limits and not predictor.behaviour.is_ordinary:
        raise InputError(Text("Ranges in `over` need a model whose prediction depends on one row's values alone."))
    for name in claimed:
        if study.rows.tally(name).kind == "levels":
            raise InputError(
                Text(
                    "Monotonicity needs a numeric or ordered feature, but {name!r} has unordered levels. {way_out}"
                ).format(
                    name=name,
                    way_out=Either(
                        "Make it an ordered category.",
                        Text("Give it as numbers, or as an ordered category in a Parquet file."),
                    ),
                )
            )
    if (width := predictor.predict(study.rows.probe.copy()).shape[1]) > 1:
        raise InputError(
            Text("{check} checks one output, and the model has {width}. {choose} {--output}.").format(
                check=Either("`check_monotone`", "paribus check"), width=width, choose=Either("Pass", "Choose one with")
            )
        )


def _for_rows_only(claim: ClaimData) -> ClaimData:
    return replace(claim, no_proof_because=unproved.NOT_BY_ROW.en, why_unproved=unproved.NOT_BY_ROW)
