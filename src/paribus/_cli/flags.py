"""The flags, with their help."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from paribus._fitting.roles import FAMILIES, LEARNERS
from paribus._locales import languages


def _choices(name: str, *values: str) -> Any:
    return StrEnum(name, {value: value for value in values})


Languages = _choices("Languages", *languages())
Families = _choices("Families", *FAMILIES)
Learners = _choices("Learners", *LEARNERS)
Formats = _choices("Formats", "svg", "pdf", "png")


Data = Annotated[Path, Argument(metavar="DATA", help="A CSV, TSV, xlsx or Parquet file.", show_default=False)]
Target = Annotated[str | None, Option(metavar="COLUMN", help="What to predict. Without --model, a model is fitted.")]
_MODEL = (
    "A saved model: pickle, joblib, skops, LightGBM, XGBoost, CatBoost or ONNX. "
    "Pickle and joblib files run code: open only those that you trust."
)
Model = Annotated[list[Path] | None, Option(metavar="FILE", help=f"{_MODEL} Give it twice to compare two.")]
RequiredModel = Annotated[list[Path], Option(metavar="FILE", help=_MODEL)]
Features = Annotated[list[str] | None, Option(metavar="A,B", help="The inputs to show. By default, all.")]
Pair = Annotated[list[str] | None, Option(metavar="A,B", help="Two inputs to vary together. May be repeated.")]
Weights = Annotated[str | None, Option(metavar="COLUMN", help="Each row's weight.")]
Groups = Annotated[
    list[str] | None, Option(metavar="A,B", help="Which rows share a subject, site or batch; nested or crossed.")
]
Time = Annotated[
    str | None, Option(metavar="COLUMN", help="The rows' order in time. By default, the only date column.")
]
By = Annotated[str | None, Option(metavar="COLUMN", help="Also each level of this column by itself.")]
Exposure = Annotated[str | None, Option(metavar="COLUMN", help="For counts: the time or size at risk.")]
Frequency = Annotated[str | None, Option(metavar="COLUMN", help="How many identical cases each row stands for.")]
Trials = Annotated[str | None, Option(metavar="COLUMN", help="The target is the successes out of this many.")]
Event = Annotated[
    str | None,
    Option(metavar="COLUMN", help="For a target of times: whether the event was seen, or the time cut short."),
]
Nondetect = Annotated[str | None, Option(metavar="COLUMN", help="True where the target holds only a detection limit.")]
Cyclic = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=PERIOD", help="An input that runs around a circle, as in wind=360; or month=none. Repeatable."
    ),
]
Family = Annotated[Families | None, Option(help="What the target is. By default, a guess.")]  # type: ignore[valid-type]
Limit = Annotated[float | None, Option(metavar="VALUE", help="Say where each curve passes this value of the target.")]
Reference = Annotated[
    list[str] | None, Option(metavar="NAME=LEVEL", help="The level that contrasts start from. May be repeated.")
]
Per = Annotated[
    list[str] | None, Option(metavar="NAME=UNITS", help="The step of a number's contrast, as in age=10. Repeatable.")
]
Exclude = Annotated[list[str] | None, Option(metavar="A,B", help="Columns that are not inputs.")]
Categorical = Annotated[list[str] | None, Option(metavar="A,B", help="Columns to take as levels, such as codes.")]
Output = Annotated[str | None, Option(metavar="CLASS", help="The class to explain. Of two, by default the second.")]
MaxRows = Annotated[int | None, Option(metavar="N", min=2, help="Use a sample of this many rows.")]
Seed = Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="Decides every sample.")]
Language = Annotated[Languages, Option(help="The language of reports, notes and errors.")]  # type: ignore[valid-type]

ReportFile = Annotated[Path, Option("-o", metavar="FILE.html", help="Where to write the report.")]
CurvesFile = Annotated[Path | None, Option("-o", metavar="FILE", help="A .csv, .xlsx or .json file to write.")]
Figures = Annotated[
    Path | None, Option(metavar="DIR", help="Also write the charts, and a figure and tables for a paper.")
]
Panels = Annotated[list[str] | None, Option(metavar="A,B", help="The inputs in the figure for a paper, in order.")]
EvidenceFile = Annotated[Path | None, Option("-o", metavar="FILE", help="Write the evidence: a .html page, or .json.")]
FigureFormat = Annotated[Formats | None, Option(help="For --figures. By default, svg.")]  # type: ignore[valid-type]

Row = Annotated[int, Option(metavar="N", help="The row to explain. The first row of data is 0.")]
Cutoff = Annotated[float | None, Option(metavar="X", help="Find the values that take the prediction across this.")]
PageFile = Annotated[Path | None, Option("-o", metavar="FILE", help="Write a .html page, or .json.")]

Against = Annotated[
    Path | None, Option(metavar="FILE.json", help="Check the curves against those that `paribus curves` saved.")
]
Increasing = Annotated[list[str] | None, Option(metavar="A,B", help="Inputs that must never lower a prediction.")]
Decreasing = Annotated[list[str] | None, Option(metavar="A,B", help="Inputs that must never raise a prediction.")]
AllInputs = Annotated[bool, Option("--all-inputs", help="Check every possible input, and not only the rows.")]
Within = Annotated[
    list[str] | None,
    Option(metavar="NAME=LIMIT", help="All inputs within a limit, as in Age=18..100 or Job=fixed,none. Repeatable."),
]
Seconds = Annotated[float, Option(metavar="N", help="How long the search through all inputs may take.")]
Tolerance = Annotated[float, Option(metavar="X", help="The largest move the wrong way, or gap, that passes.")]

Fit = Annotated[Learners | None, Option(help="The learner whose curves are shown. By default, additive.")]  # type: ignore[valid-type]
LogTarget = Annotated[
    bool | None,
    Option("--log-target/--no-log-target", help="Fit the target's log. By default, if it is skewed and that helps."),
]
SaveModel = Annotated[Path | None, Option(metavar="FILE.joblib", help="Save the model, for --model later.")]

Sheet = Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet, by name or number.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Such as utf-8 or cp949. By default, detected.")]
Separator = Annotated[str | None, Option(metavar="CHAR", help="One character, or tab. By default, detected.")]
Decimal = Annotated[str | None, Option(metavar="CHAR", help="A point or a comma. By default, detected.")]
HeaderRow = Annotated[int | None, Option(metavar="N", help="The row of the column names, from 1.")]
DateOrder = Annotated[str | None, Option(metavar="ORDER", help="dmy, mdy or ymd, for dates such as 01/02/03.")]
Missing = Annotated[
    list[str] | None,
    Option(
        metavar="CODES", help="Cells to read as missing, as in -999,n.m. or, for one column, Age=99. May be repeated."
    ),
]
BelowLimit = Annotated[str, Option(metavar="RULE", help="What ND and <0.01 become: half, zero, limit or missing.")]
