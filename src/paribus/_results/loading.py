"""Opening saved results."""

import json
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from paribus._data.axis import Axis
from paribus._errors import InputError, InputTypeError
from paribus._paths import os_reason
from paribus._results.changes import (
    AverageChange,
    Averaging,
    Difference,
    SlopeData,
    Slopes,
    SlopesData,
    WhatIf,
    WhatIfData,
)
from paribus._results.coefficient_interval import CoefficientInterval
from paribus._results.comparison import Comparison, ComparisonData, GapData, LevelChange
from paribus._results.curve_draws import CurveDraws
from paribus._results.effect_data import EffectData, HiddenTails, Shift
from paribus._results.effects import Curve, Effects, Surface
from paribus._results.estimate import Estimate
from paribus._results.explanation import Explanation, ExplanationData, Flip, ReasonData
from paribus._results.findings import Findings
from paribus._results.findings_data import Conclusion, FindingData, FindingsData, Pairing, Residuals
from paribus._results.fit_checks import Calibration, FitChecks, Misfit
from paribus._results.input_rows import InputColumn, InputRows
from paribus._results.interactions import Interactions, InteractionsData, Pair
from paribus._results.monotonicity import ClaimData, Counterexample, Monotonicity, MonotonicityData
from paribus._results.observed import BinsData, Observed
from paribus._results.provenance import Fitting, Noise, Provenance
from paribus._results.regions import Partition, PartitionData, RegionData, Regions
from paribus._results.saving import FORMAT_VERSION, checksum, decode
from paribus._results.scope import Limit, Scope
from paribus._results.scores import Score
from paribus._results.series import Series, SeriesMetadata
from paribus._text import Text, verbatim

_NOT_A_RESULT = Text("{name} is not a result saved by paribus. Only files from `.save` can be loaded.")
_NEWER = Text(
    "{name} has format version {version}, which is newer than the version {known} that this paribus reads. "
    "Upgrade paribus."
)
_UNREADABLE = Text("Can't read {name}: {reason}. Check the path.")
_AN_EXPORT = Text("{name} is a table or a page. Only a result saved as .json can be loaded.")
_DAMAGED = Text("{name} is damaged or was edited. Compute and save the result again.")

_RESULTS = {
    kind.__name__: kind
    for kind in (
        Effects,
        Curve,
        Surface,
        Observed,
        Interactions,
        Monotonicity,
        Findings,
        Slopes,
        WhatIf,
        Regions,
        Partition,
        Explanation,
        Comparison,
    )
}


def _metadata(**saved: Any) -> SeriesMetadata:
    """Migrate a record from format 1, which kept the target's name only inside the English label."""
    named = saved["series"].output is None and re.fullmatch("(?:log )?predicted (.+)", saved["quantity"], re.DOTALL)
    saved.setdefault("target", named[1] if named else None)
    return SeriesMetadata(**saved)


def _with_remarks(record: Callable[..., Any], **saved: Any) -> Any:
    """Before format 3, remarks were in English alone."""
    remarks = tuple(verbatim(one) if isinstance(one, str) else one for one in saved.pop("remarks", ()))
    return record(**saved, remarks=remarks)


_RECORDS: dict[str, Callable[..., Any]] = {
    kind.__name__: kind
    for kind in (
        *(Axis, Series, Shift, EffectData, HiddenTails, BinsData, Estimate, CoefficientInterval),
        *(FindingsData, FindingData, Conclusion, CurveDraws, Residuals, Pairing, Provenance, Fitting, Noise, Score),
        *(Averaging, AverageChange, Difference, SlopeData, SlopesData, WhatIfData, PartitionData, RegionData),
        *(Pair, InteractionsData, Counterexample, ClaimData, MonotonicityData),
        *(ExplanationData, ReasonData, Flip, ComparisonData, GapData, LevelChange),
        *(FitChecks, Calibration, Misfit),
        *(InputRows, InputColumn, Scope, Limit),
    )
} | {
    "SeriesMetadata": _metadata,
    **{kind.__name__: partial(_with_remarks, kind) for kind in (EffectData, ExplanationData, ComparisonData)},
}


def load(path: str | os.PathLike[str]) -> Any:
    """Open what any result's `save` wrote as JSON. Nothing in the file is run.

    Args:
        path: A file that this release or an earlier one saved. An edited, damaged or newer file is refused.

    Returns:
        The result, of the class that was saved. It holds no model, and its verdicts are worked out again.

    Examples:
        >>> import pandas, paribus
        >>> X = pandas.DataFrame({"dose": [1, 2]})
        >>> paribus.partial_dependence(lambda t: 10 * t["dose"], X).save("effects.json")
        >>> paribus.load("effects.json")["dose"].values
        array([10., 20.])
    """
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"`load` takes the path of a saved result; got {path!r:.80}.")
    name = repr(os.fspath(path))
    try:
        saved = json.loads(Path(path).expanduser().read_bytes())
        if not isinstance(saved, dict) or saved.get("format") != "paribus":
            raise InputError(_NOT_A_RESULT.format(name=name))
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(_NEWER.format(name=name, version=saved["format_version"], known=FORMAT_VERSION))
        if checksum(saved) != saved["checksum"]:
            raise ValueError("its checksum doesn't match")
        return _RESULTS[saved["kind"]](decode(saved["result"], _RECORDS))
    except InputError:
        raise
    except OSError as error:
        raise InputError(_UNREADABLE.format(name=name, reason=os_reason(error))) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        is_export = Path(path).suffix.lower() in (".csv", ".xlsx", ".parquet", ".html")
        raise InputError((_AN_EXPORT if is_export else _DAMAGED).format(name=name)) from error
