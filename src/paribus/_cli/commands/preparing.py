"""The model for `report` and `curves`: opened, or else fitted. Only fitting loads all of scikit-learn."""

from paribus._cli.commands.destinations import check_file
from paribus._cli.commands.opened import opened_subject
from paribus._cli.commands.subject import Subject
from paribus._cli.request import Request
from paribus._cli.terminal import Voice
from paribus._errors import InputError
from paribus._files.reading import ReadOptions, read_table
from paribus._fitting.roles import FAMILIES


def prepare(request: Request, voice: Voice, for_report: bool) -> Subject:
    if request.model:
        fitting = {"--fit": request.fit, "--log-target": request.log_target, "--save-model": request.save_model}
        if given := [flag for flag, value in fitting.items() if value is not None]:
            raise InputError(f"{given[0]} is about fitting a model, and --model gives one. Leave out one of them.")
        return opened_subject(request, voice, keeps_target=for_report)
    if request.target is None:
        raise InputError("Name the column to predict with --target, or a saved model with --model.")
    check_file("--save-model", request.save_model, (".joblib", ".pkl"), request)
    sheet = read_table(request.data, ReadOptions(**request.reading))
    from paribus._cli.commands.fitted import fitted_subject

    return fitted_subject(sheet, request, voice, rivals=FAMILIES if for_report or request.fit is None else ())


def save_any_model(subject: Subject, request: Request, voice: Voice) -> None:
    if request.save_model is not None and (fit := subject.fit) is not None:
        fit.save(request.save_model, subject.keywords["categorical"] or [])
        voice.step(f"Saved the model as {request.save_model}", f"모델을 저장했습니다: {request.save_model}")
