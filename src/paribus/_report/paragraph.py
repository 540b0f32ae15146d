"""A paragraph for a manuscript's methods, which says only what this run did, and whose methods those are."""

from collections.abc import Sequence

from paribus._report.summary import score_label
from paribus._results.findings_data import FindingsData
from paribus._results.provenance import (
    CLEAR_GAIN,
    CLEAR_STANDARD_ERRORS,
    DIRECTION_CHANCE,
    FORM_CHANCE,
    NO_EFFECT_BOUND,
    Fitting,
    Provenance,
)
from paribus._results.scores import METRIC_NAMES
from paribus._results.words import name_list
from paribus._text import Text, join, number
from paribus._types import Name

_ROWS = Text("The analysis used {rows:,} rows{source}.", "분석에는 {source}{rows:,}행을 사용하였다.")
_SOURCE = Text(" of {name}", "{name}의 ")
_LEFT_OUT = Text("It left out {count:,} more, with {why}.", "제외한 행은 {count:,}개이다(사유: {why}).")
_NO_TARGET = Text("no target", "목표 변수 결측")
_NO_WEIGHT = Text("a weight of zero", "가중치 0")
_NO_EXPOSURE = Text("no exposure", "노출량 0")
_RARE_CLASS = Text("a class too rare to learn", "너무 드문 범주")
_WEIGHTED = Text("Rows were weighted.", "각 행에는 가중치를 적용하였다.")
_BELOW_LIMIT = Text(
    "Values below a detection limit ({cells}) were {rule}.", "검출한계 미만의 값({cells})은 {rule} 처리하였다."
)
_CELLS = Text("{count:,} in {name}", "{name} {count:,}개")
_RULES = {
    "half": Text("replaced by half of the limit", "한계값의 절반으로"),
    "zero": Text("replaced by zero", "0으로"),
    "limit": Text("replaced by the limit", "한계값으로"),
    "missing": Text("treated as missing", "결측으로"),
}
_INPUTS = Text(
    "The target was {target}, and the inputs were {names}.", "목표 변수는 {target}, 입력 변수는 {names}이다."
)
_EXCLUDED = Text("Not used as inputs: {names}.", "입력 변수로 쓰지 않은 열은 {names}이다.")
_LOGGED = {
    True: Text(
        "The target was modelled on the log scale, by choice.", "목표 변수는 분석자의 선택에 따라 로그 변환하였다."
    ),
    False: Text(
        "The target was modelled on the log scale, since it is positive and skewed, and the rows were likelier under "
        "a model of its log.",
        "목표 변수는 모두 양수이고 한쪽으로 치우쳐 있으며 로그 척도 모형의 우도가 더 높았으므로 로그 변환하였다.",
    ),
}
_ADDITIVE = Text(
    "Effects were estimated with a Bayesian additive model{family}. Each numeric input took one of a set of shapes "
    "(a line, with a prior probability of 0.68 or more; or a bend, S-curve, step or turn) and an optional smooth "
    "departure from it. An input with many levels had them shrunk towards their mean, and all pairs of inputs were "
    "searched for interactions. Every term's coefficients had a normal prior whose scale was sampled. "
    "The model was fitted to {rows} by Gibbs sampling ({draws:,} draws{convergence}).",
    "각 변수의 영향은 베이지안 가법 모형{family}으로 추정하였다. 각 수치 변수는 직선(사전 확률 0.68 이상), 굽이, S자, "
    "계단, 전환 가운데 한 모양을 가지며, 여기에 매끄러운 편차가 더해질 수 있다. 범주가 많은 변수는 평균 쪽으로 "
    "축소하였고, 모든 변수 쌍에서 상호작용을 탐색하였다. 모든 항의 계수에는 정규 사전분포를 두고 그 척도도 표집하였다. "
    "모형은 {rows}에 깁스 표집(표본 {draws:,}개{convergence})으로 적합하였다.",
)
_CONVERGENCE = Text(" in two runs; largest R-hat {r_hat:.2f}", ", 두 차례 실행, R-hat 최댓값 {r_hat:.2f}")
_FAMILIES = {
    "counts": Text(" for counts (negative binomial, log link)", "(계수 자료, 음이항 분포, 로그 연결 함수)"),
    "classes": Text(" for classes (multinomial, logit link)", "(범주형, 다항 분포, 로짓 연결 함수)"),
    "shares": Text(" for shares (quasi-binomial, logit link)", "(비율 자료, 준이항, 로짓 연결 함수)"),
    "trials": Text(
        " for successes out of {trials} (beta-binomial, logit link)",
        "({trials} 중 성공 수, 베타이항 분포, 로짓 연결 함수)",
    ),
    "times": Text(
        " for times (log-normal, with {event} marking events)", "(시간 자료, 로그정규 분포, 사건 표시는 {event})"
    ),
}
_NORMAL = Text(" with normal errors", "(정규 오차)")
_STUDENT = Text(" with Student's t errors", "(t 분포 오차)")
_APPROXIMATED = Text(
    "The likelihood was in part replaced by its Laplace approximation.", "우도의 일부는 라플라스 근사로 대신하였다."
)
_CENSORED = Text("{count:,} values of the target were censored.", "목표 값 {count:,}개는 중도절단 자료로 다루었다.")
_FREQUENCY = Text("Each row of the table counted as many times as {name} says.", "각 행은 {name} 값만큼 반복하였다.")
_CYCLIC = Text(
    "{name} was cyclic, with a period of {period:g}.", "{name} 변수는 주기 {period:g}의 순환 변수로 다루었다."
)
_MISSING = Text(
    "Rows with a missing input ({names}) were kept, with a term for being missing.",
    "입력 변수({names})에 결측이 있는 행도 사용하였으며, 결측 여부를 별도의 항으로 두었다.",
)
_ALL, _SAMPLE = Text("all rows", "전체 행"), Text("a random sample of {n:,} rows", "무작위로 뽑은 {n:,}행")
_EXPOSURE = Text("Counts were taken as rates for each unit of {name}.", "계수는 {name} 1단위당 발생률로 다루었다.")
_DISPERSION = Text(
    "Overdispersion was estimated ({times} times the variance without it).",
    "과산포는 자료에서 추정하였다(과산포가 없을 때 분산의 {times}배).",
)
_GROUPED = Text(
    "Rows with the same {name} ({count:,} groups) shared random intercepts and, where an input varied within them, "
    "random slopes, which made up {share:z.0%} of the errors' variance.",
    "{name} 값이 같은 행({count:,}개 집단)에는 임의 절편을 두고 집단 안에서 변하는 변수에는 임의 기울기도 두었으며, "
    "이는 오차 분산의 {share:z.0%}를 차지하였다.",
)
_SAME_INPUTS = Text("inputs", "입력")
_DRIFTING = Text(
    "Errors could follow a smooth trend, seasons and a first-order autoregression along {name}, which made up "
    "{share:z.0%} of their variance.",
    "오차가 {name} 순서에 따라 매끄러운 추세, 계절성, 1차 자기회귀로 변하는 것을 허용하였으며, 이는 오차 분산의 "
    "{share:z.0%}를 차지하였다.",
)
_UNEVEN = Text(
    "The errors' spread was uneven, and was modelled by a variance function.",
    "오차의 분산이 고르지 않아 분산 함수로 모형화하였다.",
)
_OUTLIERS = Text(
    "Isolated outliers were down-weighted (rows: {count:,}).", "동떨어진 이상치 {count:,}행은 가중치를 낮추었다."
)
_INDEPENDENT = Text("Rows were taken to be independent.", "각 행은 서로 독립이라고 가정하였다.")
_BY = Text(
    "The analysis was repeated within each level of {name}, and the levels' effects were compared.",
    "{name}의 각 수준에서 분석을 반복하고 수준 간의 영향을 비교하였다.",
)
_VALIDATED = Text(
    "Models were scored by {folds}-fold cross-validation on {rows}, {folded} ({metric}: {scores}).",
    "모형의 성능은 {rows}에 대한 {folds}겹 교차 검증({folded})으로 평가하였다({metric}: {scores}).",
)
_FOLDS = {
    "rows": Text("with rows assigned to folds at random", "행을 무작위로 배정"),
    "groups": Text("with each {groups} kept within one fold", "{groups} 값이 같은 행은 같은 겹에 배정"),
    "time": Text("with folds made of stretches of {time}", "{time} 순서의 구간별로 배정"),
}
_KEPT = Text(
    "No other model predicted clearly better, so the additive model was used.",
    "뚜렷하게 더 잘 예측하는 다른 모형이 없어 가법 모형을 사용하였다.",
)
_ASKED = Text("The additive model was used by choice.", "분석자의 선택에 따라 가법 모형을 사용하였다.")
_OVERRULED = Text(
    "Another model ({model}) predicted clearly better, so only forms that it did not contradict are reported.",
    "다른 모형({model})의 예측이 뚜렷하게 더 나았으므로, 그 모형과 어긋나지 않는 모양만 보고하였다.",
)
_CLEARLY = Text(
    "A model was clearly better if it lowered the held-out loss by {gain:.0%} and by {errors:g} standard errors.",
    "교차 검증 손실을 {gain:.0%} 이상, 그리고 표준오차의 {errors:g}배 이상 줄일 때 뚜렷하게 더 낫다고 보았다.",
)
_RIVAL = Text(
    "The curves are those of another model ({model}), {why}; intervals span both models, and only claims that both "
    "make are reported.",
    "곡선은 {why} 다른 모형({model})의 것이며, 구간은 두 모형을 모두 포함하고 두 모형이 일치하는 결론만 보고하였다.",
)
_WHY = {
    True: Text("used by choice", "분석자가 선택한"),
    False: Text("which predicted clearly better", "예측이 뚜렷하게 더 나은"),
}
_CURVES = Text(
    "Each input's effect is shown as its partial dependence: the average prediction{mean} over {rows} when that input "
    "is set to one value and the others are left as observed.",
    "각 변수의 영향은 부분 의존도, 즉 다른 변수는 관측값 그대로 두고 그 변수만 한 값으로 고정했을 때 {rows}의 평균 "
    "예측값{mean}으로 나타냈다.",
)
_GEOMETRIC = Text(" (a geometric mean)", "(기하평균)")
_MEDIAN = Text(" (a geometric mean of the rows' median times)", "(행별 시간 중앙값의 기하평균)")
_CLAIMS = Text(
    "Sizes are changes between an input's quartiles, or the ends of an ordered scale, with central {level:g}% credible "
    "intervals. For unordered levels and cycles, and where that span missed most of a curve or its only clear change, "
    "they are between the lowest and highest places, with a simultaneous interval. There was no adjustment for the "
    "number of inputs. An effect was claimed where the interval left out zero, or through a clear interaction or gap "
    "for missing values; a direction at a posterior probability of {direction:.0%} and a form at {form:.0%}. ‘No "
    "effect’ needed an interval within {bound:g} standard deviations of the errors, on the model's scale.",
    "영향의 크기는 입력 변수의 1사분위수와 3사분위수 사이(순서가 있는 범주는 양 끝 사이)의 변화이며 구간은 "
    "{level:g}% 중심 신용구간이다. 순서가 없는 범주와 순환 변수, 그리고 그 구간이 곡선의 변화 대부분이나 유일하게 "
    "뚜렷한 변화를 놓치는 변수는 가장 낮은 곳과 높은 곳 사이의 변화를 동시 구간과 함께 나타냈다. 변수의 개수에 대한 "
    "보정은 하지 않았다. 영향은 구간이 0을 포함하지 않거나 상호작용 또는 결측에 따른 차이가 뚜렷할 때, 방향은 사후 "
    "확률이 {direction:.0%}, 모양은 {form:.0%} 이상일 때 확정하였다. ‘영향 없음’은 구간이 모형 척도에서 오차 "
    "표준편차의 {bound:g}배 이내일 때로 하였다.",
)
_REGIONS = Text(
    "For {names}, rows were also split by rules on other inputs into regions of like curves; these are exploratory.",
    "일부 변수({names})는 다른 변수에 대한 규칙으로 행을 나누어 영역별 곡선도 탐색적으로 살펴보았다.",
)
_GIVEN = Text(
    "Predictions came from {model}, fitted beforehand. Nothing was fitted again, so there are no intervals.",
    "미리 학습한 모형({model})을 다시 학습하지 않고 그대로 분석하였으므로 구간 추정은 없다.",
)
_GIVEN_LOG = Text(
    "The model predicts the log of the target, and is scored on that scale.",
    "이 모형은 목표 변수의 로그를 예측하며, 점수도 그 척도의 것이다.",
)
_VARIED = Text("The inputs examined were {names}.", "살펴본 입력 변수는 {names}이다.")
_ALE = Text(
    "Where setting an input made many rows unlike the data ({names}), the curve was checked against the accumulated "
    "local effect.",
    "값을 고정할 때 실제 데이터와 다른 조합이 많이 생기는 변수({names})는 누적 국소 효과(ALE)와 비교하였다.",
)
_SCORED = Text(
    "Predictions of {target} were scored on {rows:,} of these rows, without cross-validation ({metric}: {scores}).",
    "{target}의 예측 성능은 이 가운데 {rows:,}행에서 교차 검증 없이 평가하였다({metric}: {scores}).",
)
_SOFTWARE = Text(
    "The software was {versions}, with random seed {seed}.",
    "사용한 소프트웨어는 {versions}이며, 난수 시드는 {seed}이다.",
)
_CHECKS = {
    True: Text(
        "The calibration of the fitted probabilities was charted.", "적합 확률의 보정 상태를 그림으로 점검하였다."
    ),
    False: Text(
        "Residuals were charted against the fitted values and against normal quantiles.",
        "잔차는 적합값과 정규 분위수에 대한 그림으로 점검하였다.",
    ),
}
_CHECKED_IN_TIME = Text("So was the residuals' correlation in time.", "잔차의 시간적 상관도 그림으로 점검하였다.")
_SOURCES = Text("Sources: {works}.", "참고 문헌: {works}.")
_FRIEDMAN = Text("partial dependence", "부분 의존도"), "Friedman (2001), Annals of Statistics 29(5)"
_APLEY = Text("ALE", "ALE"), "Apley and Zhu (2020), Journal of the Royal Statistical Society B 82(4)"
_BOX = (
    Text("the choice of scale", "척도의 선택"),
    "Box and Cox (1964), Journal of the Royal Statistical Society B 26(2)",
)
_GELMAN = Text("R-hat", "R-hat"), "Gelman and Rubin (1992), Statistical Science 7(4)"
_DUNN = (
    Text("residuals of counts", "계수 자료의 잔차"),
    "Dunn and Smyth (1996), Journal of Computational and Graphical Statistics 5",
)
_CHIB = Text("censored values", "중도절단"), "Chib (1992), Journal of Econometrics 51"
_PAPKE = Text("shares", "비율 자료"), "Papke and Wooldridge (1996), Journal of Applied Econometrics 11(6)"
_THE_TARGET = Text("the target", "목표 변수")


def methods_paragraph(content: FindingsData) -> Text:
    context, fitting = content.context, content.context.fitting
    versions = ", ".join(" ".join(one) for one in context.versions)
    analysis = _given(content) if fitting is None else _fitted(content, fitting)
    return join([*_data(context), *analysis, _SOFTWARE.format(versions=versions, seed=context.seed), _sources(content)])


def _sources(content: FindingsData) -> Text:
    fitting = content.context.fitting
    works = {
        _FRIEDMAN: True,
        _APLEY: any(one.ale is not None for one in content.findings),
        _BOX: fitting and fitting.response == "log" and not fitting.is_log_asked,
        _GELMAN: fitting and fitting.largest_r_hat is not None,
        _DUNN: fitting and fitting.response == "counts" and content.checks,
        _CHIB: fitting and fitting.noise.n_censored,
        _PAPKE: fitting and fitting.response == "shares" and not fitting.trials,
    }
    return _SOURCES.format(works=join((join(work, ": ") for work, is_used in works.items() if is_used), "; "))


def _data(context: Provenance) -> list[Text | None]:
    source = _SOURCE.format(name=context.data_name) if context.data_name else ""
    left_out = context.fitting.n_read - context.n_all if context.fitting else context.n_left_out
    used = (context.target, *context.inputs)
    cells = [_CELLS.format(name=name, count=count) for name, count in context.below_limit if name in used]
    return [
        _ROWS.format(rows=context.n_all, source=source),
        _LEFT_OUT.format(count=left_out, why=_why_left_out(context)) if left_out > 0 else None,
        _WEIGHTED if context.is_weighted else None,
        _BELOW_LIMIT.format(cells=join(cells, ", "), rule=_RULES[context.below_limit_rule]) if cells else None,
    ]


def _why_left_out(context: Provenance) -> Text:
    """Every reason that can apply in this run."""
    reasons = [_NO_TARGET]
    if fitting := context.fitting:
        others = {
            _NO_WEIGHT: context.is_weighted,
            _NO_EXPOSURE: fitting.exposure,
            _RARE_CLASS: fitting.response == "classes",
        }
        reasons += [text for text, applies in others.items() if applies]
    return join(reasons, Text(" or ", " 또는 "))


def _given(content: FindingsData) -> list[Text | None]:
    context = content.context
    checked = [one.name for one in content.findings if one.ale is not None]
    target = context.target or _THE_TARGET
    return [
        _GIVEN.format(model=context.model_settings or context.model_name),
        _GIVEN_LOG if context.is_logged else None,
        _VARIED.format(names=_in_full([one.name for one in content.findings])),
        *_curves(content),
        _ALE.format(names=_in_full(checked)) if checked else None,
        _SCORED.format(target=target, rows=context.n_checked, **_scores(context)) if context.scores else None,
    ]


def _fitted(content: FindingsData, fitting: Fitting) -> list[Text | None]:
    context = content.context
    folded = _FOLDS[fitting.folded_by].format(groups=fitting.groups or _SAME_INPUTS, time=fitting.time)
    compared = _rows(fitting.n_compared, context)
    gappy = [one.name for one in content.findings if one.effect.axes[0].has_missing]
    chances = {"direction": DIRECTION_CHANCE, "form": FORM_CHANCE}
    return [
        _INPUTS.format(target=context.target, names=_in_full(context.inputs)),
        _EXCLUDED.format(names=_in_full(context.excluded)) if context.excluded else None,
        _LOGGED[fitting.is_log_asked] if fitting.response == "log" else None,
        _FREQUENCY.format(name=fitting.frequency) if fitting.frequency else None,
        _model(fitting, context),
        None if fitting.is_exact else _APPROXIMATED,
        *(_CYCLIC.format(name=name, period=period) for name, period in fitting.periods),
        _MISSING.format(names=_in_full(gappy)) if gappy else None,
        *_errors(fitting),
        _CHECKS[fitting.response == "classes"] if content.checks else None,
        _CHECKED_IN_TIME if content.checks and content.checks.autocorrelations is not None else None,
        _VALIDATED.format(folds=fitting.n_folds, rows=compared, folded=folded, **_scores(context)),
        *_choice(content, fitting),
        *_curves(content),
        _CLAIMS.format(level=100 * fitting.level, bound=NO_EFFECT_BOUND, **chances),
        _BY.format(name=fitting.by) if content.groups else None,
    ]


def _model(fitting: Fitting, context: Provenance) -> Text:
    plain = _NORMAL if fitting.noise.tail_degrees is None else _STUDENT
    family = _FAMILIES.get("trials" if fitting.trials else fitting.response, plain)
    return _ADDITIVE.format(
        family=family.format(trials=fitting.trials, event=fitting.event),
        rows=_rows(fitting.n_fitted, context),
        draws=fitting.n_draws,
        convergence="" if fitting.largest_r_hat is None else _CONVERGENCE.format(r_hat=fitting.largest_r_hat),
    )


def _choice(content: FindingsData, fitting: Fitting) -> list[Text | None]:
    rule = _CLEARLY.format(gain=CLEAR_GAIN, errors=CLEAR_STANDARD_ERRORS)
    if fitting.learner != "additive":
        rival = _RIVAL.format(model=content.context.model_name, why=_WHY[fitting.is_learner_asked])
        return [rival, None if fitting.is_learner_asked else rule]
    overruled = [_OVERRULED.format(model=name) for name, _ in content.findings[0].others]
    if fitting.is_learner_asked:
        return [_ASKED, *overruled, rule if overruled else None]
    return [] if fitting.noise.n_censored else [*(overruled or [_KEPT]), rule]


def _errors(fitting: Fitting) -> list[Text | None]:
    noise = fitting.noise
    shared, drift, groups = noise.group_share, noise.drift_share, fitting.groups or _SAME_INPUTS
    return [
        _CENSORED.format(count=noise.n_censored) if noise.n_censored else None,
        _EXPOSURE.format(name=fitting.exposure) if fitting.exposure else None,
        _DISPERSION.format(times=number(noise.dispersion)) if noise.dispersion else None,
        None
        if shared is None
        else _GROUPED.format(name=groups, count=fitting.n_groups or noise.n_replicated, share=shared),
        None if drift is None else _DRIFTING.format(name=fitting.time, share=drift),
        _INDEPENDENT if shared is None and drift is None else None,
        _UNEVEN if noise.is_uneven else None,
        _OUTLIERS.format(count=noise.n_outliers) if noise.n_outliers else None,
    ]


def _curves(content: FindingsData) -> list[Text | None]:
    rows = _rows(content.findings[0].effect.metadata[0].n_rows, content.context)
    split = [one.name for one in content.findings if one.regions is not None]
    return [
        _CURVES.format(
            rows=rows,
            mean=_MEDIAN if content.units.response == "times" else _GEOMETRIC if content.context.is_logged else "",
        ),
        _REGIONS.format(names=_in_full(split)) if split else None,
    ]


def _in_full(names: Sequence[Name]) -> Text:
    return name_list(names, most=40)


def _rows(count: int, context: Provenance) -> Text:
    return _ALL if count >= context.n_all else _SAMPLE.format(n=count)


def _scores(context: Provenance) -> dict[str, Text]:
    metric = context.scores[0].metric
    own = [one for one in context.scores if one.metric == metric]
    names = [Text("baseline", "기준 모형") if one.is_baseline else one.name for one in own]
    scores = (join([name, score_label(one.value, metric)]) for name, one in zip(names, own, strict=True))
    return {"metric": METRIC_NAMES[metric], "scores": join(scores, ", ")}
