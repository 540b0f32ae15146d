"""The model for `report` and `curves`: opened, or else fitted. Only fitting loads all of scikit-learn."""

import math
from dataclasses import replace

from paribus._cli.commands.destinations import check_file
from paribus._cli.commands.opened import opened_subject
from paribus._cli.commands.subject import Subject
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal
from paribus._errors import InputError
from paribus._files.reading import ReadOptions, read_table
from paribus._fitting.roles import RIVALS
from paribus._fitting.saving import save_model
from paribus._text import Text

_FOR_FITTING = (
    *("fit", "family", "log_target", "save_model", "groups", "time", "cyclic"),
    *("exposure", "frequency", "trials", "event", "nondetect", "reference", "per"),
)


def prepare(request: Request, terminal: Terminal, for_report: bool) -> Subject:
    if request.limit is not None and not math.isfinite(request.limit):
        raise InputError("--limit must be a finite number.", "--limit 값은 유한한 숫자여야 합니다.")
    if request.model:
        fitting = (*_FOR_FITTING, "by") if for_report else _FOR_FITTING
        if given := [name for name in fitting if getattr(request, name) not in (None, ())]:
            raise InputError(
                "{flag} is about fitting a model, and --model gives one. Leave out one of them.",
                "{flag} 옵션은 모델을 학습할 때 쓰는데, --model로 이미 모델을 지정했습니다. 둘 중 하나를 빼세요.",
                flag="--" + given[0].replace("_", "-"),
            )
        return opened_subject(request, terminal, keeps_target=for_report)
    if request.target is None:
        raise InputError(
            "Name the column to predict with --target, or a saved model with --model.",
            "예측할 열을 --target으로, 또는 저장한 모델을 --model로 지정하세요.",
        )
    check_file("--save-model", request.save_model, (".joblib", ".pkl"), request)
    sheet = read_table(request.data, ReadOptions(**request.reading, target=request.target, language=request.language))
    from paribus._cli.commands.fitted import fitted_subject

    subject = fitted_subject(sheet, request, terminal)
    asks_of_data = any(getattr(request, name) not in (None, ()) for name in ("groups", "time", "by", "limit"))
    # A learner that was asked for has curves of its own, without bands.
    return subject if for_report or asks_of_data or request.fit not in RIVALS else replace(subject, found=None)


def save_any_model(subject: Subject, request: Request, terminal: Terminal) -> None:
    if request.save_model is not None and subject.whole_model is not None:
        save_model(subject.whole_model, request.save_model)
        terminal.step(Text("Saved the model as {out}", "모델을 저장했습니다: {out}").format(out=request.save_model))
