"""The scores that say how well a model predicts, with their names and meanings."""

from dataclasses import dataclass
from typing import Literal

from paribus._text import Text

Metric = Literal["r2", "log r2", "censored r2", "rmse", "deviance explained", "auc", "brier", "brier skill", "accuracy"]

METRIC_NAMES: dict[Metric, Text] = {
    "r2": Text("R²", "R²"),
    "log r2": Text("R² of the log", "R² (로그 척도)"),
    "censored r2": Text("R², allowing for censoring", "R² (중도절단 반영)"),
    "rmse": Text("Typical error (RMSE)", "평균적인 오차(RMSE)"),
    "deviance explained": Text("share of deviance explained", "설명한 이탈도의 비율"),
    "auc": Text("AUC", "AUC"),
    "brier": Text("Brier score (lower is better)", "브라이어 점수(낮을수록 좋음)"),
    "brier skill": Text("Brier skill", "브라이어 기술 점수"),
    "accuracy": Text("accuracy", "정확도"),
}
_EXPLAINED = Text(
    "1 is perfect, and 0 no better than the average.", "1이면 완벽하고, 0이면 평균으로 예측한 것과 같습니다."
)
METRIC_MEANINGS: dict[Metric, Text] = {
    "r2": _EXPLAINED,
    "log r2": _EXPLAINED,
    "censored r2": _EXPLAINED,
    "deviance explained": _EXPLAINED,
    "rmse": Text("It is in the target's units, and 0 is perfect.", "목표 변수의 단위이며, 0이면 완벽합니다."),
    "auc": Text(
        "It is the chance of ranking a row of a class above one outside it: 1 is perfect, and 0.5 a coin toss.",
        "그 범주의 행을 다른 행보다 높게 매길 확률로, 1이면 완벽하고 0.5면 동전 던지기와 같습니다.",
    ),
    "brier": Text("It is the mean squared error of the probabilities.", "예측 확률의 평균 제곱 오차입니다."),
    "brier skill": Text(
        "It is how much of the error of always guessing the classes' shares the model removes: 1 is all, 0 none.",
        "항상 범주 비율대로 예측할 때의 오차를 모델이 얼마나 줄이는지를 뜻하며, 1이면 완벽하고 0이면 그대로입니다.",
    ),
    "accuracy": Text("It is the share of rows given the right class.", "범주를 맞힌 행의 비율입니다."),
}
AVERAGE = Text("Baseline: always the average", "기준 모델: 항상 평균으로 예측")
SHARES = Text("Baseline: always the classes' shares", "기준 모델: 항상 범주 비율대로 예측")


@dataclass(frozen=True)
class Score:
    """One model's score. Rows that share a `metric` share a column of the table."""

    name: Text
    metric: Metric
    value: float
    is_chosen: bool = False
    is_baseline: bool = False
    settings: str | None = None  # of a rival, in the last fold
    is_tied: bool = False  # with the best of several models that were given, within chance
