"""How well a model predicts."""

from dataclasses import dataclass
from typing import Literal

from paribus._text import Text

Metric = Literal["r2", "log r2", "rmse", "deviance explained", "auc", "brier", "brier skill", "accuracy"]

METRIC_NAMES: dict[Metric, Text] = {
    "r2": Text("R²", "R²"),
    "log r2": Text("R² of the log", "R² (로그 척도)"),
    "rmse": Text("Typical error (RMSE)", "평균적인 오차(RMSE)"),
    "deviance explained": Text("share of deviance explained", "설명한 이탈도의 비율"),
    "auc": Text("AUC", "AUC"),
    "brier": Text("Brier score (lower is better)", "브라이어 점수(낮을수록 좋음)"),
    "brier skill": Text("Brier skill", "브라이어 기술 점수"),
    "accuracy": Text("accuracy", "정확도"),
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
